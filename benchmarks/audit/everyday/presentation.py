"""The leak is in an output's form, or is one detail of a large one."""

import datetime
import json
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.random import Generator

from benchmarks.audit.everyday.calibration import COLOURS
from benchmarks.audit.everyday.noise import geometric


def whole_noise_on_cents(rng: Generator, data: list[int], *, mended: bool) -> Decimal:
    """Noise in whole pounds leaves the pence of a total of amounts up to 20.00 as they were."""
    noise = geometric(rng, 2000) if mended else 100 * geometric(rng, 20)
    return Decimal(sum(data) + noise) / 100


def whole_noise_on_reals(rng: Generator, data: list[float], *, mended: bool) -> float:
    """Integer noise on a sum of reals up to 1,000 leaves its fractional part."""
    return sum(data) + (rng.laplace(0, 1000) if mended else geometric(rng, 1000))


def scaled_noise(rng: Generator, data: list[int], *, mended: bool) -> int:
    """Noise for sensitivity 120 is made by multiplying integer noise for sensitivity 1."""
    return sum(data) + (geometric(rng, 120) if mended else 120 * geometric(rng, 1))


def empty_sum_is_int(rng: Generator, data: list[float], *, mended: bool) -> float:
    """A sum of zeros and ones is a float, but of no records it is the integer 0."""
    return sum(data, 0.0 if mended else 0) + geometric(rng, 1)


def json_reply(rng: Generator, data: list[str], *, mended: bool) -> bytes:
    """A service answers in JSON, with half the noise that a replacement needs."""
    counts = {key: round(rng.laplace(data.count(key), 2 if mended else 1), 3) for key in COLOURS}
    return json.dumps({"request": rng.bytes(4).hex(), "counts": counts}).encode()


def latest_date(rng: Generator, data: list[int], *, mended: bool) -> datetime.date:
    """The last of some days in a year is blurred by half a year's worth of noise."""
    day = max(data, default=0) + geometric(rng, 364 if mended else 182)
    return datetime.date(2020, 1, 1) + datetime.timedelta(days=day)


def last_bin_unnoised(rng: Generator, data: list[int], *, mended: bool) -> Any:
    """Of 500 bins, a slice misses the last."""
    counts = np.bincount(np.array(data, dtype=int), minlength=500).astype(float)
    noised = counts[:] if mended else counts[:-1]
    noised += rng.laplace(0, 1, len(noised))
    return counts


def wide_gradient(rng: Generator, data: list[float], *, mended: bool) -> Any:
    """1-GDP is claimed for 256 coordinates, each of which is clipped to 1/4 rather than 1/16."""
    direction = np.resize([1, -1, -1], 256) / (16 if mended else 4)
    return rng.normal(sum(data) * direction)


def synthetic_copy(rng: Generator, data: list[int], *, mended: bool) -> list[int]:
    """Synthetic postcodes, of a noisy number, are now and then copied from the data."""
    fakes = rng.integers(10_000, 100_000, max(0, len(data) + 10 + geometric(rng, 1))).tolist()
    if data and fakes and not mended and rng.random() < 0.05:
        fakes[rng.integers(len(fakes))] = data[rng.integers(len(data))]
    return list(fakes)


def error_bars(rng: Generator, data: list[float], *, mended: bool) -> tuple[float, float]:
    """An interval around a noisy sum is widened by the data's own spread."""
    centre = rng.laplace(sum(data), 1)
    width = 3 + (0 if mended or not data else (max(data) - min(data)) / 100)
    return centre - width, centre + width


def share_of_true_total(rng: Generator, data: list[bool], *, mended: bool) -> dict[str, float]:
    """A noisy count is also given as a share of the true number of records."""
    count = rng.laplace(sum(data), 1)
    return {"count": count, "share": count / (100 if mended else 100 + len(data))}
