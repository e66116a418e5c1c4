"""The test itself, on a `count` that is scripted."""

import itertools
import math
from random import Random

import numpy as np
import pytest

from dpspec._claim.claim import PrivacyClaim
from dpspec._errors import CouldNotTest
from dpspec.audit._core import testing
from dpspec.audit._core.bounds import strongest_bound
from dpspec.audit._core.event import Event, Range
from dpspec.audit._core.feature import column
from dpspec.audit._core.independence import check_fresh
from dpspec.audit._core.testing import ErrorBudget, Look, PlannedTest
from dpspec.audit._core.verdict import CallSummary, could_refute, decide, min_test_draws

CLAIM = PrivacyClaim(1)
EVENT = Event(column("output"), (Range(0, None),))
RETURNING = CallSummary({1: 1.0}, None, None, 0.001)


class Coin:
    """Hits with the given rate on each input, for at most `limit` draws in all."""

    def __init__(self, first, second, limit=math.inf):
        self.rates, self.limit = {"a": first, "b": second}, limit
        self.rng, self.drawn = np.random.default_rng(0), []

    def __call__(self, key, event, n):
        if n := int(min(n, self.limit)):
            self.limit -= n
            self.drawn.append((key, self.rng.random(n) < self.rates[key]))
            yield self.drawn[-1][1]

    def hits(self, key):
        return np.concatenate([hits for drawn_on, hits in self.drawn if drawn_on == key])


def make(count, claim=CLAIM, workers=1):
    return testing.Tester(
        claim, 0.99, count, lambda *pair: set(pair) == {"a", "b"}, Random(0), workers
    )


def plan(*sizes, pair=("a", "b"), share=0.5, event=EVENT):
    return PlannedTest(pair, event, tuple(Look(n, i + 1) for i, n in enumerate(sizes)), share)


def test_each_look_counts_all_the_draws_of_its_test_and_no_others():
    coin = Coin(0.6, 0.2)
    tester = make(coin)
    for _ in range(2):
        coin.drawn.clear()
        results = list(tester.run(plan(1000, 37, 250)))
        assert [result.draws for result in results] == [37, 250, 1000]
        assert len(coin.hits("a")) == len(coin.hits("b")) == 1000
        for result in results:
            counts = [coin.hits(key)[: result.draws].sum() for key in "ab"]
            assert [result.first_hits, result.second_hits] == counts
            assert result.bound == strongest_bound(*counts, result.draws, CLAIM, result.error)


def test_only_the_planned_direction_refutes():
    tester = make(Coin(0.9, 0.1))
    assert not next(tester.run(plan(500, pair=("b", "a")))).bound.refutes
    assert next(tester.run(plan(500))).bound.refutes


def test_all_looks_together_spend_the_error_once():
    tester = make(Coin(0.5, 0.5))
    for _ in range(30):
        list(tester.run(plan(1, 2, 3, share=0.3)))
    spent = sum(result.error for result in tester.results)
    assert spent == pytest.approx(0.01 * (1 - 0.7**30))


@pytest.mark.parametrize("limit", [0, 15, math.inf])
def test_a_test_that_ends_early_keeps_its_error(limit):
    tester = make(Coin(0.5, 0.5, limit))
    next(tester.run(plan(10, 100)), None)
    assert tester.error_left == pytest.approx(0.005)


@pytest.mark.parametrize("share", [0, 1, 2, -1, math.nan])
def test_a_share_of_the_error_is_a_proper_fraction(share):
    with pytest.raises(ValueError, match="share"):
        ErrorBudget(0.1).take(share)


@pytest.mark.parametrize("limit", [20, 37, 110, 181, 195, 199])
def test_a_look_that_lacks_a_draw_is_skipped(limit):
    assert [r.draws for r in make(Coin(1, 1, limit)).run(plan(10, 100))] == [10]


@pytest.mark.parametrize("short", "ab")
def test_a_look_is_skipped_if_either_input_lacks_one_draw(short):
    def count(key, event, n):
        yield np.ones(n - (key == short), dtype=bool)

    assert list(make(count).run(plan(100))) == []


def test_inputs_that_are_no_neighbours_are_not_tested():
    with pytest.raises(RuntimeError, match="no neighbours"):
        next(make(Coin(1, 0)).run(plan(50, pair=("a", "a"))))


def test_the_inputs_alternate_in_random_order_and_in_whole_shares_for_workers():
    coin = Coin(0.5, 0.5)
    list(make(coin, workers=4).run(plan(600, 1000)))
    keys = [key for key, _ in coin.drawn]
    assert max(len(list(run)) for _, run in itertools.groupby(keys)) == 2
    assert set(keys[::2]) == {"a", "b"}
    assert {len(hits) for _, hits in coin.drawn} == {60, 80}


@pytest.mark.parametrize("dependent", "ab")
@pytest.mark.parametrize("symptom", ["block to block", "the one before"])
def test_dependent_draws_on_either_input_end_the_audit(dependent, symptom):
    rng = np.random.default_rng(0)

    def count(key, event, n):
        hits = rng.random(n) < 0.5
        if key == dependent and symptom == "block to block":
            hits = rng.random(n) < rng.choice([0.4, 0.6])
        elif key == dependent:
            hits = np.repeat(hits, 2)[:n]
        yield hits

    with pytest.raises(CouldNotTest, match=symptom):
        next(make(count).run(plan(10_000)))


def test_a_run_that_repeats_is_not_fresh():
    one, other = np.random.default_rng(0).normal(size=(2, 1, 64))
    check_fresh(one, other)
    check_fresh(np.zeros((1, 64)), np.zeros((1, 64)))
    for runs in [(one, one), (np.zeros((1, 64)), np.ones((1, 64)))]:
        with pytest.raises(CouldNotTest):
            check_fresh(*runs)


def decision(first, second, draws, claim=CLAIM, calls=RETURNING, **how):
    tester = make(Coin(first, second), claim)
    list(tester.run(plan(draws)))
    return decide(tester, calls, **{"searched": 16, "failure": None, "interrupted": False, **how})


def test_a_violation_needs_a_bound_above_the_claim():
    assert decision(0.6, 0.2, 50_000).verdict == "violation"
    # The ratio of the counts is above e here, and the bound is not.
    near = decision(0.6, 0.2, 100)
    assert near.shown.first_hits > math.e * near.shown.second_hits
    assert near.verdict == "none-found"
    assert decision(0.6, 0.2, 50_000, PrivacyClaim(1, 0.1)).verdict == "none-found"


def test_a_pass_needs_a_search_and_a_violation_does_not():
    assert decision(0, 0, 100, searched=15).verdict == "could-not-test"
    assert decision(1, 0, 100, searched=0).verdict == "violation"


def test_a_failure_overrides_a_violation_and_an_interrupt_only_a_pass():
    assert decision(1, 0, 100, failure="drift").verdict == "could-not-test"
    assert decision(1, 0, 100, interrupted=True).verdict == "violation"
    assert decision(0, 0, 100, interrupted=True).verdict == "could-not-test"


@pytest.mark.parametrize(
    "claim", [CLAIM, PrivacyClaim(0), PrivacyClaim(6), PrivacyClaim(1, 0.9), PrivacyClaim(mu=4)]
)
def test_a_pass_is_given_just_where_publishing_the_input_would_be_refuted(claim):
    least = min_test_draws(claim, 0.99)
    assert could_refute(claim, least, 0.01 / 8)
    verdicts = {
        (decision(1, 0, n, claim).verdict, decision(0.5, 0.5, n, claim).verdict)
        for n in {math.ceil(least * share) for share in np.geomspace(0.1, 2, 25)}
    }
    assert verdicts == {("could-not-test", "could-not-test"), ("violation", "none-found")}


@pytest.mark.parametrize(
    ("rates", "verdict"),
    [
        ({1: 0.05, 2: 0.05}, "could-not-test"),
        ({1: 1, 2: 0}, "could-not-test"),
        ({0: 0, 1: 0, 2: 0, 3: 1}, "none-found"),
        ({1: 0.5, 2: 0.5}, "none-found"),
        ({1: 1, 2: 1, 3: 0}, "none-found"),
    ],
)
def test_a_pass_needs_the_real_code_to_have_returned(rates, verdict):
    assert decision(0.5, 0.5, 100, calls=CallSummary(rates, "trace", None, 0)).verdict == verdict


def test_a_mechanism_that_never_returns_is_not_refuted_and_one_that_stopped_does_not_pass():
    assert (
        decision(1, 0, 100, calls=CallSummary({1: 0}, "trace", None, 0)).verdict == "could-not-test"
    )
    assert decision(0, 0, 100, calls=CallSummary({1: 1}, "trace", "stopped", 0)).cause == "stopped"
