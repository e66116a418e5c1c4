from fractions import Fraction

import pytest

from dpspec.definitions import FiniteClass
from dpspec.dimension import _curve, sfat, sfat_curve
from tests.dimension.classes import rational


def curve_by_trying_every_difference(rows):
    columns = [set(column) for column in zip(*rows, strict=True)]
    differences = {a - b for column in columns for a in column for b in column if a > b}
    greatest = {sfat(rows, alpha).lower: alpha for alpha in sorted(differences)}
    return sorted(greatest.items())


@pytest.mark.parametrize("allowance", [_curve._FIRST_ALLOWANCE, 1])
def test_the_breakpoints_are_exact(monkeypatch, allowance):
    monkeypatch.setattr(_curve, "_FIRST_ALLOWANCE", allowance)
    for seed in range(42):
        rows, _ = rational(seed, size=60, points=4)
        steps = sfat_curve(rows)
        assert [(s.lower, s.alpha) for s in steps] == curve_by_trying_every_difference(rows)
        for step in steps:
            assert step.certificate.depth == step.lower == step.upper
            assert step.certificate.certifies(FiniteClass.of(rows))


def test_one_point_with_eight_even_values():
    steps = sfat_curve([[Fraction(k, 7)] for k in range(8)])
    assert [(s.alpha, s.lower) for s in steps] == [(1, 1), (Fraction(2, 7), 2), (Fraction(1, 7), 3)]


def test_one_function_has_no_step():
    assert sfat_curve([[1, 2], [1, 2]]) == ()
