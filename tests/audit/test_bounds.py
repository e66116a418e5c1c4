"""The test behind every verdict keeps its level, by exact sums over all counts."""

import math

import numpy as np
import pytest
from scipy import stats

from dpspec.audit._core import bounds as _bounds
from dpspec.audit._core.bounds import epsilon_lower, radius
from dpspec.audit._core.claim import PrivacyClaim, concentrated_delta, gaussian_delta
from dpspec.audit._sampling.budget import ErrorBudget
from dpspec.audit._search.confirm import looks


def worst_false_alarm_rate(n, epsilon, delta, error):
    """The greatest chance of a refutation, over probabilities that just meet the claim."""
    counts = range(n + 1)
    alarms = np.array(
        [[epsilon_lower(a, b, n, delta, error) > epsilon for b in counts] for a in counts]
    )
    qs = np.linspace(0, (1 - delta) * math.exp(-epsilon), 200)
    ps = np.minimum(math.exp(epsilon) * qs + delta, 1)
    return max(
        stats.binom.pmf(counts, n, p) @ alarms @ stats.binom.pmf(counts, n, q)
        for p, q in zip(ps, qs, strict=True)
    )


@pytest.mark.parametrize(("epsilon", "delta"), [(0, 0), (1, 0), (0.3, 0.1), (0, 0.3)])
@pytest.mark.parametrize("error", [0.3, 0.01])
def test_the_chance_of_a_false_alarm_is_within_the_error(epsilon, delta, error):
    assert error / 100 < worst_false_alarm_rate(25, epsilon, delta, error) <= error


def test_that_check_catches_too_small_a_radius(monkeypatch):
    monkeypatch.setattr(_bounds, "radius", lambda error: radius(error) / 2)
    assert worst_false_alarm_rate(25, 0, 0, 0.01) > 0.01


def test_the_level_holds_at_large_counts():
    rng = np.random.default_rng(0)
    n, q = 1_000_000, 0.01
    counts = zip(rng.binomial(n, math.e * q, 600), rng.binomial(n, q, 600), strict=True)
    alarms = sum(epsilon_lower(a, b, n, 0, 0.2) > 1 for a, b in counts)
    assert 20 < alarms <= 120


def test_the_bound_beats_two_separate_intervals():
    low = stats.beta.ppf(0.025, 400, 10_000 - 400 + 1)
    high = stats.beta.isf(0.025, 300 + 1, 10_000 - 300)
    assert math.log(low / high) + 0.04 < epsilon_lower(400, 300, 10_000, 0, 0.05) < math.log(4 / 3)


@pytest.mark.parametrize(("first", "second"), [(0, 0), (0, 50), (50, 50), (25, 25)])
def test_counts_that_show_nothing_give_zero(first, second):
    assert epsilon_lower(first, second, 50, 0, 0.05) == 0


def test_tests_and_looks_never_spend_more_than_the_whole_error():
    budget = ErrorBudget(0.05)
    errors = [budget.take(budget.usual_share) for _ in range(1000)] + [budget.take(0.97)]
    plans = [looks([0.2, 0.9, 3, 3.5, 80], [1, 2, 3, 4, 5], error) for error in errors]
    assert 0.049 < sum(look.error for plan in plans for look in plan) <= 0.05
    assert [look.draws for look in plans[0]] == [1, 3, 80]


@pytest.mark.parametrize("mu", [0.05, 1, 4])
def test_implied_pairs_allow_the_gaussian_mechanism_and_little_more(mu):
    q = np.geomspace(1e-9, stats.norm.cdf(-mu / 2), 200)
    exact = stats.norm.cdf(stats.norm.ppf(q) + mu)
    assert np.all(PrivacyClaim(mu=mu).ceiling(q) >= exact)
    assert np.all(PrivacyClaim(mu=mu).ceiling(q) <= exact * 1.02)
    assert np.all(PrivacyClaim(rho=mu**2 / 2).ceiling(q) >= exact)


def test_zcdp_implies_a_delta_between_the_gaussians_and_the_textbook_bound():
    epsilons = np.linspace(0.6, 5, 12)
    deltas = concentrated_delta(0.5, epsilons)
    assert np.all(gaussian_delta(1.0, epsilons) < deltas)
    assert np.all(deltas < np.exp(-((epsilons - 0.5) ** 2) / 2))


def test_zcdp_allows_randomised_response_of_that_rho():
    q = 1 / (1 + math.e)
    assert PrivacyClaim(rho=0.5).ceiling(np.array([q]))[0] >= 1 - q
