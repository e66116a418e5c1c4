"""There is no pass until each of its conditions has been shown."""

import itertools
import random
import re
import sys
import time
import types

import numpy as np
import pytest
from hypothesis import strategies as st

from benchmarks.mutants.mutant import ROOT
from benchmarks.mutants.tracer import TRACER_MUTANTS
from dpspec.audit import datasets
from dpspec.trace._core.calls import Caller
from dpspec.trace._core.following import arithmetic, sampler
from dpspec.trace._core.judge import Judge
from tests.trace.tracing import searched, traced

rng = np.random.default_rng()
VALUES = datasets(st.floats(0, 1), relation="add-remove", max_size=6)


def count(data):
    return len(data) + rng.laplace()


def test_a_slow_machine_tries_the_same_pairs_as_a_fast_one(monkeypatch):
    tried, examine = [], Judge.examine
    monkeypatch.setattr(
        Judge, "examine", lambda *given: tried.append((given[1], repr(given[2]))) or examine(*given)
    )
    domain = datasets(st.floats(0, 1), relation="add-remove")
    fast = searched(count, domain, max_seconds=1e6)
    on_the_fast, tried[:] = tried[:], []
    ticks = itertools.count()
    monkeypatch.setattr(time, "perf_counter", lambda: next(ticks) * 4.0)
    slow = searched(count, datasets(st.floats(0, 1), relation="add-remove"), max_seconds=1e6)
    assert fast.verdict == slow.verdict == "within-claim"
    assert tried == on_the_fast and slow.seconds > 1000


@pytest.mark.parametrize("share", [0.1, 0.5, 0.99])
def test_a_plan_that_is_cut_short_is_no_pass(monkeypatch, share):
    calls, call = [0], Caller.call

    def counted(*given):
        calls[0] += 1
        return call(*given)

    monkeypatch.setattr(Caller, "call", counted)
    monkeypatch.setattr(time, "perf_counter", lambda: float(calls[0]))
    whole = searched(count, VALUES, max_seconds=1e6)
    report = searched(count, VALUES, max_seconds=share * whole.seconds)
    assert (whole.verdict, report.verdict) == ("within-claim", "could-not-trace")
    needed = re.search(r"Time ran out.* about ([\d,]+) s", report.cause)[1].replace(",", "")
    assert whole.seconds <= int(needed) <= 5 * whole.seconds


def mostly_raising(data):
    noisy = count(data)
    return {}["no such column"] if noisy > -2 else noisy


def test_an_error_that_is_raised_on_a_noisy_test_is_an_answer():
    def release(data):
        if (noisy := count(data)) < 25:
            raise ValueError("too few rows")
        return noisy

    assert traced(release).verdict == "within-claim"


@pytest.mark.parametrize(
    ("mechanism", "cause"),
    [
        (lambda data: "report.csv", "No noisy value depended"),
        (lambda data: count([]), "No noisy value depended"),
        (lambda data: [count(data), None][1], "never depended"),
        (lambda data: (count(data), rng.random())[1], "never depended"),
        (mostly_raising, "both calls raised"),
    ],
)
def test_code_that_was_not_seen_to_release_anything_is_no_pass(mechanism, cause):
    report = traced(mechanism)
    assert report.verdict == "could-not-trace" and cause in report.cause


def switching(data):
    size = len(data) + rng.normal(0, 10)
    if size > 30:
        return size, sum(data) + rng.laplace(scale=1.477)
    return size, sum(data) + rng.normal(0, 4.021)


def test_paths_that_each_meet_a_claim_may_fail_it_together():
    """Each path is (1, 1e-5)-DP, but the whole has δ = 1.9e-5 at ε = 1."""
    report = traced(switching, ([], [1.0]), epsilon=1, delta=1e-5)
    assert report.verdict == "could-not-trace" and "Each branch" in report.cause
    assert traced(switching, ([], [1.0]), epsilon=1.2, delta=1e-5).verdict == "within-claim"


@pytest.mark.parametrize("sampler", ["laplace", "normal"])
def test_a_budget_may_be_split_by_a_noisy_value(sampler):
    def release(data):
        draw = getattr(rng, sampler)
        share = 0.9 if len(data) + draw(0, 100) > 2 else 0.1
        parts = [share, 1 - share] if sampler == "laplace" else np.sqrt([share, 1 - share]) / 3.74
        return [len(data) + draw(0, 1 / part) for part in parts]

    assert traced(release, epsilon=1.011, delta=1e-5).verdict == "within-claim"


def test_an_excess_that_may_come_of_a_bad_matching_is_no_pass():
    def release(data):
        # The sort hides which of the shuffled places is the added record's.
        return sum(sorted(data, reverse=True)[at] for at in rng.permutation(len(data))[:2])

    others = [0.0, 0.5, 0.0, 0.25]
    report = traced(lambda d: release(d) + rng.laplace(), (others, [*others, 1.0]), epsilon=0.4)
    assert report.verdict == "could-not-trace" and "could not be matched" in report.cause


def test_a_rare_swap_in_a_sample_is_not_explained_away():
    def release(data):
        return np.array(data)[rng.choice(len(data), 5, replace=False)].sum() + rng.laplace(scale=1)

    others = [-1.0] * 5000
    assert traced(release, (others, [*others, 1.0]), epsilon=1.5).epsilon > 1.99


@pytest.mark.parametrize("added", [[0], [2], [1, 4, 7]])
def test_a_shuffle_of_some_rows_is_matched_row_by_row(added):
    def release(rows):
        kept = [row for row in rows if row[1] > 0]
        firsts = {kept[at][0]: kept[at][1] for at in rng.permutation(len(kept))}
        return sum(firsts.values()) + rng.laplace()

    shared = [("a", 0.1), ("a", 0.0), ("a", 1.0), ("b", 0.0), ("b", 0.2), ("b", 0.9)]
    longer = list(shared)
    for at in added:
        longer.insert(at, ("new", 1.0))
    report = traced(release, (shared, longer))
    assert (report.verdict, report.epsilon) == ("within-claim", pytest.approx(1))


def swallowing(data):
    try:
        return len(data) + rng.laplace(), rng.choice(3)
    except Exception:
        return count(data)


@pytest.mark.parametrize(
    ("owner", "name"), [(arithmetic, "_add"), (sampler.Sampler, "forced_index")]
)
def test_an_error_of_ours_is_not_the_mechanisms(monkeypatch, owner, name):
    real = getattr(owner, name)

    def broken(*given):
        raise KeyError("planted")

    monkeypatch.setattr(owner, name, broken)
    report = traced(swallowing)
    assert report.verdict == "could-not-trace" and "planted" in report.cause
    monkeypatch.setattr(owner, name, real)
    assert traced(swallowing).verdict == "within-claim"


def test_a_samplers_own_error_is_the_mechanisms():
    report = traced(lambda data: len(data) + rng.laplace(scale=2.5 - len(data)))
    assert report.verdict == "uncovered" and "ValueError" in report.findings[0].message


class Homemade(random.Random):
    def random(self):
        return super().random() / 2


def half_weights(data):
    weights = np.array([0.5, 0.5] if len(data) > 2 else [1 / 64, 63 / 64], np.float16)
    return rng.choice(2, p=weights), len(data) + rng.laplace(scale=9)


@pytest.mark.parametrize(
    ("mechanism", "verdict"),
    [
        (
            lambda d: np.add([len(d)], rng.laplace(size=1), dtype=int, casting="unsafe"),
            "could-not-trace",
        ),
        (lambda d: np.array([0.1 * len(d)]) + rng.standard_normal(1, np.float32), "uncovered"),
        (lambda d: np.float16([len(d)]) + rng.normal(0, 9, 1).astype("f2"), "could-not-trace"),
        (lambda d: np.ma.masked_greater([len(d)], 2) + rng.normal(0, 9, 1), "uncovered"),
        (lambda d: len(d) + Homemade().gauss(0, 9), "could-not-trace"),
        (half_weights, "overspent"),
    ],
)
def test_a_type_that_changes_the_noise_fails_closed(mechanism, verdict):
    assert traced(mechanism, epsilon=1, delta=1e-5).verdict == verdict


@pytest.mark.parametrize("mutant", TRACER_MUTANTS, ids=lambda mutant: mutant.name)
def test_a_planted_fault_still_applies_to_the_core(mutant):
    compile(mutant.applied_to(mutant.file(ROOT).read_text(encoding="utf-8")), mutant.path, "exec")


def test_a_release_of_opacus_that_is_not_known_leaves_other_code_alone(monkeypatch):
    monkeypatch.setitem(sys.modules, "opacus", types.ModuleType("opacus"))
    assert traced(count).verdict == "within-claim"
