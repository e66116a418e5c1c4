"""Bounds under a budget, input of awkward size, and input that is refused."""

import itertools
import pickle
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.sfat import baseline
from dpspec.definitions import FiniteClass, InputError
from dpspec.dimension import fat, littlestone, sfat, sfat_curve
from dpspec.dimension._solver import budget, ranks
from tests.dimension.classes import structured


@pytest.fixture
def ticking(monkeypatch):
    """Make each look at the clock take a second, so that a deadline falls at a chosen step."""
    monkeypatch.setattr(budget, "time", SimpleNamespace(monotonic=itertools.count().__next__))
    monkeypatch.setattr(ranks, "_ENTRIES_PER_BLOCK", 1)


@pytest.mark.parametrize("dimension", [sfat, fat])
def test_bounds_are_valid_wherever_time_runs_out(ticking, dimension):
    open_bounds = 0
    for seed in range(21):
        rows, alpha = structured(seed, size=100, points=4)
        exact = dimension(rows, alpha).lower
        for seconds in (0, 4, 10, 25, 60, 200):
            found = dimension(rows, alpha, max_seconds=seconds)
            assert found.lower <= exact <= found.upper
            assert found.certificate.depth == found.lower
            assert found.certificate.certifies(FiniteClass.of(rows))
            open_bounds += 0 < found.lower < found.upper
    assert open_bounds >= 10


def test_the_curve_is_valid_wherever_time_runs_out(ticking):
    rows = baseline.lines(5, 9, 12)
    exact = {alpha: sfat(rows, alpha).lower for alpha in range(1, 13)}
    open_steps = 0
    for seconds in (0, 8, 20, 50, 100, 200):
        steps = sfat_curve(rows, max_seconds=seconds)
        for alpha, value in exact.items():
            holding = [step for step in steps if step.alpha >= alpha]
            lower, upper = (holding[-1].lower, holding[-1].upper) if holding else (0, 0)
            assert lower <= value <= upper
        assert [step.certificate.depth for step in steps] == [step.lower for step in steps]
        open_steps += sum(0 < step.lower < step.upper for step in steps)
    assert open_steps >= 3


def test_points_that_do_not_fit_in_memory_still_count_in_the_upper_bound():
    rows = np.zeros((1024, 100), int)
    rows[:, 0], rows[:, -1] = np.arange(1024) % 4, np.arange(1024)
    found = sfat(rows, 1, max_megabytes=1)
    assert (found.lower, found.upper) == (2, 10)
    assert sfat(rows, 1).lower == 10


def test_five_thousand_points():
    wide = np.random.default_rng(0).integers(0, 2, (16, 5000))
    assert sfat(wide, 1).certificate.depth == littlestone(wide).upper == 4
    assert sfat(np.arange(5000)[:, None], 1).certificate.depth == 12


def test_thousand_digit_rationals():
    tiny = Fraction(1, 10**1000 + 7)
    rows = [[k * tiny, Fraction(k % 2, 3**2000)] for k in range(8)]
    assert sfat(rows, tiny).certificate.depth == 3
    assert sfat(rows, 10**1000).upper == 0
    assert [step.lower for step in sfat_curve(rows)] == [1, 2, 3]


@pytest.mark.parametrize("kind", [np.int8, np.uint8, np.int64, np.uint64])
def test_the_ends_of_machine_integers_do_not_overflow(kind):
    low, high = int(np.iinfo(kind).min), int(np.iinfo(kind).max)
    rows = np.array([[low, low], [low, high], [high, low], [high, high]], kind)
    assert sfat(rows, high - low).certificate.depth == 2
    assert sfat(rows, high - low + 1).upper == 0


def test_classes_with_no_tree():
    empty = sfat([], 1)
    assert (empty.lower, empty.upper, empty.certificate) == (-1, -1, None)
    assert fat(FiniteClass(3, []), 1).upper == littlestone([]).upper == -1
    assert sfat([[5, 5], [5, 5]], 1).certificate.leaves == ((5, 5),)


def test_a_result_is_a_value():
    rows = np.array([[0], [4]])
    found = sfat(rows, 2)
    rows[:] = 0
    assert pickle.loads(pickle.dumps(found)) == found
    assert found.certificate.leaves == ((0,), (4,))
    assert found.certificate.tree.nodes[0].witness == 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sfat([[0.1], [0.3]], 1), "is a float"),
        (lambda: sfat(np.array([[0.1]]), 1), "is a float"),
        (lambda: sfat([[1]], 0.2), "is a float"),
        (lambda: sfat([[1]], 0), "not positive"),
        (lambda: sfat([[1, 2], [3]], 1), "1 values for 2 points"),
        (lambda: sfat([[]], 1), "no values"),
        (lambda: sfat([1, 2], 1), "not a row"),
        (lambda: sfat("class.csv", 1), "not a class"),
        (lambda: sfat([[1]], 1, max_seconds=float("nan")), "max_seconds=nan"),
        (lambda: sfat([[1]], 1, max_megabytes=-1), "max_megabytes=-1"),
        (lambda: littlestone([[1], [2], [3]]), "values 1, 2, 3"),
        (lambda: sfat_curve([]), "empty"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
