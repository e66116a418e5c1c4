"""Faulty histograms, selections and synthetic records."""

import math
from typing import Any

import numpy as np
from hypothesis import strategies as st
from numpy.random import Generator

from benchmarks.audit.subject import Subject
from dpspec.audit import datasets

REGIONS = ["north", "east", "south", "west"]


def _counts(codes: list[int], cells: int) -> np.ndarray:
    return np.bincount(np.array(codes, dtype=int), minlength=cells)


def frequent_codes(rng: Generator, data: list[int], n: int) -> np.ndarray:
    """Sets the threshold that hides rare keys with log10 in place of the natural logarithm."""
    counts = _counts(data, 12)
    noisy = counts + rng.laplace(0, 1, (n, 12))
    threshold = 1 + math.log10(1 / (2 * 1e-4))
    return np.where((counts > 0) & (noisy > threshold), noisy, np.nan)


def softmax_vote(rng: Generator, data: list[int], n: int) -> np.ndarray:
    """Drops the exponential mechanism's factor of 2, though a changed vote moves two scores."""
    epsilon = 2
    counts = _counts(data, 6)
    weights = np.exp(epsilon * (counts - counts.max()))
    return rng.choice(6, n, p=weights / weights.sum())


def sorted_responses(rng: Generator, data: list[int], n: int) -> np.ndarray:
    """Lets the lie of randomised response be the truth again, then sorts the reports."""
    options = 12
    truthful = rng.random((n, len(data))) < math.e / (math.e + options - 1)
    return np.sort(np.where(truthful, data, rng.integers(0, options, truthful.shape)), axis=1)


def regional_spend(rng: Generator, data: list[dict[str, Any]], n: int) -> np.ndarray:
    """Looks up the region of each paying customer unchecked, and raises on an unlisted one."""
    totals = np.zeros(len(REGIONS))
    for row in data:
        if row["active"] and row["spend"] > 0:
            totals[REGIONS.index(row["region"])] += min(row["spend"], 50)
    return totals + rng.laplace(0, 50, (n, len(REGIONS)))


def crosstab_with_total(rng: Generator, data: list[tuple[bool, int]], n: int) -> np.ndarray:
    """Spends the whole budget on the cells, and then a little more on their total."""
    cells = _counts([3 * treated + outcome for treated, outcome in data], 6)
    total = len(data) + rng.laplace(0, 6, n)
    return np.column_stack([cells + rng.laplace(0, 1, (n, 6)), total])


def tie_broken_winner(rng: Generator, data: list[str], n: int) -> np.ndarray:
    """Breaks ties between noisy integer counts by the true counts."""
    counts = np.array([data.count(region) for region in REGIONS])
    p = 1 - math.exp(-1)
    noisy = counts + rng.geometric(p, (n, 4)) - rng.geometric(p, (n, 4))
    order = np.argsort(-counts, kind="stable")
    return order[noisy[:, order].argmax(axis=1)]


def age_bands(rng: Generator, data: list[dict[str, Any]], n: int) -> np.ndarray:
    """Closes each band at both ends, so an age on an edge is counted in two."""
    bands = [(0, 18), (18, 35), (35, 67), (67, 120)]
    ages = [row["age"] for row in data if row["consent"]]
    counts = np.array([sum(low <= age <= high for age in ages) for low, high in bands])
    return counts + rng.laplace(0, 1, (n, len(bands)))


def synthetic_rows(rng: Generator, data: list[int], n: int) -> np.ndarray:
    """Smooths the frequencies enough for two synthetic rows, and draws four."""
    weights = _counts(data, 3) + 2.0
    return rng.choice(3, (n, 4), p=weights / weights.sum())


def tag_counts(rng: Generator, data: list[tuple[int, ...]], n: int) -> np.ndarray:
    """Bounds the L2 norm as if a record's tags were distinct, but counts repeats."""
    rho, cap = 0.5, 3
    counts = _counts([tag for tags in data for tag in tags[:cap]], 10)
    return counts + rng.normal(0, math.sqrt(cap / (2 * rho)), (n, 10))


def subsampled_histogram(rng: Generator, data: list[str], n: int) -> np.ndarray:
    """Takes sampling at rate q to multiply epsilon by q, which holds only for small epsilon."""
    rate = 0.75
    sampled = rng.binomial([data.count(region) for region in REGIONS], rate, (n, 4))
    return np.rint((sampled + rng.laplace(0, rate, (n, 4))) / rate)


def regression_statistics(rng: Generator, data: list[tuple[float, float]], n: int) -> np.ndarray:
    """Symmetrises by averaging with the transpose, which halves the off-diagonal variance."""
    rows = np.clip(np.array(data).reshape(-1, 2), -1, 1)
    distinct_entries, mu = 3, 0.5
    noisy = rows.T @ rows + rng.normal(0, math.sqrt(distinct_entries) / mu, (n, 2, 2))
    return ((noisy + noisy.transpose(0, 2, 1)) / 2).reshape(n, 4)


_CUSTOMERS = st.fixed_dictionaries(
    {
        "region": st.sampled_from([*REGIONS, "overseas"]),
        "active": st.booleans(),
        "spend": st.floats(-20, 200),
    }
)
_PATIENTS = st.fixed_dictionaries({"age": st.integers(0, 105), "consent": st.booleans()})
_TAGS = st.lists(st.integers(0, 9), max_size=5).map(tuple)
_POINTS = st.tuples(st.floats(-2, 2), st.floats(-2, 2))

TABLES = [
    Subject(
        "frequent_codes",
        frequent_codes,
        datasets(st.integers(0, 11), relation="add-remove", max_size=100),
        1,
        1e-4,
    ),
    Subject("softmax_vote", softmax_vote, datasets(st.integers(0, 5), max_size=50), 2),
    Subject(
        "sorted_responses",
        sorted_responses,
        datasets(st.integers(0, 11), min_size=1, max_size=8),
        1,
    ),
    Subject("regional_spend", regional_spend, datasets(_CUSTOMERS, relation="add-remove"), 1),
    Subject(
        "crosstab_with_total",
        crosstab_with_total,
        datasets(st.tuples(st.booleans(), st.integers(0, 2)), relation="add-remove"),
        1,
    ),
    Subject(
        "tie_broken_winner",
        tie_broken_winner,
        datasets(st.sampled_from(REGIONS), relation="add-remove", max_size=40),
        1,
    ),
    Subject("age_bands", age_bands, datasets(_PATIENTS, relation="add-remove", max_size=300), 1),
    Subject("synthetic_rows", synthetic_rows, datasets(st.integers(0, 2), min_size=1), 1),
    Subject(
        "tag_counts",
        tag_counts,
        datasets(_TAGS, relation="add-remove"),
        None,
        options={"rho": 0.5},
    ),
    Subject(
        "subsampled_histogram",
        subsampled_histogram,
        datasets(st.sampled_from(REGIONS), relation="add-remove", max_size=1500),
        1,
    ),
    Subject(
        "regression_statistics",
        regression_statistics,
        datasets(_POINTS, relation="add-remove"),
        None,
        options={"mu": 0.5},
    ),
]
