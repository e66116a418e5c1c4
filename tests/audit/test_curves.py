"""Claims as curves: only what was claimed is stored, and audits test it."""

import json
import math
import pickle
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from benchmarks.curves.training import Training
from dpspec._claim.claim import PrivacyClaim
from dpspec._tasks.reader import read_audits
from dpspec.audit import Report, assert_private, audit, pairs, replay
from dpspec.audit._search.events.power import binding_pair
from dpspec.definitions import InputError
from dpspec.trace import trace

from .noise import COUNTED, ONE_PAIR, UNIT

QUICK = {"seed": 0, "max_seconds": None, "max_draws": 30_000, "float_bits": False, "batched": True}
POINTS = ((0.5, 0.1), (1.0, 0.01), (2.0, 0.0))


def claim_of(curve=None, *, renyi=None, epsilon=None, delta=0):
    return PrivacyClaim.parse(epsilon, delta, None, None, curve, renyi)


def gaussian(mu):
    return lambda e: norm.cdf(mu / 2 - e / mu) - math.exp(e) * norm.cdf(-mu / 2 - e / mu)


def count(mu, seed=0):
    rng = np.random.default_rng(seed)
    return lambda data, n: len(data) + rng.normal(0, 1 / mu, n)


@pytest.mark.parametrize(
    "given",
    [
        [(2, 0), ("1/2", "0.1"), (1, 0.01), (1, 0.5), (0, 1), (math.inf, 0)],
        dict(POINTS),
        np.array(POINTS),
        pd.DataFrame(POINTS),
        pd.DataFrame(POINTS, columns=["epsilon", "delta"]),
        pd.DataFrame(POINTS, columns=["eps", "Delta"]).iloc[:, ::-1],
        pd.Series(dict(POINTS)),
    ],
)
def test_points_are_put_in_order(given):
    assert claim_of(given) == claim_of(epsilon=given) == PrivacyClaim(curve=POINTS)
    assert hash(pickle.loads(pickle.dumps(claim_of(given)))) == hash(PrivacyClaim(curve=POINTS))


@pytest.mark.parametrize("mu", [0.001, 0.3, 1, 6])
def test_a_function_is_sampled_closely_and_never_below_itself(mu):
    claim, q = claim_of(gaussian(mu)), np.geomspace(1e-9, 0.3 if mu < 6 else 1e-3, 50)
    assert claim == claim_of(delta=gaussian(mu)) == claim_of(epsilon=gaussian(mu))
    assert all(delta >= gaussian(mu)(epsilon) for epsilon, delta in claim.curve)
    assert np.all(claim.ceiling(q) <= norm.cdf(norm.ppf(q) + mu) * 1.02)


def test_a_step_is_found_and_failures_claim_nothing():
    [(epsilon, delta)] = claim_of(lambda e: 1e-5 if e >= 1.3 else 1).curve
    assert 1.3 <= epsilon < 1.30001 and delta == pytest.approx(1e-5)
    partial = claim_of(lambda e: math.exp(-(math.sqrt(e - 1) ** 2)) if e < 5 else math.nan)
    assert partial.curve[0][0] >= 1 and partial.curve[-1][0] < 5


def test_a_function_of_delta_is_known_by_its_parameter():
    claim = claim_of(epsilon=lambda delta: math.sqrt(2 * math.log(1.25 / delta)))
    assert dict(map(reversed, claim.curve))[1e-5] == pytest.approx(4.8448, abs=1e-4)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"curve": []}, "no point"),
        ({"curve": lambda e: 1}, "no point"),
        ({"curve": 1.0}, "no list of points"),
        ({"curve": (1, 1e-5)}, "no pair"),
        ({"curve": [(1e-5, 3)]}, "in this order"),
        ({"curve": [(1, math.nan)]}, "not finite"),
        ({"curve": ((e, 0) for e in iter(int, 1))}, "more than 2,000"),
        ({"curve": lambda e: e / 300}, "never rises"),
        ({"curve": lambda x: max(-math.log(x), 0)}, "call its parameter `delta`"),
        ({"curve": lambda: 0}, "failed for every epsilon"),
        ({"curve": POINTS, "epsilon": 1}, "has epsilon and curve"),
        ({"curve": POINTS, "delta": 0.1}, "does not go with curve"),
        ({"curve": POINTS, "renyi": {2: 1}}, "curve and renyi"),
        ({"renyi": {1: 0.5}}, "order above 1"),
        ({"renyi": {2: math.inf}}, "no point"),
        ({"curve": SimpleNamespace(history=[], get_epsilon=abs)}, "counted no step"),
    ],
)
def test_a_bad_curve_is_refused(arguments, words):
    with pytest.raises(InputError, match=words):
        claim_of(**arguments)


@pytest.mark.parametrize(
    "renyi",
    [{2: 1e-5}, {2: 0.01}, {1.1: 0.1}, {32: 0.5}, {2: 3}, {a: a / 20 for a in range(2, 30)}],
)
def test_renyi_orders_allow_all_that_two_outcomes_can_do_and_little_more(renyi):
    q = np.geomspace(1e-6, 0.9, 40)
    a, d = np.array(list(renyi.items())).T[:, :, None]
    low, high = q, np.ones_like(q) - 1e-15
    for _ in range(50):
        p = (low + high) / 2
        terms = a * np.log(p) + (1 - a) * np.log(q), a * np.log1p(-p) + (1 - a) * np.log1p(-q)
        allowed = np.all(np.logaddexp(*terms) <= (a - 1) * d, axis=0)
        low, high = np.where(allowed, p, low), np.where(allowed, high, p)
    ceiling = claim_of(renyi=renyi).ceiling(q)
    assert np.all(low <= ceiling) and np.all(ceiling <= 1.04 * low)


def test_the_infinite_order_is_pure_privacy():
    ceiling = claim_of(renyi={math.inf: 1}).ceiling(np.array([0.01]))[0]
    assert math.e / 100 <= ceiling <= 1.001 * math.e / 100


def test_the_search_finds_the_binding_point_of_any_list():
    rng, q = np.random.default_rng(0), np.geomspace(1e-6, 1, 60)
    for _ in range(30):
        claim = claim_of(zip(rng.exponential(2, 8), rng.random(8) ** 4, strict=True))
        epsilons, deltas = binding_pair(q, claim)
        assert np.minimum(np.exp(epsilons) * q + deltas, 1) == pytest.approx(claim.ceiling(q))


@pytest.mark.parametrize(
    "claim", [{"curve": gaussian(1)}, {"renyi": {a: a / 2 for a in (1.5, 2, 3, 4, 8)}}]
)
def test_too_little_noise_is_refuted_stored_and_replayed(claim):
    passed = audit(count(1), COUNTED, **claim, **QUICK)
    assert passed.verdict == "none-found" and "where the claim allows" in passed.detectable
    report = audit(count(2), COUNTED, **claim, **QUICK)
    witness = report.witness
    assert (witness.epsilon, witness.delta) in zip(*report.claim.implied_pairs(), strict=True)
    assert f"at delta = {witness.delta:.3g}" in str(report)
    stored = Report.from_json(json.loads(json.dumps(report.to_json(), allow_nan=False)))
    assert stored == report
    assert replay(count(2, seed=1), stored, max_draws=30_000).verdict == "violation"
    weaker = replay(count(2, seed=1), stored, curve=gaussian(2), max_draws=30_000)
    assert weaker.verdict == "none-found"
    again = audit(count(2, seed=2), COUNTED, witnesses=[stored.witness], **claim, **QUICK)
    assert again.verdict == "violation" and again.pairs <= 1


def test_a_curve_refutes_what_its_quoted_point_cannot():
    assert audit(count(1.4), ONE_PAIR, epsilon=4.38, delta=1e-5, **QUICK).verdict == "none-found"
    assert audit(count(1.4), ONE_PAIR, curve=gaussian(1), **QUICK).verdict == "violation"


def test_a_curve_too_weak_to_fail_does_not_pass():
    assert (
        audit(count(1), ONE_PAIR, curve=[(30, 0.1), (40, 0)], **QUICK).verdict == "could-not-test"
    )


def test_the_snippet_of_a_failure_repeats_it():
    with pytest.raises(AssertionError) as failure:
        assert_private(count(3), ONE_PAIR, curve=gaussian(1), **QUICK)
    snippet = str(failure.value).partition("To repeat it:")[2]
    assert len(snippet) < 500
    with pytest.raises(AssertionError, match="violation"):
        exec(snippet, {"mechanism": count(3)})


def test_other_claims_are_stored_as_before_and_stored_curves_open():
    stored = audit(count(1), ONE_PAIR, mu=1, **QUICK).to_json()
    assert stored["claim"] == {"epsilon": None, "delta": 0, "rho": None, "mu": 1}
    sample = json.loads((Path(__file__).parents[1] / "formats/report-curve-1.json").read_text())
    assert Report.from_json(sample).claim.curve == POINTS
    assert Report.from_json(sample).to_json() == sample


def test_an_audit_file_states_curves(tmp_path):
    (tmp_path / "m.py").write_text("")
    entry = '[[audit]]\nmechanism = "m.py:f"\nrecords = "boolean"\nname = "{0}"\n{0} = {1}\n'
    text = entry.format("curve", '[[2, 0], ["1/2", 0.1], [1, 1e-2]]')
    (tmp_path / "a.toml").write_text(text + entry.format("renyi", "[[2, 0.5]]"))
    first, second = read_audits(tmp_path / "a.toml")
    assert (first.claim.curve, second.claim.renyi) == (POINTS, ((2, 0.5),))
    assert first.run({"mechanism": sum}, lambda _: None).verdict == "violation"


def test_an_accountant_for_another_relation_is_refused():
    relation = SimpleNamespace(name="ADD_OR_REMOVE_ONE")
    accountant = SimpleNamespace(get_delta=gaussian(1), neighboring_relation=relation)
    few = QUICK | {"max_draws": 500}
    assert audit(count(1), COUNTED, curve=accountant, **few).relation == "add-remove"
    refuted = audit(sum, UNIT, epsilon=1, max_draws=5000, max_seconds=None)
    for check, inputs in ((audit, UNIT), (trace, UNIT), (replay, refuted)):
        with pytest.raises(InputError, match="relation='add-remove'"):
            check(sum, inputs, curve=accountant)


def test_a_trainer_that_adds_to_its_accountant_is_held_to_its_own_answer():
    class Trainer:
        accountant = SimpleNamespace(get_delta=gaussian(0.1))

        def get_epsilon(self, target):
            return 3.0

    for given in (Trainer(), Trainer().get_epsilon):
        assert [epsilon for epsilon, _ in claim_of(given).curve] == [pytest.approx(3)]


def test_steps_that_each_leak_a_little_are_weighed_together():
    """Every step is wider on one input, with the same mean, variance and range."""
    rng = np.random.default_rng(0)

    def steps(data, n):
        gap = 0.93 if data else 0.85
        signs, noise = rng.choice([-gap, gap], (n, 100)), rng.normal(size=(n, 100))
        return np.clip(signs + noise * math.sqrt(1 - gap**2), -1.5, 1.5)

    report = audit(steps, pairs([([], [1])]), mu=2, **QUICK)
    assert report.verdict == "violation" and "learnt score of 100" in str(report)


def opacus_accountant(kind, noise, rate, steps):
    accountant = pytest.importorskip("opacus.accountants").create_accountant(kind)
    for _ in range(steps):
        accountant.step(noise_multiplier=noise, sample_rate=rate)
    return accountant


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["prv", "rdp", "gdp"])
def test_an_opacus_curve_is_what_the_accountant_says(kind):
    accountant = opacus_accountant(kind, 1.5, 0.1, 30)
    claim = claim_of(accountant)
    assert claim == claim_of(SimpleNamespace(accountant=accountant))
    engine = pytest.importorskip("opacus").PrivacyEngine(accountant=kind)
    engine.accountant = accountant
    assert claim == claim_of(accountant.get_epsilon) == claim_of(engine)
    assert claim == claim_of(engine.get_epsilon)
    points = [(e, d) for e, d in zip(*claim.implied_pairs(), strict=True) if 1e-7 < d < 1e-2]
    for epsilon, delta in points[::8]:
        # Rényi orders are converted more tightly than Opacus does.
        least = -0.02 if kind == "rdp" else 0
        assert least <= epsilon - accountant.get_epsilon(delta) <= 0.01
    assert len(points) > 16


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["prv", "rdp"])
def test_an_accountant_that_answers_in_its_own_way_is_asked(kind):
    class Halved(type(opacus_accountant(kind, 1, 1, 0))):
        def get_epsilon(self, delta):
            return -math.log(delta) / 2

    accountant = Halved()
    accountant.step(noise_multiplier=1, sample_rate=1)
    assert all(e == pytest.approx(-math.log(d) / 2) for e, d in claim_of(accountant).curve)
    with pytest.raises(InputError):
        claim_of(opacus_accountant(kind, 0, 0.1, 5))


def dp_accountant(library, kind):
    if kind == "rdp":
        return library.rdp.RdpAccountant()
    return library.pld.PLDAccountant(value_discretization_interval=0.005)


@pytest.mark.parametrize("kind", ["pld", "rdp"])
def test_a_dp_accounting_curve_is_what_the_accountant_says(kind):
    library = pytest.importorskip("dp_accounting")
    accountant = dp_accountant(library, kind)
    with pytest.raises(InputError, match="counted no step"):
        claim_of(accountant)
    accountant.compose(library.PoissonSampledDpEvent(0.5, library.GaussianDpEvent(0.5)), 100)
    assert all(delta >= accountant.get_delta(e) for e, delta in claim_of(accountant).curve[::20])


@pytest.mark.parametrize("kind", ["pld", "rdp"])
def test_dp_sgd_is_refuted_if_dp_accounting_is_told_of_too_few_steps(kind):
    library = pytest.importorskip("dp_accounting")
    training = Training("sum", noise=2, rate=0.5, steps=12)
    step = library.PoissonSampledDpEvent(0.5, library.GaussianDpEvent(2))
    for counted, verdict in ((3, "violation"), (12, "none-found")):
        accountant = dp_accountant(library, kind).compose(step, counted)
        options = QUICK | {"max_draws": 100_000}
        report = audit(training.mechanism(0), training.domain(), curve=accountant, **options)
        assert report.verdict == verdict


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("released", ["sum", "steps", "weights"])
def test_dp_sgd_is_refuted_if_its_accountant_misses_half_the_steps(released):
    training = Training(released, noise=2, rate=0.5, steps=10)
    for counted, verdict in ((5, "violation"), (10, "none-found")):
        accountant = opacus_accountant("prv", 2, 0.5, counted)
        options = QUICK | {"max_draws": 100_000}
        report = audit(training.mechanism(0), training.domain(), curve=accountant, **options)
        assert report.verdict == verdict
