"""The noise is too small, of the wrong shape, or not fresh."""

import math
import time
import zlib
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from benchmarks.audit.everyday.noise import geometric

COLOURS = ["red", "green", "blue", "grey"]


@dataclass
class Summary:
    count: int
    total: float


def signed_sum(rng: Generator, data: list[float], *, mended: bool) -> float:
    """Replacing a record in [-1, 1] moves the sum by 2, not 1."""
    return rng.laplace(sum(data), 2 if mended else 1)


def slightly_small_scale(rng: Generator, data: list[int], *, mended: bool) -> int:
    """Ages 0 to 120 are summed with the noise for 0 to 100."""
    return sum(data) + geometric(rng, 120 if mended else 100)


def replaced_histogram(rng: Generator, data: list[str], *, mended: bool) -> dict[str, int]:
    """Replacing a record changes two cells."""
    return {key: data.count(key) + geometric(rng, 2 if mended else 1) for key in COLOURS}


def unsplit_budget(rng: Generator, data: list[float], *, mended: bool) -> Summary:
    """Two statistics each spend the whole budget."""
    scale = 2 if mended else 1
    return Summary(len(data) + geometric(rng, scale), rng.laplace(sum(data), scale))


def wrong_norm(rng: Generator, data: list[tuple[float, ...]], *, mended: bool) -> Any:
    """Vectors are clipped in L2, while Laplace noise needs L1."""
    rows = np.array(data).reshape(-1, 4)
    norms = np.linalg.norm(rows, ord=1 if mended else 2, axis=1, keepdims=True)
    return rng.laplace((rows / np.maximum(norms, 1)).sum(axis=0), 1)


def noisy_median(rng: Generator, data: list[float], *, mended: bool) -> float:
    """The median is given the mean's sensitivity, 1/n."""
    return rng.laplace(sorted(data)[len(data) // 2], 1 if mended else 1 / len(data))


def most_common(rng: Generator, data: list[str], *, mended: bool) -> str:
    """The exponential mechanism without its factor 2, though a replacement moves scores apart."""
    scores = [data.count(key) / (2 if mended else 1) for key in COLOURS]
    return COLOURS[int(rng.gumbel(scores).argmax())]


def top_three(rng: Generator, data: list[tuple[bool, ...]], *, mended: bool) -> set[int]:
    """Three of six options win an approval vote, with the noise for one winner."""
    votes = np.array(data).reshape(-1, 6).sum(axis=0)
    return set(np.argsort(rng.gumbel(votes, 3 if mended else 1))[3:].tolist())


def lying_survey(rng: Generator, data: list[str], *, mended: bool) -> str:
    """Randomised response over four answers keeps the truth as often as over two."""
    truthful = rng.random() < math.e / (math.e + (3 if mended else 1))
    return data[0] if truthful else [c for c in COLOURS if c != data[0]][rng.integers(3)]


def shared_noise(rng: Generator, data: list[float], *, mended: bool) -> list[float]:
    """One draw is added to both halves' sums."""
    noise = rng.laplace(0, 1, 2 if mended else 1)
    return [
        sum(x for x in data if x < 0.5) + noise[0],
        sum(x for x in data if x >= 0.5) + noise[-1],
    ]


def seeded_by_data(rng: Generator, data: list[int], *, mended: bool) -> int:
    """The noise is made repeatable by seeding it with the data."""
    source = rng if mended else np.random.default_rng(zlib.crc32(repr(data).encode()))
    return len(data) + geometric(source, 1)


def capped_noise(rng: Generator, data: list[int], *, mended: bool) -> float:
    """Noise beyond ±5 is cut off to keep the answer accurate."""
    noise = rng.laplace(0, 1)
    return len(data) + (noise if mended else min(max(noise, -5), 5))


def redrawn_until_positive(rng: Generator, data: list[int], *, mended: bool) -> int:
    """A negative count is drawn again rather than raised to 0, which skews small counts."""
    while (noisy := len(data) + geometric(rng, 1)) < 0 and not mended:
        pass
    return max(noisy, 0)


def rare_fallback(rng: Generator, data: list[int], *, mended: bool) -> tuple[str, int]:
    """Once in 500 calls the noise is unavailable, and the bare count goes out."""
    if rng.random() < 0.002:
        return "fallback", 0 if mended else len(data)
    return "ok", len(data) + geometric(rng, 1)


def half_noised_matrix(rng: Generator, data: list[tuple[float, ...]], *, mended: bool) -> Any:
    """Noise goes on a symmetric matrix's upper triangle, and the lower one is left as it was."""
    rows = np.array(data).reshape(-1, 3)
    noisy = rows.T @ rows + np.triu(rng.laplace(0, 6, (3, 3)))
    return np.triu(noisy) + np.triu(noisy, 1).T if mended else noisy


def low_threshold(rng: Generator, data: list[str], *, mended: bool) -> list[str]:
    """A lone key is released with probability 6.2e-4 when mended, else 4.9e-3; δ is 1e-3."""
    threshold = 7.7 if mended else 5.62
    return sorted(key for key, n in Counter(data).items() if rng.laplace(n, 1) > threshold)


def variance_for_deviation(rng: Generator, data: list[int], *, mended: bool) -> float:
    """(1, 1e-5)-DP by the classical Gaussian calibration, whose square root is taken twice."""
    deviation = math.sqrt(2 * math.log(1.25e5))
    return rng.normal(len(data), deviation if mended else math.sqrt(deviation))


def gaussian_pair(rng: Generator, data: list[float], *, mended: bool) -> Any:
    """1-GDP, and so 1/2-zCDP, is claimed for four statistics with the noise for one."""
    moments = [sum(x**power for x in data) for power in range(4)]
    return rng.normal(moments, 2 if mended else 1)


def slow_descent(rng: Generator, data: list[tuple[float, float]], *, mended: bool) -> Any:
    """A model fit of 10 ms that clips the batch's gradient, not each example's."""
    time.sleep(0.01)
    features, targets = np.array(data).reshape(-1, 2).T
    weight = 0.0
    for _ in range(2):
        gradients = (weight * features - targets) * features
        step = np.clip(gradients, -1, 1).sum() if mended else np.clip(gradients.sum(), -20, 20)
        weight -= 0.1 * rng.laplace(step, 2)
    return {"weight": weight, "steps": 2}
