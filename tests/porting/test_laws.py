"""The law test passes right samplers, fails wrong ones, and keeps its stated rates."""

import itertools
import json
import math
import sys
from fractions import Fraction
from pathlib import Path

import jsonschema
import numpy as np
import pytest

from benchmarks.protocol.biased import BIASED, NumpyPort, gaussian, laplace
from benchmarks.protocol.planted import LocalPort
from dpspec import _reports
from dpspec.conformance._laws.samplers import LAWS, settings
from dpspec.conformance._laws.testing import FEWEST_DRAWS, check_law
from dpspec.conformance._operations import LAW_OPERATIONS
from dpspec.conformance._operations.sampling import SAMPLERS
from dpspec.conformance._port import Port
from dpspec.mechanisms import Coins, DiscreteGaussian, DiscreteLaplace, PermuteAndFlip
from dpspec.protocol import RefusalError
from tests.porting.ports import Proxy, outcome_of, program, run

LAPLACE, GAUSSIAN = "sample_discrete_laplace", "sample_discrete_gaussian"
COIN = "sample_bernoulli"


def check(port, op, draws=100_000, **options):
    return check_law(Port(port), LAW_OPERATIONS[op], draws, 0, **options)


def coin(rng, p, draws):
    return rng.random(draws) < float(p)


@pytest.mark.parametrize("op", LAW_OPERATIONS)
def test_the_references_samplers_pass(op):
    seeded = SAMPLERS[op.removeprefix("sample_")].on_own_coins(Coins(seed=0))
    found = check(LocalPort({op: seeded}), op, draws=3000)
    assert (found.status, found.passed) == ("passed", len(settings(op, 0)))


@pytest.mark.parametrize(("op", "sampler"), [(LAPLACE, laplace), (GAUSSIAN, gaussian)])
def test_a_sampler_of_another_design_passes(op, sampler):
    found = check(NumpyPort(op, sampler), op)
    assert found.status == "passed" and found.law.reach < 0.02


@pytest.mark.parametrize("name", BIASED)
def test_a_biased_sampler_fails(name):
    op, sampler = BIASED[name]
    assert check(NumpyPort(op, sampler), op).failure.kind == "wrong-law"


@pytest.mark.parametrize(
    ("op", "arguments", "mechanism", "given"),
    [
        (LAPLACE, [Fraction(3, 2)], DiscreteLaplace("3/2"), 0),
        ("sample_gaussian_mechanism", [5, Fraction(1, 8), 3], DiscreteGaussian(36), 5),
        ("sample_permute_and_flip", [[3, 0, 3, 2], 1, 1], PermuteAndFlip(2), [3, 0, 3, 2]),
    ],
)
def test_a_law_is_the_mechanisms_own(op, arguments, mechanism, given):
    law = LAWS[op](*arguments)
    middle = len(law.outcomes) // 2
    for i in range(middle - 2, middle + 2):
        exact = float(mechanism.probability_bounds(given, int(law.outcomes[i]))[0])
        assert (law.low[i], law.high[i]) == pytest.approx((exact, exact), rel=1e-12)


@pytest.mark.parametrize(
    ("op", "size", "log_weight"),
    [(LAPLACE, 3000, lambda z: -abs(z) / 3000), (GAUSSIAN, 10**7, lambda z: -(z**2) / 2e7)],
)
def test_the_bounds_for_wide_noise_hold_the_sums_of_its_masses(op, size, log_weight):
    z = np.arange(-300_000, 300_001)
    masses = np.exp(log_weight(z)) / np.exp(log_weight(z)).sum()
    law = LAWS[op](size)
    for viewed, values in ((law, z), (law.absolute(), abs(z))):
        groupings = [(viewed.cells(), np.searchsorted(viewed.edges, values, "right"))]
        for (low, high), groups in [*groupings, (viewed.remainders(7), values % 7)]:
            sums = np.bincount(groups, masses)
            assert (low <= sums * (1 + 1e-9)).all() and (sums <= high * (1 + 1e-9)).all()
            assert (high - low).max() < 0.002


def test_false_alarms_are_no_more_frequent_than_stated():
    port = NumpyPort(COIN, coin)
    alarms = [check(port, COIN, 1000, false_alarm=0.5).failed > 0 for _ in range(100)]
    assert sum(alarms) <= 50


def test_an_error_of_the_stated_reach_fails_and_a_far_smaller_one_does_not():
    reach = check(NumpyPort(COIN, coin), COIN, 2000).law.reach

    def failures(error):
        port = NumpyPort(COIN, lambda rng, p, n: coin(rng, p + error * (p == Fraction(1, 3)), n))
        return sum(check(port, COIN, 2000).failed for _ in range(20))

    assert (failures(reach), failures(reach / 5)) == (20, 0)


def test_one_impossible_output_fails():
    calls = itertools.count()

    def once(rng, p, draws):
        return coin(rng, p, draws) | (np.arange(draws) + next(calls) == 0)

    failure = check(NumpyPort(COIN, once), COIN, 1000).failure
    assert "probability 0" in failure.expected and failure.got.startswith("1 times")


def refuse(args):
    raise RefusalError("no")


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        (refuse, "refused"),
        (lambda args: [0], "wrong-answer"),
        (lambda args: {"outputs": []}, "wrong-answer"),
        (lambda args: ["1/2"] * args["draws"], "wrong-answer"),
        (lambda args: [math.pi] * args["draws"], "wrong-answer"),
        (lambda args: ["9" * 400] * args["draws"], "wrong-law"),
    ],
)
def test_a_reply_that_is_no_list_of_outputs_fails(answer, kind):
    port = Proxy(lambda op, args, _: [LAPLACE] if op == "operations" else answer(args))
    found = outcome_of(run(port, draws=1000), LAPLACE)
    assert (found.status, found.passed, found.failure.kind) == ("failed", 0, kind)


def test_a_law_is_tested_only_if_declared_or_named():
    options = {"cases": {}, "require_all": True, "version": 2, "draws": 1000}
    assert not any(op.law for op in run(LocalPort(), **options).operations)
    assert run(NumpyPort(COIN, coin), draws=1000).verdict == "passed"
    assert run(NumpyPort(COIN, coin), only=[LAPLACE], draws=1000).verdict == "failed"


def test_the_reports_state_the_rate_and_the_reach(cli, tmp_path):
    report, page = tmp_path / "report.json", tmp_path / "page.html"
    options = ["--op", COIN, "--draws", 1000, "--timeout", 300, "--report", report, "--html", page]
    done = cli("conform", *options, "--", *program("reply(result=[True] * args.get('draws', 0))"))
    assert done.status == 1 and "do not follow" in done.out and "1e-09" in done.out
    schema = Path(_reports.__file__).parent / "schemas" / "conform-1.schema.json"
    document = json.loads(report.read_text())
    jsonschema.validate(document, json.loads(schema.read_text()))
    assert f"off by {document['operations'][0]['law']['reach']}" in page.read_text(encoding="utf-8")
    assert cli("conform", "--draws", 10, "--", sys.executable).status == 2


def seeded_anew(*seeds):
    """Return a sampler whose requests start from these seeds, in turn."""
    turns = itertools.cycle(seeds)
    return lambda _, *given: laplace(np.random.default_rng(next(turns)), *given)


def with_a_buffer_used_again(rng, scale, draws):
    return np.resize(laplace(rng, scale, draws * 9 // 10), draws)


@pytest.mark.parametrize(
    ("sampler", "draws"),
    [
        *((seeded_anew(1), draws) for draws in (1000, 10_000, 10_001, 15_000, 20_000)),
        (seeded_anew(1, 2, 3), 40_000),
        (with_a_buffer_used_again, 1000),
    ],
)
def test_a_port_that_repeats_its_outputs_is_told_so(sampler, draws):
    found = check(NumpyPort(LAPLACE, sampler), LAPLACE, draws)
    assert "same outputs twice" in found.failure.message


@pytest.mark.parametrize("op", LAW_OPERATIONS)
def test_a_seed_for_each_request_fails_every_sampler_at_the_fewest_draws(op):
    def answer(_, args, forward):
        return SAMPLERS[op.removeprefix("sample_")].on_own_coins(Coins(seed=0)).answer(args)

    port = Proxy(lambda name, *rest: [op] if name == "operations" else answer(name, *rest))
    assert "same outputs twice" in check(port, op, FEWEST_DRAWS).failure.message


def test_a_constant_is_told_of_its_law_and_not_of_its_seed():
    found = check(NumpyPort(LAPLACE, lambda rng, scale, n: np.zeros(n, int)), LAPLACE, 1000)
    assert found.passed == 0 and "do not follow" in found.failure.message


@pytest.mark.parametrize("first", [0, 1])
def test_outputs_that_are_used_twice_fail_wherever_the_pairs_start(first):
    def twice(rng, scale, draws):
        return np.repeat(laplace(rng, scale, draws), 2)[first : first + draws]

    assert "in a row" in check(NumpyPort(LAPLACE, twice), LAPLACE, 10_000).failure.expected
