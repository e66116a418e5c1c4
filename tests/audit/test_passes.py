"""A pass could have been a failure, and says truly how slight a leak would have shown."""

import operator
import re

import numpy as np
import pytest
from hypothesis import strategies as st

from dpspec.audit import Report, datasets, replay, vectors
from dpspec.definitions import InputError
from tests.audit.noise import COUNTED, ONE_PAIR, UNIT, geometric, noisy, seeded_audit

CLAIMS = [
    {"epsilon": 0},
    {"epsilon": 1},
    {"epsilon": 5},
    {"epsilon": 1, "delta": 0.8},
    {"mu": 1},
    {"mu": 4},
    {"rho": 3},
]


def budget_in(report):
    return int(re.search(r"max_draws=(\d+)", report.cause)[1])


@pytest.mark.parametrize("claim", CLAIMS, ids=str)
@pytest.mark.parametrize("domain", [UNIT, COUNTED, vectors(length=3)], ids=str)
def test_publishing_the_input_never_passes_and_the_budget_named_refutes_it(claim, domain):
    def publish(budget):
        return seeded_audit(lambda data: data, domain, max_draws=budget, **claim)

    needed = budget_in(publish(3))
    for budget in np.geomspace(2, needed, 9).astype(int).tolist():
        assert publish(budget).verdict != "none-found"
    assert publish(needed).verdict == "violation"


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize("stop_early", [False, True])
@pytest.mark.parametrize("epsilon", [1, 6])
def test_the_budget_named_lets_a_true_claim_pass(epsilon, stop_early, batched):
    rng = np.random.default_rng(0)

    def run(budget):
        return seeded_audit(
            lambda data, n=None: len(data) + geometric(rng, epsilon, n),
            COUNTED,
            epsilon=epsilon,
            max_draws=budget,
            stop_early=stop_early,
            batched=batched,
        )

    short = run(20)
    assert (short.verdict, short.reach) == ("could-not-test", None)
    assert run(budget_in(short)).verdict == "none-found"


def test_a_claim_too_weak_to_test_still_gets_its_bound():
    report = seeded_audit(noisy(len, 2), ONE_PAIR, epsilon=50, batched=True, stop_early=False)
    assert (report.verdict, report.witness) == ("could-not-test", None)
    assert "No budget" in report.cause
    assert 1.7 < report.epsilon_lower == report.closest.epsilon_lower < 2


def test_a_replay_that_could_not_have_failed_is_no_pass():
    found = seeded_audit(len, ONE_PAIR)
    assert replay(len, found, max_draws=10).verdict == "could-not-test"
    assert replay(len, found, epsilon=6).verdict == "violation"


@pytest.mark.parametrize("budget", [100, 3000])
@pytest.mark.parametrize("output", [0, 0.5, None, [1, 2], {"a"}, np.inf])
def test_no_test_is_spent_on_an_event_that_is_always_true(output, budget):
    closest = seeded_audit(lambda data: output, ONE_PAIR, max_draws=budget).closest
    assert (closest.first_hits, closest.second_hits) == (0, 0)


def test_a_hopeless_claim_is_tested_where_the_outputs_differ():
    closest = seeded_audit(lambda data: data, UNIT, epsilon=10, max_draws=300).closest
    assert (closest.first_hits, closest.second_hits) == (closest.draws, 0)


@pytest.mark.parametrize("max_size", [2, 5, 20, 300])
def test_code_that_gets_no_further_than_its_guard_clause_is_no_pass(max_size):
    def mean(data):
        return None if len(data) < 2 else data.mean()

    report = seeded_audit(mean, datasets(st.floats(0, 1), max_size=max_size), max_draws=3000)
    assert report.verdict == "could-not-test"
    assert "hardly ever returned" in report.cause
    assert "AttributeError" in report.cause


def test_code_that_nearly_always_raises_is_no_pass():
    rng = np.random.default_rng(0)
    report = seeded_audit(lambda data: 1 / int(rng.random() < 0.01), ONE_PAIR, max_draws=3000)
    assert "hardly ever returned" in report.cause


def shown(make, **claim):
    reports = [
        seeded_audit(make(np.random.default_rng(seed)), ONE_PAIR, batched=True, seed=seed, **claim)
        for seed in range(10)
    ]
    return sum(report.verdict == "violation" for report in reports)


@pytest.mark.parametrize(
    "claim", [{"epsilon": 1}, {"epsilon": 2, "delta": 0.03}, {"mu": 1}], ids=str
)
def test_a_rare_outcome_at_the_stated_reach_shows(claim):
    def leaking(chance):
        def make(rng):
            def mechanism(data, n):
                leaks = rng.random(n) < chance * (len(data) - 1)
                return np.where(leaks, 1000, rng.normal(len(data), 4, n))

            return mechanism

        return make

    passed = seeded_audit(leaking(0)(np.random.default_rng(0)), ONE_PAIR, batched=True, **claim)
    assert f"probability {passed.reach:.2g} on one input" in passed.detectable
    assert shown(leaking(passed.reach), **claim) >= 8
    assert shown(leaking(passed.reach / 30), **claim) <= 2


def test_a_common_leak_at_the_stated_reach_shows():
    def gaussian(mu):
        return lambda rng: lambda data, n: rng.normal(len(data), 1 / mu, n)

    def laplace(epsilon):
        return lambda rng: lambda data, n: rng.laplace(len(data), 1 / epsilon, n)

    for name, noise in [("mu", gaussian), ("epsilon", laplace)]:
        passed = seeded_audit(
            noise(1)(np.random.default_rng(0)), ONE_PAIR, batched=True, **{name: 1}
        )
        stated = float(re.search(rf"{name} of ([\d.]+\d)", passed.detectable)[1])
        assert 1 < stated < 1.6
        assert shown(noise(stated), **{name: 1}) >= 8


@pytest.mark.parametrize("width", [50, 5000])
def test_one_exact_part_among_noise_never_passes_and_the_budget_named_refutes_it(width):
    rng = np.random.default_rng(0)

    def run(budget, seed=0):
        return seeded_audit(
            lambda data: np.insert(rng.random(width), width // 2, len(data)),
            COUNTED,
            max_draws=budget,
            seed=seed,
        )

    needed = budget_in(run(3))
    assert "none-found" not in [run(budget).verdict for budget in range(60, needed, 20)]
    assert {run(needed, seed).verdict for seed in range(4)} == {"violation"}


def test_a_replay_without_the_audits_extractor_is_refused():
    def mechanism(data):
        return {"count": len(data)}

    extract = operator.itemgetter("count")
    stored = Report.from_json(seeded_audit(mechanism, ONE_PAIR, extract=extract).to_json())
    assert replay(mechanism, stored, extract=extract).verdict == "violation"
    with pytest.raises(InputError, match="same `extract`"):
        replay(mechanism, stored)


@pytest.mark.parametrize("float_bits", [False, True])
def test_a_pass_says_if_it_left_out_the_low_bits(float_bits):
    report = seeded_audit(lambda _: 0, ONE_PAIR, float_bits=float_bits, max_draws=2000)
    assert (report.verdict, "float_bits is off" in str(report)) == ("none-found", not float_bits)
