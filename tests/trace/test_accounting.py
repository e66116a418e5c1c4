"""The accountant against closed forms, brute force, and two other accountants."""

import math
from functools import reduce
from itertools import islice

import numpy as np
import pytest
from scipy import integrate, optimize, signal, special, stats

from dpspec._claim.claim import PrivacyClaim
from dpspec.trace._core.accounting import grid, measures, pairs
from dpspec.trace._core.accounting.accountant import (
    Accountant,
    epsilon_at,
    shares,
    spend,
)
from dpspec.trace._core.accounting.costs import (
    Choice,
    Declared,
    DiscreteLaplace,
    Gaussian,
    Laplace,
    Sampled,
)
from dpspec.trace._core.accounting.product import Product

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

CLAIMS = [
    PrivacyClaim(1),
    PrivacyClaim(1, 1e-6),
    PrivacyClaim(rho=0.5),
    PrivacyClaim(mu=1),
    PrivacyClaim(curve=((0.5, 1e-2), (1, 1e-6))),
    PrivacyClaim(renyi=((2, 1), (8, 4))),
]


def fits_quickly(costs, claim):
    with np.errstate(all="ignore"):
        return Accountant(claim)._fits_quickly(Product.of(costs))


def loss(costs, claim):
    return Accountant(claim).loss(costs)


def laplace(*shifts):
    return Laplace(np.array(shifts, dtype=float))


def choice(first, second, times=1):
    with np.errstate(divide="ignore"):
        return Choice(np.log(np.atleast_2d(first)), np.log(np.atleast_2d(second)), times)


def sgd(rate, shift, steps):
    return [Sampled(rate, (Gaussian(shift),))] * steps


def assert_encloses(spent, value, slack=1e-7):
    assert spent.lower <= value * (1 + slack) + 1e-11
    assert value <= spent.upper * (1 + slack) + 1e-11
    assert spent.lower >= 0.99 * spent.upper


def analytic_epsilon(mu, delta):
    def excess(epsilon):
        inside = special.log_ndtr(mu / 2 - epsilon / mu)
        outside = epsilon + special.log_ndtr(-mu / 2 - epsilon / mu)
        return inside + math.log(-math.expm1(outside - inside)) - math.log(delta)

    return optimize.brentq(excess, 0, mu * (mu + 40), xtol=1e-300)


# Brute force: every outcome of finite steps, written out.


def outcomes(cost):
    if isinstance(cost, Choice):
        rows = list(zip(np.exp(cost.first), np.exp(cost.second), strict=True))
        return joint(rows * cost.times)
    if isinstance(cost, DiscreteLaplace):
        [shift], [decay] = np.abs(cost.shifts), cost.decays
        edges = np.array([-np.inf, *np.arange(shift), np.inf])
        return tuple(np.diff(stats.dlaplace.cdf(edges, decay, loc)) for loc in (0, shift))
    if isinstance(cost, Declared):
        delta, kept = cost.claim.delta, special.expit(cost.claim.epsilon)
        first = np.array([delta, (1 - delta) * kept, (1 - delta) * (1 - kept), 0])
        return first, first[::-1]
    first, second = joint(map(outcomes, cost.costs))
    return first, (1 - cost.rate) * first + cost.rate * second


def joint(steps):
    return tuple(reduce(np.kron, side) for side in zip(*steps, strict=True))


@np.errstate(all="ignore")
def best_events(first, second):
    for p, q in ((first, second), (second, first)):
        order = np.argsort(-(p / q)[p > 0])
        yield np.cumsum(p[p > 0][order]), np.cumsum(q[p > 0][order])


@np.errstate(all="ignore")
def exact_epsilon(pair, delta):
    return max(np.nanmax(np.log((p - delta) / q), initial=0) for p, q in best_events(*pair))


@np.errstate(all="ignore")
def exact_mu(pair):
    shifts = [(special.ndtri(p) - special.ndtri(q))[p < 1 - 1e-9] for p, q in best_events(*pair)]
    return np.nanmax(np.concatenate(shifts), initial=0)


@np.errstate(all="ignore")
def exact_slope(pair, order):
    moments = [
        special.logsumexp(order * np.log(p[p > 0]) + (1 - order) * np.log(q[p > 0]))
        for p, q in (pair, pair[::-1])
    ]
    return max(moments) / (order - 1) / order


def exact_rho(pair):
    orders = 1 + np.geomspace(1e-5, 1e3, 150)
    slopes = [exact_slope(pair, order) for order in orders]
    near = np.linspace(*orders[np.clip(np.argmax(slopes) + np.array([-1, 1]), 0, 149)], 30)
    return max(exact_slope(pair, order) for order in near)


def random_step(rng, depth=0):
    kind = rng.integers(4 if depth < 2 else 3)
    size = rng.choice([0.05, 0.5, 3])
    if kind == 0:
        first = rng.dirichlet(np.ones(3))
        second = first * np.exp(size * rng.normal(size=3))
        if rng.random() < 0.15:
            first[0], second[0] = rng.permutation([0, 1e-4])
        return choice(first / first.sum(), second / second.sum(), int(rng.integers(1, 3)))
    if kind == 1:
        return DiscreteLaplace(rng.choice([-2.0, 1.0, 3.0], 1), size * rng.uniform(0.1, 1, 1))
    if kind == 2:
        return Declared(PrivacyClaim(size * rng.random(), rng.choice([0, 0, 1e-5])))
    inner = [random_step(rng, depth + 1) for _ in range(rng.integers(1, 3 - depth))]
    return Sampled(rng.choice([0.01, 0.3, 0.9]), tuple(inner))


def random_pipeline(seed):
    rng = np.random.default_rng(seed)
    while True:
        costs = [random_step(rng) for _ in range(rng.integers(1, 4))]
        steps = list(map(outcomes, costs))
        if math.prod(len(first) for first, _ in steps) <= 2000:
            return costs, joint(steps)


def check_against_brute_force(seed):
    """Every round's bounds must hold, not only the last."""
    costs, pair = random_pipeline(seed)
    deltas = (0, 1e-14, 3e-5, 0.02)
    with np.errstate(all="ignore"):
        product = Product.of(costs)
        cases = [(measures.epsilon(product, d), exact_epsilon(pair, d)) for d in deltas]
        cases.append((measures.renyi(product, 3.5), exact_slope(pair, 3.5)))
        cases.append((measures.rho(product), exact_rho(pair)))
        cases.append((measures.mu(product), exact_mu(pair)))
        for number, (rounds, exact) in enumerate(cases):
            for lower, upper in islice(rounds, 7):
                assert lower <= exact * (1 + 1e-4) + 1e-9, (number, costs)
                assert exact <= upper * (1 + 1e-6) + 1e-9, (number, costs)
                if lower >= 0.998 * upper:
                    break
            assert lower >= 0.99 * upper - 1e-9, (number, costs)


@pytest.mark.parametrize("seed", range(60))
def test_the_bounds_enclose_brute_force_in_every_measure(seed):
    check_against_brute_force(seed)


@pytest.mark.parametrize(
    ("owner", "name", "fault"),
    [
        (Product, "directions", (1,)),
        (pairs.FinitePair, "sampled", lambda pair, rate: pair),
        (grid, "upper_share", lambda losses, low, width: np.zeros(len(losses))),
        (grid.Convolver, "_power", lambda self, one, count: one),
    ],
    ids=["one direction", "no amplification", "rounding down", "repeats forgotten"],
)
def test_brute_force_catches_a_planted_fault(monkeypatch, owner, name, fault):
    monkeypatch.setattr(owner, name, fault)
    with pytest.raises(AssertionError):
        for seed in range(60):
            check_against_brute_force(seed)


# Closed forms.


def test_at_delta_zero_losses_add_in_each_direction():
    lopsided = choice([0.5, 0.5], [0.1, 0.9])
    mirrored = choice([0.1, 0.9], [0.5, 0.5])
    costs = [laplace(0.1, -0.2), DiscreteLaplace(np.array([-3.0]), np.array([0.1])), lopsided]
    assert epsilon_at(costs, 0) == pytest.approx(0.6 + math.log(5))
    assert epsilon_at([lopsided, mirrored], 0) == pytest.approx(math.log(9))
    assert epsilon_at([Sampled(0.1, (laplace(2),))], 0) == pytest.approx(
        math.log(0.9 + 0.1 * math.e**2)
    )
    assert epsilon_at([Gaussian(1e-200)], 0) == math.inf


@pytest.mark.parametrize("mu", [1e-3, 0.3, 5, 300])
@pytest.mark.parametrize("delta", [1e-5, 1e-12, 1e-100])
def test_gaussians_have_the_analytic_epsilon_by_formula_and_by_convolution(mu, delta):
    exact = analytic_epsilon(mu, delta)
    costs = [Gaussian(0.6 * mu), Gaussian(-0.8 * mu)]
    assert spend(costs, PrivacyClaim(exact, delta)).fits
    assert spend(costs, PrivacyClaim(exact * (1 - 3e-6), delta)).exceeds
    # A rate this near 1 changes nothing, but leaves no closed form.
    nearly = sgd(1 - 1e-12, mu / 10, 100)
    assert_encloses(spend(nearly, PrivacyClaim(2 * exact, delta)), exact)


@pytest.mark.parametrize("shift", [0.01, 1, 20, 1e4])
@pytest.mark.parametrize("delta", [1e-3, 1e-15])
def test_one_laplace_step(shift, delta):
    exact = shift + 2 * math.log1p(-delta)
    assert_encloses(spend([laplace(shift)], PrivacyClaim(exact, delta)), exact, slack=2e-6)
    assert spend([laplace(shift)], PrivacyClaim(exact, delta)).fits
    assert spend([laplace(shift)], PrivacyClaim(exact * 0.999, delta)).exceeds


@pytest.mark.parametrize(("epsilon", "count"), [(0.01, 100_000), (0.5, 300), (30, 50)])
@pytest.mark.parametrize("delta", [1e-6, 1e-40])
def test_many_pure_steps_compose_as_a_binomial(epsilon, count, delta):
    lies = np.arange(count + 1)
    logs = stats.binom.logpmf(lies, count, special.expit(-epsilon))
    first = np.logaddexp.accumulate(logs)
    second = np.logaddexp.accumulate(logs - epsilon * (count - 2 * lies))
    likely = first > math.log(delta)
    exact = np.max(np.log(np.exp(first[likely]) - delta) - second[likely])
    costs = [DiscreteLaplace(np.ones(count), np.full(count, epsilon))]
    assert_encloses(spend(costs, PrivacyClaim(2 * exact, delta)), exact)
    assert spend(costs, PrivacyClaim(exact, delta)).fits


def test_a_long_vector_of_unlike_laplace_shifts_is_nearly_gaussian():
    shifts = np.random.default_rng(0).uniform(0, 0.005, 100_000)
    limit = analytic_epsilon(np.linalg.norm(shifts), 1e-9)
    assert Accountant(PrivacyClaim(1.03 * limit, 1e-9)).fits([Laplace(shifts)])
    assert not Accountant(PrivacyClaim(0.97 * limit, 1e-9)).fits([Laplace(shifts)])


def test_a_wide_discrete_laplace_is_nearly_continuous():
    wide = [DiscreteLaplace(np.full(5, 1e6), np.full(5, 1e-6))]
    for claim in (PrivacyClaim(9, 0.05), PrivacyClaim(rho=9), PrivacyClaim(mu=9)):
        assert_encloses(spend(wide, claim), spend([laplace(*[1] * 5)], claim).estimate, slack=5e-3)


def test_rho_and_mu_of_a_laplace_step():
    # The supremum is at order 1, and the best event is the one at the midpoint.
    assert_encloses(spend([laplace(1)], PrivacyClaim(rho=1)), math.exp(-1), slack=1e-6)
    assert_encloses(spend([laplace(1)], PrivacyClaim(mu=9)), -2 * special.ndtri(math.exp(-0.5) / 2))


def test_sampling_does_not_lower_a_gaussians_rho_or_mu():
    assert_encloses(spend(sgd(0.01, 0.5, 16), PrivacyClaim(rho=1)), 2)
    assert_encloses(spend(sgd(0.01, 0.5, 16), PrivacyClaim(mu=1)), 2)


@pytest.mark.parametrize("order", [1.5, 2, 7.3, 32])
def test_renyi_divergences_of_sampled_gaussians(order):
    def integrand(x):
        return math.exp(order * math.log(0.98 + 0.02 * math.exp(0.7 * x - 0.245)) - x * x / 2)

    moment = integrate.quad(integrand, -12, 40, epsrel=1e-13, points=[0, 0.7 * order])[0]
    exact = 50 * math.log(moment / math.sqrt(2 * math.pi)) / (order - 1)
    spent = spend(sgd(0.02, 0.7, 50), PrivacyClaim(renyi=((order, exact),)))
    assert spent.fits and spent.unit == "rho"
    assert_encloses(spent, exact / order)
    assert spend(sgd(0.02, 0.7, 50), PrivacyClaim(renyi=((order, exact * 0.9999),))).exceeds


def test_a_sampled_gaussian_beside_a_sampled_choice():
    """Both see the same draw of the record, which is not the same as a draw for each."""
    x = np.linspace(-12, 13, 20_001)
    noise = [stats.norm.pdf(x, loc) * (x[1] - x[0]) for loc in (0, 1)]
    first, second = joint([noise, (np.array([0.7, 0.3]), np.array([0.3, 0.7]))])
    exact = exact_epsilon((first, 0.9 * first + 0.1 * second), 1e-13)
    costs = [Sampled(0.1, (Gaussian(1), choice([0.7, 0.3], [0.3, 0.7])))]
    assert_encloses(spend(costs, PrivacyClaim(20, 1e-13)), exact, slack=1e-5)


def test_the_fft_is_well_within_its_allowance():
    rng = np.random.default_rng(0)
    for masses in (rng.random(8192), np.exp(-np.arange(8192) / 3.0), rng.random(8192) ** 50):
        masses = masses / masses.sum()
        error = signal.fftconvolve(masses, masses) - np.convolve(masses, masses)
        allowance = grid.FFT_ERROR * np.finfo(float).eps * np.linalg.norm(masses)
        assert np.linalg.norm(error) < allowance / 2


# Other accountants.

# From dp-accounting 0.6.0: `privacy_loss_distribution`, pessimistic, with an interval of 2e-5.
RECORDED = [
    (sgd(0.5, 0.25, 4), 1e-5, 1.0432934820450477),
    (sgd(0.01, 1, 1000), 1e-5, 1.8282369451163352),
    (sgd(0.1, 2, 50), 1e-6, 25.87499634348986),
    ([laplace(*[0.1] * 100)], 1e-6, 4.692667416584623),
    ([Sampled(0.1, (laplace(1),))] * 100, 1e-6, 4.662197527988842),
    (
        [
            laplace(0.3),
            Gaussian(0.5),
            DiscreteLaplace(np.array([3.0]), np.array([0.1])),
            Declared(PrivacyClaim(0.2, 1e-9)),
        ],
        1e-8,
        3.3426073686485633,
    ),
]


@pytest.mark.parametrize(("costs", "delta", "epsilon"), RECORDED)
def test_an_epsilon_from_dp_accounting_fits_and_a_slightly_smaller_one_does_not(
    costs, delta, epsilon
):
    assert spend(costs, PrivacyClaim(epsilon, delta)).fits
    assert spend(costs, PrivacyClaim(epsilon * 0.999, delta)).exceeds
    assert epsilon_at(costs, delta) == pytest.approx(epsilon, rel=5e-3)


@pytest.mark.filterwarnings("ignore")
def test_opacus_agrees_on_steps_with_unlike_noise():
    accountants = pytest.importorskip("opacus.accountants")
    history = [(1.0, 0.02, 200), (1.5, 0.02, 100), (0.8, 0.01, 50)]
    costs = [cost for sigma, rate, steps in history for cost in sgd(rate, 1 / sigma, steps)]
    prv, rdp = accountants.PRVAccountant(), accountants.RDPAccountant()
    prv.history = rdp.history = history
    # Its figure is an upper bound, `eps_error` above its estimate.
    upper = prv.get_epsilon(1e-5, eps_error=0.01)
    assert spend(costs, PrivacyClaim(upper, 1e-5)).fits
    assert spend(costs, PrivacyClaim(upper - 0.02, 1e-5)).exceeds
    assert spend(costs, PrivacyClaim(rdp.get_epsilon(1e-5), 1e-5)).fits


def test_thousands_of_slightly_different_steps_lie_between_the_like_ones():
    shifts = np.random.default_rng(0).uniform(0.98, 1, 2000)
    found = epsilon_at([Sampled(0.02, (Gaussian(shift),)) for shift in shifts], 1e-5)
    assert found == pytest.approx(epsilon_at(sgd(0.02, 0.99, 2000), 1e-5), rel=5e-3)
    assert found < 0.99 * epsilon_at(sgd(0.02, 1, 2000), 1e-5)


def test_many_unlike_choices():
    kept = np.linspace(0.51, 0.52, 200)
    rows = np.column_stack([kept, 1 - kept])
    same = DiscreteLaplace(np.ones(200), special.logit(kept))
    for claim in (PrivacyClaim(9, 1e-6), PrivacyClaim(rho=9)):
        found = spend([choice(rows, rows[:, ::-1])], claim)
        assert_encloses(found, spend([same], claim).estimate, slack=5e-3)


# Declared steps and infinite losses.


@pytest.mark.parametrize("claim", CLAIMS, ids=str)
def test_a_declared_step_meets_its_own_claim_and_not_at_twice_the_distance(claim):
    assert spend([Declared(claim)], claim).fits
    assert spend([Declared(claim, 2)], claim).exceeds
    assert spend([Declared(claim), Declared(claim)], claim).exceeds


def test_group_privacy():
    assert epsilon_at([Declared(PrivacyClaim(0.5), 3)], 0) == 1.5
    assert spend([Declared(PrivacyClaim(rho=0.5), 3)], PrivacyClaim(rho=9)).estimate == 4.5
    assert spend([Declared(PrivacyClaim(mu=0.5), 3)], PrivacyClaim(mu=9)).estimate == 1.5
    pair, delta = [Declared(PrivacyClaim(1, 1e-6), 2)], 1e-6 * (1 + math.e)
    assert spend(pair, PrivacyClaim(2, delta)).fits
    assert spend(pair, PrivacyClaim(100, delta * 0.999)).lower == math.inf
    assert spend([Declared(PrivacyClaim(9, 1e-6), 1000)], PrivacyClaim(1e6, 0.5)).exceeds


def test_a_declared_curve_is_as_revealing_as_the_gaussian_that_it_was_read_from():
    deltas = np.geomspace(0.3, 1e-12, 200)
    curve = PrivacyClaim(curve=tuple((analytic_epsilon(1, delta), delta) for delta in deltas))
    found = epsilon_at([Declared(curve)] * 4, 1e-6)
    assert found == pytest.approx(analytic_epsilon(2, 1e-6), rel=5e-3)


def test_declared_zcdp_lies_between_the_gaussian_and_the_conversion():
    costs = [Declared(PrivacyClaim(rho=0.25))] * 2
    gaussian, classical = analytic_epsilon(1, 1e-5), 0.5 + math.sqrt(2 * math.log(1e5))
    assert spend(costs, PrivacyClaim(classical, 1e-5)).fits
    assert spend(costs, PrivacyClaim(0.99 * gaussian, 1e-5)).exceeds
    undecided = spend(costs, PrivacyClaim(1.02 * gaussian, 1e-5))
    assert not undecided.fits and not undecided.exceeds


def test_an_infinite_loss_is_paid_from_delta():
    leak = choice([1 - 1e-6, 1e-6], [1, 0], times=10)
    assert spend([leak], PrivacyClaim(0, 1e-5)).fits
    for claim in (
        PrivacyClaim(50, 9e-6),
        PrivacyClaim(50),
        PrivacyClaim(rho=9),
        PrivacyClaim(mu=9),
    ):
        assert spend([leak, Gaussian(0.1)], claim).lower == math.inf


@pytest.mark.parametrize("claim", CLAIMS, ids=str)
@pytest.mark.parametrize(
    "cost",
    [
        laplace(math.nan),
        Gaussian(math.inf),
        Gaussian(math.nan),
        DiscreteLaplace(np.ones(1), np.array([math.inf])),
        choice([1, 0], [0, 1]),
        choice([math.nan, 0.5], [0.5, 0.5]),
        Sampled(0.5, (Gaussian(math.nan),)),
        Sampled(0.5, (choice([1, 0], [0, 1]), laplace(1))),
    ],
)
def test_what_gives_the_data_away_or_is_not_a_number_exceeds_every_claim(cost, claim):
    assert spend([cost], claim).exceeds
    assert not Accountant(claim).fits([cost])
    assert 0 < loss([cost], claim) < math.inf
    assert shares([laplace(0.1), cost], claim) == [0, 1]


@pytest.mark.parametrize("claim", [*CLAIMS, PrivacyClaim(0), PrivacyClaim(0, 1e-9)], ids=str)
def test_steps_that_did_not_move_cost_nothing(claim):
    costs = [
        laplace(),
        laplace(0, 0),
        Gaussian(0),
        DiscreteLaplace(np.zeros(1), np.array([math.inf])),
        choice([1, 0], [1, 0]),
        Declared(claim, 0),
        Sampled(0.5, (Gaussian(0),)),
        Sampled(0.5, ()),
        Sampled(0, (Gaussian(1),)),
    ]
    spent = spend(costs, claim)
    assert spent.fits and spent.estimate == 0
    assert fits_quickly(costs, claim) and loss(costs, claim) == 0
    assert shares(costs, claim) == [0] * len(costs)


def test_a_curve_is_reported_where_it_is_most_exceeded_or_nearest():
    def curve(*factors):
        deltas = (1e-2, 1e-5, 1e-8)
        points = zip(factors, deltas, strict=True)
        return PrivacyClaim(curve=tuple((f * analytic_epsilon(1, d), d) for f, d in points))

    costs = sgd(1 - 1e-12, 0.5, 4)
    over, under = spend(costs, curve(0.95, 0.9, 1.1)), spend(costs, curve(1.2, 1.3, 1.1))
    assert over.exceeds and (over.unit, over.delta) == ("epsilon", 1e-5)
    assert under.fits and under.delta == 1e-8


# What the pair search uses.


@pytest.mark.parametrize("seed", range(60))
def test_a_quick_pass_is_never_wrong(seed):
    costs, pair = random_pipeline(seed)
    claims = [(exact_epsilon(pair, d), lambda e, d=d: PrivacyClaim(e, d)) for d in (0, 3e-5, 0.02)]
    claims.append((exact_mu(pair), lambda mu: PrivacyClaim(mu=mu)))
    claims.append((exact_slope(pair, 1.1), lambda rho: PrivacyClaim(rho=rho)))
    for exact, claim in claims:
        assert exact < 1e-9 or not fits_quickly(costs, claim(min(exact * 0.9999, 1e6)))


def test_the_usual_tight_claims_pass_quickly():
    assert fits_quickly([laplace(0.1)] * 10, PrivacyClaim(1))
    assert fits_quickly([laplace(0.1)] * 10, PrivacyClaim(1, 1e-9))
    assert fits_quickly([Gaussian(0.1)] * 100, PrivacyClaim(rho=0.5))
    assert fits_quickly([Gaussian(0.1)] * 100, PrivacyClaim(mu=1))
    assert fits_quickly([Declared(PrivacyClaim(0.1, 1e-7))] * 10, PrivacyClaim(1.0, 1e-6))
    basic = PrivacyClaim(0.5 + analytic_epsilon(0.2, 1e-6), 1e-6)
    assert fits_quickly([laplace(0.5), Gaussian(0.2)], basic)


@pytest.mark.parametrize("claim", CLAIMS, ids=str)
@pytest.mark.parametrize(
    "make",
    [
        lambda x: [laplace(x), Gaussian(0.5)],
        lambda x: [laplace(0.5), Gaussian(x)],
        lambda x: sgd(0.01, x, 3),
        lambda x: [choice([0.5, 0.5], special.softmax([x, 0]))],
    ],
)
def test_the_loss_rises_with_a_shift(make, claim):
    losses = [loss(make(x), claim) for x in (0, 0.01, 0.5, 1, 5, 20)]
    assert (np.diff(losses) > 0).all() and losses[-1] < math.inf


def searched_runs(most):
    rng = np.random.default_rng(0)
    return [[Sampled(0.5, (Gaussian(s),)) for s in rng.uniform(0.1, most, 4)] for _ in range(150)]


def test_an_accountant_agrees_with_fresh_ones_on_both_sides_of_the_claim():
    claim, runs = PrivacyClaim(1.2, 1e-5), searched_runs(0.36)
    fresh = [Accountant(claim).fits(costs) for costs in runs]
    assert list(map(Accountant(claim).fits, runs)) == fresh
    assert 10 < sum(fresh) < 140


def test_an_accountant_seldom_convolves_while_shifts_stay_within_a_sensitivity(monkeypatch):
    claim, runs = PrivacyClaim(1.05, 1e-5), searched_runs(0.25)
    calls, real = [], grid.epsilon_above
    monkeypatch.setattr(grid, "epsilon_above", lambda *given: calls.append(1) or real(*given))
    assert all(Accountant(claim).fits(costs) for costs in runs)
    unaided = len(calls)
    assert all(map(Accountant(claim).fits, runs))
    assert len(calls) - unaided < unaided / 5


def test_clipped_shifts_that_differ_in_their_last_digits_are_seldom_convolved(monkeypatch):
    rng = np.random.default_rng(0)
    accountant = Accountant(PrivacyClaim(1.01 * epsilon_at(sgd(0.05, 1, 200), 1e-5), 1e-5))
    calls, real = [], grid.epsilon_above
    monkeypatch.setattr(grid, "epsilon_above", lambda *given: calls.append(1) or real(*given))
    convolved = 0
    for shifts in 1 - rng.uniform(0, 1e-6, (50, 200)):
        assert accountant.fits([Sampled(0.05, (Gaussian(shift),)) for shift in shifts])
        convolved += bool(calls)
        calls.clear()
    assert 0 < convolved < 10
    assert not accountant.fits(sgd(0.05, 1.02, 200))


def test_an_accountant_does_not_clear_more_steps_or_other_ones():
    accountant = Accountant(PrivacyClaim(1.05, 1e-5))
    assert accountant.fits(sgd(0.5, 0.25, 4))
    assert not accountant.fits(sgd(0.5, 0.25, 5))
    assert not accountant.fits(sgd(0.6, 0.25, 4))
    assert not accountant.fits([*sgd(0.5, 0.25, 4), laplace(0.25)])
    assert accountant.fits(sgd(0.5, 0.2, 5))


def test_shares():
    costs = [laplace(0.1, 0.2), laplace(0.1), Gaussian(0)]
    assert shares(costs, PrivacyClaim(1)) == pytest.approx([0.75, 0.25, 0])
    assert shares([Gaussian(1), Gaussian(2)], PrivacyClaim(1, 1e-5)) == pytest.approx([0.2, 0.8])
    assert shares([Gaussian(1), laplace(3), Gaussian(2)], PrivacyClaim(1)) == [0.5, 0, 0.5]
