"""The statement that tracing rests on, and that its rows of the ledger can fail."""

import math
from fractions import Fraction

import attrs
import pytest

from dpspec.claims import ledger, verify
from dpspec.definitions import Distribution, _tracing, least_delta
from dpspec.definitions._tracing import Pipeline, TracedPair
from dpspec.trace._core.accounting import grid
from dpspec.trace._core.accounting.summary import AdditiveBounds
from dpspec.trace._core.calls import TracedCall
from dpspec.trace._core.following import mechanisms
from dpspec.trace._core.following.run import Run

CLAIMS = {claim.id: claim for claim in ledger()}


def coin(chance):
    return Distribution({1: Fraction(chance), 0: 1 - Fraction(chance)})


def tosses(chances, output=tuple):
    """`chances` gives the next coin after each list of results that has one."""
    return Pipeline(lambda y: coin(chances[y]) if y in chances else None, output)


def test_the_example_in_the_specification():
    pair = TracedPair(
        tosses({(): "1/20", (0,): "1/20", (1,): "1/4"}),
        tosses({(): "1/4", (0,): "1/4", (1,): "1/20"}),
    )
    assert {y: pair.ratio(y) for y in pair.paths()} == {
        (0, 0): 25,
        (0, 1): 25,
        (1, 0): Fraction(19, 3),
        (1, 1): Fraction(19, 3),
    }
    assert pair.dominating_paths() == []
    ratio = Fraction(45, 17)
    assert least_delta(pair.first.outputs(), pair.second.outputs(), ratio=ratio) == Fraction(1, 5)
    composed = [least_delta(*pair.composed(y), ratio=ratio) for y in pair.paths()]
    assert max(composed) == Fraction(61, 340)


def test_a_path_is_uncovered_by_another_output_or_another_number_of_steps():
    one, longer = tosses({(): "1/2"}), tosses({(): "1/2", (1,): "1/2"})
    for pair in (TracedPair(one, longer), TracedPair(longer, one)):
        assert [y for y in pair.paths() if pair.is_covered(y)] == [(0,)]
        assert (pair.ratio((0,)), pair.ratio((1,))) == (1, math.inf)
    doubled = TracedPair(tosses({(): "1/2"}, sum), tosses({(): "1/2"}, lambda y: 2 * sum(y)))
    assert doubled.is_covered((0,)) and not doubled.is_covered((1,))


def test_a_result_that_only_one_side_can_give_is_an_infinite_loss():
    pair = TracedPair(tosses({(): 0}), tosses({(): "1/9"}))
    assert pair.is_covered((1,)) and pair.ratio((0,)) == math.inf


def test_a_longer_path_dominates_one_that_ends():
    pair = TracedPair(tosses({(): "1/2", (1,): "1/2"}), tosses({(): "1/3", (1,): "1/3"}))
    assert set(pair.dominating_paths()) == {(1, 0), (1, 1)}


def instead(change):
    """Return a fault that changes what the real function returns."""
    return lambda real: lambda *given: change(real(*given), *given)


FAULTS = {
    "the last step is forgotten": (
        ["tracing-pure", "tracing-approximate"],
        (TracedPair, "steps", instead(lambda steps, *_: steps[:-1])),
    ),
    "every path is covered": (
        ["tracing-pure"],
        (TracedPair, "is_covered", instead(lambda *_: True)),
    ),
    "every path dominates": (
        ["tracing-approximate"],
        (_tracing, "reveals_as_much", instead(lambda *_: True)),
    ),
    "outputs are not compared": (
        ["tracer-pure"],
        (TracedCall, "differs_from", instead(lambda *_: None)),
    ),
    "results are not pinned": (
        ["tracer-pure", "tracer-approximate"],
        (Run, "_pinned", instead(lambda _, run, taken: taken.result)),
    ),
    "choices are free": (
        ["tracer-pure", "tracer-approximate"],
        (
            mechanisms.WeightedChoice,
            "against",
            instead(lambda measured, *_: attrs.evolve(measured, cost=None)),
        ),
    ),
    "geometric noise is taken to be wider": (
        ["tracer-pure", "tracer-approximate"],
        (mechanisms, "scalar_sum", instead(lambda s, *_: attrs.evolve(s, scale=s.scale * 1.05))),
    ),
    "geometric noise is taken to be narrower": (
        ["tracer-pure", "tracer-approximate"],
        (mechanisms, "scalar_sum", instead(lambda s, *_: attrs.evolve(s, scale=s.scale / 1.05))),
    ),
    "losses do not add": (
        ["tracer-pure"],
        (
            AdditiveBounds,
            "plus",
            instead(lambda _, one, other: AdditiveBounds(*map(max, one, other))),
        ),
    ),
    "only one step is convolved": (
        ["tracer-approximate"],
        (grid.Convolver, "product", instead(lambda _, self, factors: factors[0][0])),
    ),
}


@pytest.mark.parametrize(
    ("row", "fault"), [(row, fault) for fault, (rows, _) in FAULTS.items() for row in rows]
)
def test_a_row_is_refuted_by_a_planted_fault(monkeypatch, row, fault):
    owner, name, spoil = FAULTS[fault][1]
    monkeypatch.setattr(owner, name, spoil(getattr(owner, name)))
    # The listed cases are enough, and need no shrinking.
    assert verify(attrs.evolve(CLAIMS[row], generated=None)).status == "refuted"


@pytest.mark.parametrize("row", ["tracing-pure", "tracing-approximate"])
def test_generated_pipelines_find_a_fault_unaided(monkeypatch, row):
    owner, name, spoil = FAULTS["the last step is forgotten"][1]
    monkeypatch.setattr(owner, name, spoil(getattr(owner, name)))
    assert verify(attrs.evolve(CLAIMS[row], listed=None)).status == "refuted"
