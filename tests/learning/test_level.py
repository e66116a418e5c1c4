"""RegLearn's level l', and what the defaults make of classes whose SOA is not a member."""

import math
from fractions import Fraction

import numpy as np
import pytest

from dpspec.learning import Numeric, RegLearn, fit
from dpspec.learning._reglearn import accurate_level, default_level, stable_level


def tails_are_below_one(labels, d, level):
    """Show in integers that tail(d) + tail(0) < 1, for 2 (1 + 4 K N)^d (1 - 1/(10 K^2))^N.

    (1 - 1/m)^m <= 1/e, and e > 2718/1000. More than 2^11 such factors are never needed here.
    """
    factors = min(level // (10 * labels**2), 2**11)
    return 2 * ((1 + 4 * labels * level) ** d + 1) * 1000**factors < 2718**factors


def test_at_the_default_level_some_sample_tells_every_error():
    for labels in [*range(2, 40), *(2**power + odd for power in (7, 12, 20, 40) for odd in (0, 1))]:
        for d in range(13):
            assert tails_are_below_one(labels, d, default_level(d, labels, lbar=1)), (labels, d)


def test_the_tails_are_as_small_without_rounding():
    for labels, d in (2, 0), (2, 1), (2, 3), (3, 2), (4, 4):
        level = default_level(d, labels, lbar=1)
        decay = (1 - Fraction(1, 10 * labels**2)) ** level
        assert 2 * ((1 + 4 * labels * level) ** d + 1) * decay < 1


def test_neither_term_is_enough_alone_nor_is_half_of_the_constant():
    assert not tails_are_below_one(4096, 1, stable_level(1, lbar=1))
    assert not tails_are_below_one(2, 100, accurate_level(100, 2))
    assert tails_are_below_one(2, 20, default_level(20, 2, lbar=1))
    assert not tails_are_below_one(2, 3, accurate_level(3, 2) // 2)


@pytest.mark.parametrize(("lbar", "level"), [(1, 100 * 5**2 * (3 + 1)), (10**6, 4 * 10**6)])
def test_the_default_level_is_the_larger_term(lbar, level):
    sizes = {"first_part": 1, "groups": 1, "set_size": 1}
    assert (
        RegLearn([[1], [5]], labels=5, epsilon=1, delta="1/2", lbar=lbar, **sizes)._level == level
    )


def excess_on_point_functions(points, target, examples, **tuning):
    functions = 2 * np.eye(points) - 1
    xs = np.random.default_rng(0).integers(0, points, examples)
    model = fit(
        xs[:, None] + 0.5,
        np.full(examples, target),
        features=[Numeric("x", 0, points, bins=points)],
        target=Numeric("y", -1, 1),
        epsilon=1,
        delta="1e-6",
        method="reglearn",
        hypotheses=functions.tolist(),
        reglearn=tuning,
        seed=0,
    )
    if model.fallback:
        return math.inf
    return (
        np.abs(np.array(model.predictions) - target).mean() - np.abs(functions[0] - target).mean()
    )


def test_point_functions_are_learnt_where_their_soa_is_worse_than_each():
    bound = 30 * (1 + 2) * 2 / 4096
    assert excess_on_point_functions(12, 1, 500_000, thresholds="paper") <= bound
    assert 3 * bound < excess_on_point_functions(12, 1, 500_000, thresholds="paper", level=4) < 1


def test_the_small_thresholds_name_nothing_rather_than_that_soa():
    assert excess_on_point_functions(12, 1, 50_000) == math.inf
    assert excess_on_point_functions(12, 1, 50_000, level=16) <= 2 / 16


def test_the_papers_thresholds_cut_no_set(monkeypatch):
    sizes = []

    def one_group(learner, sample, coins):
        sizes.append(len(learner._group_set(sample, Fraction(200))))
        return (1,) * 110

    monkeypatch.setattr(RegLearn, "_run", one_group)
    excess_on_point_functions(110, -1, 5000, thresholds="paper")
    assert sizes == [110]
