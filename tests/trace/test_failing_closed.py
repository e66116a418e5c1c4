"""Whatever gets past the noise, or past the trace, is never a pass."""

import itertools
import math
import os
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import strategies as st

from dpspec.audit import datasets
from dpspec.definitions import InputError
from dpspec.protocol import ProtocolError
from dpspec.trace import assert_traced, poisson_sample, trace
from dpspec.trace._core.following import run
from tests.trace.tracing import source_at, traced

rng = np.random.default_rng()


def bare_count(data):
    total = sum(data) + rng.laplace()
    count = len(data)
    return total / count  # at fault


def branch(data):
    if len(data) > 2:  # at fault
        return len(data) + rng.laplace()
    return 0


def bins_from_data(data):
    counts = np.unique(data, return_counts=True)[1]  # at fault
    return counts + rng.laplace(size=len(counts))


def bound_from_data(data):
    bound = max(data)  # at fault
    return sum(data) + rng.laplace(scale=bound)


def infinite(data):
    return np.log1p(-np.array(data)).sum() + rng.laplace()  # at fault


def no_noise(data):
    return len(data) + rng.laplace(scale=1 // 2)  # at fault


def bare_fraction(data):
    return sum(data) / 2 + rng.geometric(0.1) - rng.geometric(0.1)  # at fault


def one_draw_for_two(data):
    return np.array([len(data), 0]) + rng.laplace(scale=10)  # at fault


def noise_released(data):
    noise = rng.laplace(scale=10)
    return len(data) + noise, abs(noise) > 100  # at fault


def noise_rejected(data):
    while abs(noise := rng.laplace(scale=10)) > 100:
        pass
    return len(data) + noise  # at fault


def fixed_seed(data):
    generator = np.random.default_rng(7)  # at fault
    return len(data) + generator.laplace(scale=10)


def fixed_global_seed(data):
    np.random.seed(7)  # at fault
    return len(data) + np.random.laplace(scale=10)


def fixed_python_seed(data):
    random.seed(7)  # at fault
    return random.gauss(len(data), 10)


def twin_generators(data):
    seed = random.getrandbits(32)
    return [n + np.random.default_rng(seed).laplace(scale=10) for n in (len(data), 0)]  # at fault


def raises(data):
    assert len(data) < 3  # at fault
    return len(data) + rng.laplace()


def rate_from_size(data):
    return sum(poisson_sample(data, 1 / len(data))) + rng.laplace()  # at fault


def rare_coin(data):
    return len(data) * (rng.random() < 1e-6)  # at fault


@pytest.mark.parametrize(
    ("mechanism", "kind"),
    [
        (bare_count, "output-differs"),
        (branch, "step-added"),
        (bins_from_data, "shape-differs"),
        (bound_from_data, "scale-differs"),
        (infinite, "not-a-number"),
        (no_noise, "no-noise"),
        (bare_fraction, "off-grid"),
        (one_draw_for_two, "noise-reused"),
        (noise_released, "noise-reused"),
        (noise_rejected, "noise-reused"),
        (fixed_seed, "noise-repeats"),
        (fixed_global_seed, "noise-repeats"),
        (fixed_python_seed, "noise-repeats"),
        (twin_generators, "noise-repeats"),
        (raises, "output-differs"),
        (rate_from_size, "rate-differs"),
        (rare_coin, "output-differs"),
    ],
)
def test_a_leak_is_uncovered_with_its_line(mechanism, kind):
    report = traced(mechanism, epsilon=20)
    assert (report.verdict, report.epsilon) == ("uncovered", math.inf)
    assert report.findings[0].kind == kind
    assert "# at fault" in source_at(report.findings[0])


def in_a_thread(data):
    with ThreadPoolExecutor(1) as pool:
        return len(data) + pool.submit(rng.laplace).result()


calls = itertools.count()


@pytest.mark.parametrize(
    ("mechanism", "cause"),
    [
        (lambda d: len(d) + int.from_bytes(os.urandom(4)), "cannot be followed"),
        (in_a_thread, "cannot be followed"),
        (lambda d: next(calls), "keeps state"),
        (lambda d: 1 / 0, "Every call raised"),
        (lambda d: len(d) + rng.laplace() if type(rng.laplace()) is float else 0, "exact type"),
    ],
)
def test_what_cannot_be_followed_is_no_pass(mechanism, cause):
    report = traced(mechanism)
    assert report.verdict == "could-not-trace"
    assert cause in report.cause


def test_too_many_draws_are_refused(monkeypatch):
    monkeypatch.setattr(run, "MOST_NUMBERS", 100)
    report = traced(lambda d: len(d) + rng.laplace(size=101))
    assert report.verdict == "could-not-trace" and "limit" in report.cause


def test_no_time_is_no_pass():
    report = traced(lambda d: len(d) + rng.laplace(), max_seconds=1e-6)
    assert report.verdict == "could-not-trace"


def test_the_search_finds_the_worst_pair_and_shrinks_it():
    def release(data):
        return sum(np.clip(data, -3, 5)) + rng.laplace(scale=5)

    records = datasets(st.floats(-10, 10))
    report = trace(release, records, epsilon=1, max_seconds=None, seed=0, confirm=False)
    assert (report.verdict, report.epsilon) == ("overspent", pytest.approx(1.6))
    assert list(map(len, report.pair)) == [1, 1]


def test_the_search_finds_a_branch_on_a_large_count():
    def release(data):
        return sum(data) + rng.laplace(scale=1 if sum(data) > 37 else 2)

    records = datasets(st.booleans(), max_size=60)
    report = trace(release, records, epsilon=1, max_seconds=None, seed=0, confirm=False)
    assert sorted(map(sum, report.pair)) == [37, 38]


def test_the_auditor_confirms_a_gross_fault():
    report = traced(lambda d: len(d) + rng.laplace(scale=0.01), confirm=True)
    assert report.confirmation.verdict == "violation"


def test_a_seed_repeats_a_trace():
    def release(data):
        return sum(data) + rng.laplace(scale=1 + abs(len(data) + rng.laplace()))

    first, again, other = (traced(release, epsilon=2, seed=seed).epsilon for seed in (1, 1, 2))
    assert first == again != other


def test_assert_traced_passes_on_within_claim_alone():
    records = datasets(st.booleans(), max_size=3)
    options = {"epsilon": 1, "max_seconds": None, "confirm": False}
    assert assert_traced(lambda d: sum(d) + rng.laplace(), records, **options).epsilon <= 1
    for mechanism in (sum, lambda d: 2 * sum(d) + rng.laplace(), lambda d: os.urandom(8)):
        with pytest.raises(AssertionError):
            assert_traced(mechanism, records, **options)


@pytest.mark.parametrize(
    "options", [{"epsilon": -1}, {"max_seconds": 0}, {"witnesses": 3}, {"confirm": "no"}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        traced(len, **options)


def test_a_broken_pipe_to_another_program_is_not_an_output():
    def count(data):
        noisy = len(data) + rng.laplace()
        if noisy > 3:
            raise ProtocolError("exited", "The program went away.")
        return noisy

    report = trace(count, datasets(st.booleans(), relation="add-remove"), epsilon=1, seed=0)
    assert (report.verdict, report.cause) == ("could-not-trace", "The program went away.")


def test_a_call_that_exits_is_located():
    def exits(data):
        raise SystemExit

    report = trace(exits, datasets(st.booleans()), epsilon=1)
    assert report.verdict == "could-not-trace"
    assert "tried to exit" in report.cause
    assert f"test_failing_closed.py:{exits.__code__.co_firstlineno + 1}" in report.cause
