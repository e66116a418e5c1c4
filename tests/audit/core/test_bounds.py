"""The test behind every verdict keeps its level, by exact sums over all counts."""

import math

import numpy as np
import pytest
from scipy import special, stats

from dpspec._claim.claim import PrivacyClaim, concentrated_delta, gaussian_delta
from dpspec.audit._core import bounds as _bounds
from dpspec.audit._core.bounds import corners, radius, strongest_bound


def epsilon_lower(first, second, n, delta, error):
    return strongest_bound(first, second, n, PrivacyClaim(0, delta), error).epsilon_lower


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


@pytest.mark.parametrize("error", [0.3, 1e-4, 1e-12])
def test_the_corners_enclose_all_but_the_error_of_the_two_normal_scores(error):
    n, hits = 1000, 300
    lows, highs = corners(hits, hits, n, error)
    x = stats.norm.isf(stats.binom.sf(hits - 1, n, lows))
    y = stats.norm.isf(stats.binom.cdf(hits, n, highs))
    # Going round, each corner adds the strip between its y and the last one's.
    strips = -np.diff(stats.norm.sf(y), prepend=1)
    outside = np.sum(strips * stats.norm.sf(x)) + stats.norm.sf(y[-1])
    assert 0.7 * error < outside <= error


@pytest.mark.parametrize("n", [10**4, 45 * 10**6, 2 * 10**8, 5 * 10**8])
@pytest.mark.parametrize("hits", [999, 1000, 1001])
def test_each_corner_is_its_binomial_quantile(hits, n):
    """scipy 1.17.1's inverse of the beta function is far off at 1,000 hits in a large n."""
    lows, highs = corners(hits, hits, n, 1e-4)
    level = stats.norm.sf(radius(1e-4))
    assert 0.98 * level < stats.binom.sf(hits - 1, n, lows[0]) <= level
    assert 0.98 * level < stats.binom.cdf(hits, n, highs[-1]) <= level


@pytest.mark.parametrize("inverse", ["betaincinv", "betainccinv"])
@pytest.mark.parametrize("factor", [0.9, 1.1, math.nan])
def test_a_wrong_inverse_changes_no_bound(monkeypatch, inverse, factor):
    right, function = epsilon_lower(400, 100, 10_000, 0, 1e-4), getattr(special, inverse)
    monkeypatch.setattr(special, inverse, lambda *arguments: factor * function(*arguments))
    assert epsilon_lower(400, 100, 10_000, 0, 1e-4) == pytest.approx(right, abs=1e-5)


def test_choosing_a_point_of_the_curve_afterwards_keeps_the_level():
    n, error, claim = 25, 0.1, PrivacyClaim(mu=0.5)
    counts = range(n + 1)
    alarms = [[strongest_bound(a, b, n, claim, error).refutes for b in counts] for a in counts]
    worst = max(
        stats.binom.pmf(counts, n, stats.norm.cdf(z + 0.5))
        @ alarms
        @ stats.binom.pmf(counts, n, stats.norm.cdf(z))
        for z in np.linspace(-3, 3, 100)
    )
    assert error / 10 < worst <= error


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
    """With ε = 1 its greatest Rényi divergence over the order is at order 1, tanh(1/2)."""
    q = 1 / (1 + math.e)
    assert PrivacyClaim(rho=math.tanh(0.5)).ceiling(np.array([q]))[0] >= 1 - q
