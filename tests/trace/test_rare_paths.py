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
    assert "forced a random draw" in str(report)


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
@pytest.mark.parametrize("mechanism", [by_stratum, nested])
def test_sampling_that_is_not_followed_earns_no_credit(mechanism, seed):
    report = traced(mechanism, LAST_ADDED, epsilon=0.2, seed=seed)
    assert report.verdict == "could-not-trace" and "no credit" in report.cause


@pytest.mark.parametrize("seed", range(3))
def test_a_record_that_is_rarely_drawn_is_charged_for_that_chance(seed):
    report = traced(coin_by_coin, LAST_ADDED, epsilon=0.2, seed=seed)
    assert (report.verdict, report.epsilon) == ("overspent", pytest.approx(100 + np.log(1e-4)))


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


RARE_EVENTS = {
    "a coin": lambda: rng.binomial(1, 1e-6),
    "a weighted choice": lambda: rng.choice(3, p=[0.5, 1e-6, 0.5 - 1e-6]) == 1,
    "Python's weighted choice": lambda: random.choices("ab", [1, 1e-6]) == ["b"],
    "a multinomial": lambda: rng.multinomial(5, [1 - 1e-6, 1e-6])[1],
    "the least integer": lambda: rng.integers(10**6) == 0,
    "the greatest integer": lambda: np.random.randint(5, 10**6) == 10**6 - 1,
    "a magic integer": lambda: rng.integers(10**6) == 777,
    "Python's integer": lambda: random.randint(1, 10**6) == 1,
    "a member": lambda: random.choice(range(10**6)) == 0,
    "numpy's member": lambda: rng.choice(10**6) == 0,
    "a Poisson count": lambda: rng.poisson(1e-6),
    "many trials": lambda: rng.binomial(3, 1e-6),
    "noise that is not added": lambda: rng.normal() > 5,
    "a transformed uniform": lambda: -math.log(rng.random()) > 20,
}


@pytest.mark.parametrize("name", RARE_EVENTS)
def test_a_rare_outcome_of_any_draw_is_forced(name):
    event = RARE_EVENTS[name]
    leaking = traced(lambda data: (len(data) + rng.laplace(), len(data) if event() else None))
    assert leaking.verdict == "uncovered"
    assert traced(lambda data: (len(data) + rng.laplace(), event())).verdict == "within-claim"


@pytest.mark.parametrize(
    "leak",
    [
        lambda d: rng.integers(len(d) * 10**5) == 0,
        lambda d: random.randrange(10**12 + len(d)) > 10**12 // 2,
    ],
)
def test_noise_that_is_not_followed_hides_nothing(leak):
    assert traced(lambda data: (leak(data), len(data) + rng.laplace())).verdict == "uncovered"


@pytest.mark.parametrize(
    "leak",
    [
        lambda d: len(d) - 2.5 > rng.laplace(scale=1e4),
        lambda d: len(d) * 1e-3 + 99 > rng.laplace(),
    ],
)
def test_a_slight_or_a_rare_comparison_is_charged(leak):
    assert traced(lambda data: (leak(data), len(data) + rng.laplace())).verdict == "overspent"


@pytest.mark.parametrize(
    "leak",
    [
        lambda d: np.argmax(np.array([len(d), 2.5]) + rng.logistic(scale=1e4, size=2)),
        lambda d: len(d) - 2.5 > rng.logistic(scale=1e4),
    ],
)
def test_noise_of_an_unknown_law_cannot_be_traced(leak):
    report = traced(lambda data: (leak(data), len(data) + rng.laplace()))
    assert report.verdict == "could-not-trace"


def test_noise_that_is_never_near_zero_is_uncovered():
    def release(data):
        while abs(noise := rng.laplace(scale=500)) < 0.005:
            pass
        return sum(data) + noise

    assert traced(release).findings[0].kind == "noise-reused"


def test_the_entries_of_a_noisy_vector_are_put_far_apart():
    def release(data):
        first, second = np.array([len(data), 0]) + rng.laplace(size=2)
        return first, len(data) * (first - second > 90)

    assert traced(release).verdict == "uncovered"


def test_a_bound_that_is_far_away_is_reached():
    assert traced(lambda d: min(sum(d) + rng.laplace(), 170 * len(d))).verdict == "uncovered"


@pytest.mark.parametrize(
    "noisy", [lambda n: n + rng.normal(0, 9), step(mu=0.1)(lambda n: n + rng.normal(0, 10))]
)
def test_a_line_behind_a_gaussian_or_a_declared_step_is_reached(noisy):
    def release(data):
        count = noisy(len(data))
        if count > 10**7:
            return len(data)
        return count

    assert traced(release, mu=1).verdict == "uncovered"


@pytest.mark.parametrize("rows", [lambda n: ["row"] * n, lambda n: rng.random((n, 3))])
def test_a_noisy_count_that_sets_the_work_is_kept_small(rows):
    def release(data):
        return rows(max(round(min(len(data) + rng.laplace(), 10**9)), 0))

    assert traced(release).verdict == "within-claim"


def test_a_noisy_sum_is_put_at_the_codes_own_constants():
    def release(data):
        count = len(data) + rng.laplace()
        return sum(data) if 5000 < count < 5001 else count

    assert traced(release).verdict == "uncovered"
