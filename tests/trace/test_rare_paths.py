"""Leaks that an ordinary path, or a look at the values alone, would miss."""

import math
import random

import numpy as np
import pandas as pd
import pytest
from numpy import array

from dpspec.trace import step
from tests.trace.tracing import traced

rng = np.random.default_rng()
LAST_ADDED = ([0.0] * 3, [0.0, 0.0, 0.0, 1.0])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "mechanism",
    [
        lambda d: min(sum(d) + rng.laplace(), 20 + len(d)),
        lambda d: max(sum(d) + rng.laplace(), -20 - len(d)),
        lambda d: min(len(d) + (rng.geometric(0.6) - rng.geometric(0.6)), 20 + len(d)),
        lambda d: sum(d) + (0 if rng.random() < 1e-6 else rng.laplace()),
        lambda d: sum(d) + (0 if rng.random() > 1 - 1e-6 else rng.laplace()),
    ],
)
def test_a_leak_on_a_rare_path_is_uncovered(mechanism, seed):
    assert traced(mechanism, seed=seed).verdict == "uncovered"


def test_a_second_query_after_a_far_answer_is_charged():
    def release(data):
        count = len(data) + rng.laplace()
        return len(data) + rng.laplace() if count > 25 else count

    report = traced(release)
    assert (report.verdict, report.epsilon) == ("overspent", pytest.approx(2))
    assert "far in a tail" in str(report)


@pytest.mark.parametrize(
    "mechanism",
    [
        lambda d: np.clip(len(d) + rng.laplace(), 0, 10),
        lambda d: [len(d) + rng.laplace(), next(x for x in iter(rng.random, None) if x < 0.5)],
        lambda d: array([len(d), 0]) + array([rng.laplace() for _ in range(2)]),
    ],
)
def test_correct_code_passes_on_rare_paths_too(mechanism):
    report = traced(mechanism)
    assert (report.verdict, report.epsilon) == ("within-claim", pytest.approx(1))


def by_stratum(data):
    values = np.array(data)
    return values[rng.random(len(data)) < np.where(values > 0, 0.9, 0.01)].sum() + rng.laplace()


def coin_by_coin(data):
    return sum(x for x in data if random.random() < 1e-4) + rng.laplace(scale=0.01)


def nested(data):
    coins = rng.random(len(data))
    return [np.array(data)[coins < rate].sum() + rng.laplace(scale=0.01) for rate in (1e-4, 2e-4)]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("mechanism", [by_stratum, coin_by_coin, nested])
def test_sampling_that_is_not_followed_earns_no_credit(mechanism, seed):
    report = traced(mechanism, LAST_ADDED, epsilon=0.2, seed=seed)
    assert report.verdict == "could-not-trace" and "no credit" in report.cause


@pytest.mark.parametrize(("large", "kind"), [(1e7, np.float32), (1.7e15, np.float64)])
def test_a_shift_of_a_large_value_is_no_rounding(large, kind):
    report = traced(lambda d: np.array([large + 3 * len(d)], kind) + rng.laplace(size=1))
    assert (report.verdict, report.epsilon) == ("overspent", pytest.approx(3, rel=1e-4))


def counts_with_gaps(data):
    counts = pd.Series(data).value_counts().reindex([0.25, 0.5, 1.0]).fillna(0)
    return counts + (rng.geometric(0.5, 3) - rng.geometric(0.5, 3))


@step(epsilon=1)
def declared(series):
    return series + rng.laplace(size=len(series))


@pytest.mark.parametrize(
    "mechanism",
    [
        counts_with_gaps,
        lambda d: counts_with_gaps(d).to_frame(),
        lambda d: {"counts": counts_with_gaps(d).to_numpy()},
        lambda d: counts_with_gaps(d).tolist(),
        lambda d: ("count", 1 if len(d) > 2 else 1.0),
        lambda d: pd.Series([0.0]).rename_axis(len(d)),
        lambda d: declared(pd.Series([0.0], name=len(d))),
    ],
)
def test_a_type_or_a_name_that_depends_on_the_data_is_uncovered(mechanism):
    assert traced(mechanism).verdict == "uncovered"


def test_the_same_counts_pass_with_a_fixed_type():
    report = traced(lambda d: counts_with_gaps(d).astype(int))
    assert (report.verdict, report.epsilon) == ("within-claim", pytest.approx(math.log(2)))
