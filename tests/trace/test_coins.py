"""A draw that is only compared is charged the exact loss of its answers."""

import bisect
import itertools
import math
import random
from bisect import bisect_left

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.trace.tracing import traced

rng = np.random.default_rng()
LETTERS = (list("abb"), list("abbc"))
BITS = ([1, 0, 1], [1, 1, 1])


def weights(data):
    return np.exp([data.count(letter) / 2 for letter in "abcd"])


def chances(data):
    return weights(data) / weights(data).sum()


CHOICE_LOSS = np.abs(np.log(chances(LETTERS[0]) / chances(LETTERS[1]))).max()


def running_sum(data):
    draw, total = random.random(), 0.0
    for index, chance in enumerate(chances(data).tolist()):
        total += chance
        if draw < total:
            return index
    return None


def running_difference(data):
    left = random.uniform(0, weights(data).sum())
    for index, weight in enumerate(weights(data)):
        left -= weight
        if left <= 0:
            return index
    return index


CHOICES = {
    "searchsorted": lambda d: np.searchsorted(np.cumsum(chances(d)), rng.random()),
    "a vector": lambda d: np.searchsorted(np.cumsum(chances(d)), rng.random(1), side="right"),
    "the method": lambda d: chances(d).cumsum().searchsorted(random.random()),
    "digitize": lambda d: np.digitize(rng.random(), np.cumsum(chances(d))),
    "bisect": lambda d: bisect.bisect(list(itertools.accumulate(chances(d))), random.random()),
    "bisect_left": lambda d: bisect_left(np.cumsum(weights(d)), rng.random() * sum(weights(d))),
    "part of a table": lambda d: bisect.bisect(np.cumsum(chances(d)), rng.random(), 0, 3),
    "argmax": lambda d: (rng.random() < np.cumsum(chances(d))).argmax(),
    "a count": lambda d: (np.cumsum(weights(d)) < rng.uniform(0, weights(d).sum())).sum(),
    "pandas": lambda d: (pd.Series(chances(d)).cumsum() > rng.random()).idxmax(),
    "a running sum": running_sum,
    "a running difference": running_difference,
}


def assert_costs(mechanism, pair, loss):
    report = traced(mechanism, pair, epsilon=loss * 1.001)
    assert (report.verdict, report.epsilon) == ("within-claim", pytest.approx(loss))


@pytest.mark.parametrize("name", CHOICES)
def test_a_choice_made_from_a_uniform_is_charged_once(name):
    assert_costs(CHOICES[name], LETTERS, CHOICE_LOSS)


def log_ratio(law, first, second):
    below, above = (tail(first) - tail(second) for tail in (law.logcdf, law.logsf))
    return max(abs(below), abs(above))


def two_sided_geometric():
    return rng.geometric(1 - math.exp(-1)) - rng.geometric(1 - math.exp(-1))


COINS = {
    "a coin": (lambda d: random.random() < sum(d) / 4, math.log(2)),
    "a rare coin": (lambda d: rng.random() < 1e-14 * sum(d), math.log(1.5)),
    "a coin for each": (lambda d: rng.random(3) < np.where(d, 0.75, 0.25), math.log(3)),
    "a loop of coins": (lambda d: [rng.random() < (0.6 if x else 0.4) for x in d], math.log(1.5)),
    "binomial": (lambda d: rng.binomial(1, sum(d) / 4, size=2), math.log(4)),
    "two coins": (lambda d: (rng.random() < sum(d) / 4, rng.random() > sum(d) / 4), math.log(4)),
    "a threshold": (lambda d: sum(d) > 10 + rng.laplace(), 1),
    "a far threshold": (lambda d: sum(d) > rng.laplace(5000, 0.5), 2),
    "a difference": (lambda d: sum(d) - (10 + rng.laplace()) > 0, 1),
    "bare noise": (lambda d: rng.laplace(scale=2) > 10 - sum(d), 0.5),
    "near the middle": (
        lambda d: 2.5 - rng.laplace() < sum(d),
        log_ratio(stats.laplace, -0.5, 0.5),
    ),
    "Gaussian": (lambda d: sum(d) > 9 + rng.normal(0, 2), log_ratio(stats.norm, -3.5, -3)),
    "far Gaussian": (lambda d: rng.normal() > 50 - sum(d), log_ratio(stats.norm, 47, 48)),
    "exponential": (lambda d: rng.exponential() > sum(d), log_ratio(stats.expon, 2, 3)),
    "Gumbel": (lambda d: rng.gumbel() > sum(d), log_ratio(stats.gumbel_r, 2, 3)),
    "discrete": (lambda d: sum(d) > 2 + two_sided_geometric(), log_ratio(stats.dlaplace(1), -1, 0)),
    "discrete or equal": (lambda d: sum(d) >= 9 + two_sided_geometric(), 1),
    "a vector": (lambda d: np.array(d) * 2 > 10 + rng.laplace(size=3), 2),
    "a series": (lambda d: pd.Series(d) > 10 + rng.laplace(size=3), 1),
    "two series": (lambda d: pd.Series(d) > pd.Series([9, 8, 7]) + rng.laplace(size=3), 1),
    "beside a sum": (lambda d: (sum(d) + rng.laplace(), sum(d) > 37.3 * 3 + rng.laplace()), 2),
}


@pytest.mark.parametrize("name", COINS)
def test_a_coin_is_charged_its_exact_loss(name):
    mechanism, loss = COINS[name]
    assert_costs(mechanism, BITS, loss)


@pytest.mark.parametrize("name", ["a rare coin", "a threshold"])
def test_a_coin_over_its_claim_is_overspent(name):
    mechanism, loss = COINS[name]
    assert traced(mechanism, BITS, epsilon=loss * 0.99).verdict == "overspent"


@pytest.mark.parametrize("name", ["a running sum"])
def test_a_choice_over_its_claim_is_overspent(name):
    assert traced(CHOICES[name], LETTERS, epsilon=CHOICE_LOSS * 0.99).verdict == "overspent"


def test_answers_that_get_noise_are_charged_through_it():
    def release(data):
        return (np.array(data) > 0.5 + rng.laplace(scale=0.01)).sum() + rng.laplace()

    assert_costs(release, BITS, 1)


def one_threshold_for_all(data):
    threshold = 0.5 + rng.laplace(scale=20)
    return [x >= threshold for x in data]


def one_coin_for_all(data):
    return rng.random() < np.where(data, 0.51, 0.49)


def crossing_thresholds(data):
    return rng.random() < np.array([0.5, 0.49 + 0.02 * data[1]])


def a_gap_that_closes(data):
    draw = rng.random()
    return draw < 0.5, draw < 0.5 + 1e-9 * data[1]


@pytest.mark.parametrize(
    "mechanism", [one_threshold_for_all, one_coin_for_all, crossing_thresholds, a_gap_that_closes]
)
def test_answers_that_one_side_cannot_give_cost_everything(mechanism):
    report = traced(mechanism, BITS, epsilon=50)
    assert (report.verdict, report.epsilon) == ("overspent", math.inf)


def also_released(data):
    draw = rng.random()
    return draw < sum(data) / 4, draw


def also_used_rarely(data):
    draw = rng.random()
    return draw < sum(data) / 4, math.log(draw) < -30


def threshold_released(data):
    threshold = 100 + rng.laplace()
    return sum(data) > threshold, threshold


def also_added(data):
    noise = rng.laplace()
    return noise > sum(data), noise + 5


def data_picks_the_draw(data):
    first, second = rng.random(2)
    return first < sum(data) / 4, (first if data[1] else second) < 0.5


def seeded(data):
    return np.random.default_rng(7).random() < 0.2 + 0.6 * data[1]


@pytest.mark.parametrize(
    "mechanism",
    [also_released, also_used_rarely, threshold_released, also_added, data_picks_the_draw, seeded],
)
def test_a_draw_that_is_not_secret_protects_nothing(mechanism):
    assert traced(mechanism, BITS, epsilon=50).verdict == "uncovered"


def test_bare_noise_that_is_compared_with_noisy_sums_is_a_step():
    def release(data):
        noise = rng.laplace(scale=2)
        return [sum(data) + rng.laplace(scale=4) - 3 >= noise for _ in range(3)]

    report = traced(release, BITS, epsilon=0.1)
    assert report.verdict == "overspent"
    assert any(step.scale == 2 for step in report.steps)
