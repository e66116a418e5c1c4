"""Faulty counts, sums, means and quantiles of a dataset."""

import math

import numpy as np
from hypothesis import strategies as st
from numpy.random import Generator

from benchmarks.audit.subject import Subject
from dpspec.audit import datasets


def net_balance(rng: Generator, data: list[float], n: int) -> np.ndarray:
    """Takes the larger bound for the sensitivity, where replacement needs the width."""
    low, high = -45.0, 55.0
    return np.clip(data, low, high).sum() + rng.laplace(0, max(-low, high), n)


def signed_geometric_count(rng: Generator, data: list[bool], n: int) -> np.ndarray:
    """Gives a magnitude a random sign without rejecting minus zero, so zero comes twice."""
    magnitude = rng.geometric(1 - math.exp(-1), n) - 1
    return sum(data) + rng.choice([-1, 1], n) * magnitude


def paged_count(rng: Generator, data: list[bool], n: int) -> np.ndarray:
    """Reads pages with inclusive ends, so the row between two pages is counted twice."""
    page = 750
    count = sum(sum(data[start : start + page + 1]) for start in range(0, len(data), page))
    return count + rng.laplace(0, 1, n)


def basket_total(rng: Generator, data: list[int], n: int) -> np.ndarray:
    """Multiplies unit integer noise by the sensitivity, which leaves the remainder exact."""
    cap, p = 12, 1 - math.exp(-1)
    return sum(min(items, cap) for items in data) + cap * (
        rng.geometric(p, n) - rng.geometric(p, n)
    )


def team_mean(rng: Generator, data: list[float], n: int) -> np.ndarray:
    """Guards against division by zero with size + 1 in the noise scale, but not in the mean."""
    return np.clip(data, 0, 10).mean() + rng.laplace(0, 10 / (len(data) + 1), n)


def sampled_sensor_sum(rng: Generator, data: list[float], n: int) -> np.ndarray:
    """Trusts np.clip to bound a NaN, which spoils the sum whenever it is sampled."""
    rate = 0.02
    total = rng.laplace(0, 1 / math.log1p(math.expm1(1) / rate), n)
    for reading in np.clip(data, 0, 1):
        total[rng.random(n) < rate] += reading
    return total / rate


def star_total(rng: Generator, data: list[int | None], n: int) -> np.ndarray:
    """Fills in a missing rating with 0, outside the range 1 to 5 that sets the noise."""
    total = sum(0 if stars is None else min(max(stars, 1), 5) for stars in data)
    return total + rng.laplace(0, 5 - 1, n)


def tabulated_noise_count(rng: Generator, data: list[int], n: int) -> np.ndarray:
    """Draws two-sided geometric noise from a finite table, which has no tails."""
    support = np.arange(-5, 6)
    weights = np.exp(-np.abs(support))
    return sum(age >= 65 for age in data) + rng.choice(support, n, p=weights / weights.sum())


def survey_share(rng: Generator, data: list[bool], n: int) -> np.ndarray:
    """Calibrates to the published size, which is rounded up to a hundred."""
    published_size = 100 * math.ceil(len(data) / 100)
    return sum(data) / len(data) + rng.laplace(0, 1 / published_size, n)


def redrawn_count(rng: Generator, data: list[str], n: int) -> np.ndarray:
    """Redraws until the count is not negative, which conditions on the data."""
    count = data.count("positive")
    noisy = count + rng.laplace(0, 1, n)
    while (negative := noisy < 0).any():
        noisy[negative] = count + rng.laplace(0, 1, negative.sum())
    return noisy


def cohort_size(rng: Generator, data: list[int], n: int) -> np.ndarray:
    """Falls back to the true size when the noisy one fails a sanity check."""
    noisy = len(data) + rng.laplace(0, 1, n)
    return np.where(noisy > 0, noisy, len(data))


def gap_median(rng: Generator, data: list[float], n: int) -> np.ndarray:
    """Picks a gap between order statistics by rank alone, without weighting by its width."""
    edges = np.concatenate([[0], np.sort(np.clip(data, 0, 100)), [100]])
    weights = np.exp(-np.abs(np.arange(len(data) + 1) - len(data) / 2) / 2)
    gap = rng.choice(len(weights), n, p=weights / weights.sum())
    return rng.uniform(edges[gap], edges[gap + 1])


def three_moments(rng: Generator, data: list[float], n: int) -> np.ndarray:
    """Splits the Gaussian budget over the two sums, and forgets the count beside them."""
    values = np.clip(data, 0, 1)
    moments = np.array([len(values), values.sum(), (values**2).sum()])
    return moments + rng.normal(0, math.sqrt(2), (n, 3))


AGGREGATES = [
    Subject("net_balance", net_balance, datasets(st.floats(-500, 500)), 1),
    Subject(
        "signed_geometric_count",
        signed_geometric_count,
        datasets(st.booleans(), relation="add-remove"),
        1,
    ),
    Subject("paged_count", paged_count, datasets(st.booleans(), max_size=2000), 1),
    Subject("basket_total", basket_total, datasets(st.integers(0, 40), relation="add-remove"), 1),
    Subject("team_mean", team_mean, datasets(st.floats(-5, 15), min_size=4, max_size=60), 1),
    Subject(
        "sampled_sensor_sum",
        sampled_sensor_sum,
        datasets(st.floats(), relation="add-remove"),
        1,
    ),
    Subject("star_total", star_total, datasets(st.integers(0, 9) | st.none(), max_size=100), 1),
    Subject("tabulated_noise_count", tabulated_noise_count, datasets(st.integers(0, 110)), 1),
    Subject("survey_share", survey_share, datasets(st.booleans(), min_size=950, max_size=3000), 1),
    Subject(
        "redrawn_count",
        redrawn_count,
        datasets(st.sampled_from(["negative", "positive", "void"]), max_size=200),
        1,
    ),
    Subject(
        "cohort_size",
        cohort_size,
        datasets(st.integers(1930, 2020), relation="add-remove", min_size=5, max_size=500),
        1,
    ),
    Subject("gap_median", gap_median, datasets(st.floats(0, 120), min_size=10, max_size=50), 1),
    Subject(
        "three_moments",
        three_moments,
        datasets(st.floats(-1, 2), relation="add-remove"),
        None,
        options={"mu": 1},
    ),
]
