from collections import Counter
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dpspec.definitions import Distribution, InputError, exp_bounds
from dpspec.mechanisms import Coins, Exponential, Geometric, RandomisedResponse, SparseSelection
from dpspec.mechanisms._exponential import _power_bounds


@given(st.fractions("1/1000000", 50, max_denominator=10**6), st.integers(1, 10**6))
def test_calibration_never_overspends_and_wastes_little(epsilon, sensitivity):
    base = Geometric.calibrated(epsilon, sensitivity=sensitivity).base
    exponent = epsilon / sensitivity
    assert exp_bounds(exponent * Fraction(99999, 100000), bits=200)[1] <= base
    assert base <= exp_bounds(exponent, bits=200)[0]


def test_distributions_have_their_closed_forms():
    assert RandomisedResponse(3).distribution(1) == Distribution({0: "1/4", 1: "3/4"})
    assert Exponential(2).distribution([5, 7]) == Distribution({0: "1/5", 1: "4/5"})
    assert Geometric(2).probability(10, 8) == Fraction(1, 12)
    clamped = Distribution({0: "1/3", 1: "1/3", 2: "1/6", 3: "1/6"})
    assert Geometric(2, low=0, high=3).distribution(1) == clamped
    selection = SparseSelection(2, "1/2", 1)
    assert selection.threshold == 3
    wanted = Distribution({"a": "2/7", "b": "1/7", None: "4/7"})
    assert selection.distribution([["a"], ["b"], ["a", "a"], []]) == wanted


@given(st.fractions("11/10", 5, max_denominator=20), st.integers(1, 10**6), st.integers(1, 50))
def test_the_threshold_is_the_least_that_suffices(base, inverse_delta, size):
    selection = SparseSelection(base, Fraction(1, inverse_delta), size)
    t = selection.threshold
    assert size * base ** (1 - t) <= selection.delta / 2 < size * base ** (2 - t)


@given(
    st.fractions("1/100", "99/100", max_denominator=100), st.integers(0, 300), st.integers(0, 80)
)
def test_powers_are_enclosed(q, exponent, precision):
    low, high = _power_bounds(q, exponent, precision)
    assert low <= q**exponent * 2**precision <= high


def test_scores_a_billion_apart_are_sampled_in_proportion():
    mechanism, coins = Exponential.calibrated("0.1", sensitivity=50_000), Coins(seed=0)
    draws = Counter(mechanism.sample([0, 10**9, 10**9 - 10**6], coins) for _ in range(2000))
    assert draws[0] == 0
    assert draws[1] / 2000 == pytest.approx(0.731, abs=0.04)  # 1 / (1 + 1/e)


def test_unclamped_noise_has_its_stated_probabilities():
    noise, coins = Geometric(2), Coins(seed=0)
    draws = Counter(noise.sample(7, coins) for _ in range(6000))
    for output in range(3, 12):
        assert draws[output] / 6000 == pytest.approx(noise.probability(7, output), abs=0.025)


@pytest.mark.parametrize(
    "call",
    [
        lambda: Geometric(1),
        lambda: Geometric.calibrated(0),
        lambda: Geometric(2, low=3, high=2),
        lambda: Geometric(2).distribution(0),
        lambda: RandomisedResponse(2).distribution(2),
        lambda: Exponential(2).distribution([]),
        lambda: Exponential(2).distribution([0.5]),
        lambda: SparseSelection(2, 0, 1),
        lambda: SparseSelection(2, "1/2", 1).distribution([[1, 2]]),
        lambda: SparseSelection(2, "1/2", 1).distribution([[None]]),
    ],
)
def test_bad_parameters_are_refused(call):
    with pytest.raises(InputError):
        call()
