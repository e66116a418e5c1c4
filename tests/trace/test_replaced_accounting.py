"""The charge for sampling a replaced record, against integration of the true densities."""

import math
from itertools import islice

import numpy as np
import pytest
from scipy import optimize, stats

from dpspec.trace._core.accounting import measures, replaced
from dpspec.trace._core.accounting.accountant import epsilon_above, epsilon_at
from dpspec.trace._core.accounting.costs import Choice, Gaussian, Laplace, Replaced, Sampled
from dpspec.trace._core.accounting.product import Product

LINES = [(0, 1), (1, 0), (-1, 1), (-0.3, 2), (0.4, 1), (2, 1.5), (0.99, 1)]
RATE = 0.25


def cost(law, first, second, rate=RATE):
    def moved(shift):
        shift = np.atleast_1d(shift)
        one = Gaussian(np.linalg.norm(shift)) if law is stats.norm else Laplace(abs(shift))
        return (one,) if shift.any() else ()

    return Replaced(rate, moved(first), moved(second), moved(np.subtract(first, second)))


def mixtures(law, first, second):
    first, second = np.atleast_1d(first), np.atleast_1d(second)
    axis = np.linspace(-24, 24, 48_001) if len(first) == 1 else np.linspace(-12, 12, 481)
    points = np.stack(np.meshgrid(*[axis] * len(first)), axis=-1)
    absent, *present = (law.pdf(points - at).prod(axis=-1).ravel() for at in (0, first, second))
    return [((1 - RATE) * absent + RATE * each) / absent.sum() for each in present]


def exact_epsilon(pair, delta):
    def excess(epsilon):
        return max(np.maximum(p - math.exp(epsilon) * q, 0).sum() for p, q in (pair, pair[::-1]))

    if not delta:
        return np.abs(np.log(pair[0] / pair[1])).max()
    return optimize.brentq(lambda epsilon: excess(epsilon) - delta, 0, 30)


def check_line(law, first, second):
    pair = mixtures(law, first, second)
    with np.errstate(all="ignore"):
        product = Product.of([cost(law, first, second)])
        moment = max((p**3 / q**2).sum() for p, q in (pair, pair[::-1]))
        cases = [(measures.renyi(product, 3), math.log(moment) / 6)]
        for delta in (1e-4, 1e-7, 0) if law is stats.laplace else (1e-4, 1e-7):
            cases.append((measures.epsilon(product, delta), exact_epsilon(pair, delta)))
        for rounds, exact in cases:
            for lower, upper in islice(rounds, 9):
                assert lower <= exact * (1 + 1e-4) and exact <= upper * (1 + 1e-4)
                if lower >= 0.995 * upper:
                    break
            assert lower >= 0.99 * upper


@pytest.mark.parametrize("law", [stats.norm, stats.laplace], ids=["gaussian", "laplace"])
@pytest.mark.parametrize(("first", "second"), LINES)
def test_on_a_line_the_bounds_enclose_the_true_loss(law, first, second):
    check_line(law, first, second)


def test_the_check_catches_a_record_taken_to_lie_on_the_wrong_side(monkeypatch):
    monkeypatch.setattr(replaced.Mixtures, "_centres", lambda self, row: (row[1], row[2]))
    with pytest.raises(AssertionError):
        check_line(stats.norm, -0.3, 2)


@pytest.mark.parametrize("law", [stats.norm, stats.laplace], ids=["gaussian", "laplace"])
@pytest.mark.parametrize("seed", range(6))
def test_in_the_plane_the_charge_is_an_upper_bound(law, seed):
    first, second = np.random.default_rng(seed).integers(-15, 16, (2, 2)) / 10
    for delta in (1e-3, 1e-6):
        exact = exact_epsilon(mixtures(law, first, second), delta)
        assert exact <= epsilon_above([cost(law, first, second)], delta) * (1 + 1e-3)


def test_a_count_beside_a_sum_is_charged_its_exact_loss():
    exact = exact_epsilon(mixtures(stats.laplace, (1, 0), (1, 1)), 0)
    assert epsilon_at([cost(stats.laplace, (1, 0), (1, 1))], 0) == pytest.approx(exact)


@pytest.mark.parametrize("seed", range(20))
def test_choices_are_charged_at_least_their_loss(seed):
    absent, first, second = np.random.default_rng(seed).dirichlet(np.ones(4), 3)
    sides = (absent, first), (absent, second), (first, second)
    step = Replaced(RATE, *((Choice(np.log([p]), np.log([q])),) for p, q in sides))
    exact = exact_epsilon([(1 - RATE) * absent + RATE * each for each in (first, second)], 0)
    assert exact <= epsilon_at([step], 0) * (1 + 1e-9) < exact_epsilon([first, second], 0)


def test_replacing_a_record_that_does_nothing_composes_like_adding_one():
    added = epsilon_at([Sampled(0.05, (Gaussian(1),))] * 200, 1e-6)
    assert epsilon_at([cost(stats.norm, 0, 1, 0.05)] * 200, 1e-6) == pytest.approx(added, rel=0.01)
