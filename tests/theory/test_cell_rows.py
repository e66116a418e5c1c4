"""The examples that the specification gives for cells and keys, and that their rows can fail."""

import math
from fractions import Fraction

import attrs
import pytest

from dpspec.claims import verify
from dpspec.claims._ledger.cells.statements import KeySide, one_step
from dpspec.definitions import least_delta
from dpspec.definitions._tracing import TracedPair
from dpspec.trace._core.accounting.distributions import Distribution
from dpspec.trace._core.cells import charging, integrals
from dpspec.trace._core.keys import thresholds
from tests.theory.test_tracing import CLAIMS, instead, tosses


def test_cells_that_overlap_understate_the_ratio():
    case = one_step((2, 1, 2, 5), (1, 2, 1, 6), (0, 1), (1, 2), (3,))
    pair = case.pair()
    assert pair.are_cells(case.cells) and pair.overlap(case.cells)
    assert pair.cell_ratio(case.cells) == Fraction(6, 5)
    assert pair.first.outputs()[0] / pair.second.outputs()[0] == Fraction(5, 4)


def test_a_cell_that_only_one_side_can_reach_is_an_infinite_loss():
    case = one_step((1, 0, 0, 1), (1, 1, 0, 1), (0,), (1,), (2,), (3,))
    assert case.pair().cell_ratio(case.cells) == math.inf
    case = one_step((1, 0, 0, 1), (1, 1, 0, 1), (0, 1), (2,), (3,))
    assert case.pair().cell_ratio(case.cells) == Fraction(3, 2)


def test_a_key_is_charged_its_chance_after_the_worst_shared_path():
    sides = KeySide((1, 1)), KeySide((3, 1), ((Fraction(0), Fraction(1, 2)),), "key")
    pair, shared = (TracedPair(*map(part, sides)) for part in (KeySide.whole, KeySide.shared))
    assert (sides[1].average_chance(), pair.key_chance(shared)) == (Fraction(1, 8), Fraction(1, 2))
    assert least_delta(shared.first.paths(), shared.second.paths(), ratio=2) == 0
    assert least_delta(pair.first.outputs(), pair.second.outputs(), ratio=2) == Fraction(1, 4)


def test_nothing_is_shared_by_other_steps_or_by_paths_that_are_not_covered():
    fair, biased, summed = tosses({(): "1/2"}), tosses({(): "1/3"}), tosses({(): "1/2"}, sum)
    assert TracedPair(fair, biased).key_chance(TracedPair(fair, biased)) == 0
    assert TracedPair(fair, biased).key_chance(TracedPair(fair, fair)) == 1
    assert TracedPair(fair, summed).key_chance(TracedPair(fair, summed)) == 1


def one_side_only(real):
    return lambda pair, shared: real(
        *(attrs.evolve(each, first=each.second) for each in (pair, shared))
    )


FAULTS = {
    "cells may overlap": ("tracing-cells", TracedPair, "overlap", lambda _: lambda *_: False),
    "any sets are cells": ("tracing-cells", TracedPair, "are_cells", instead(lambda *_: True)),
    "only one side has keys": ("tracing-keys", TracedPair, "key_chance", one_side_only),
    "an integrand does not bend": (
        "tracer-integrals",
        integrals,
        "_enclosed",
        lambda real: lambda lower, upper, bends, points: real(lower, upper, 0.0, points),
    ),
    "all grids meet": ("tracer-integrals", Distribution, "is_on_grid", instead(lambda *_: True)),
    "a threshold is on the grid": (
        "tracer-tails",
        Distribution,
        "_first_beyond",
        instead(lambda _, law, end, side: end + side * law.grid),
    ),
    "a cell costs 1% less": (
        "tracer-cells",
        charging,
        "loss_bounds",
        instead(lambda bounds, *_: tuple(0.99 * each for each in bounds)),
    ),
    "only the likeliest key is charged": (
        "tracer-keys",
        thresholds,
        "_chance",
        instead(lambda _, keys: max([0, *(key.chance for key in keys)])),
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_row_is_refuted_by_a_planted_fault(monkeypatch, fault):
    row, owner, name, spoil = FAULTS[fault]
    monkeypatch.setattr(owner, name, spoil(getattr(owner, name)))
    assert verify(attrs.evolve(CLAIMS[row], generated=None)).status == "refuted"
