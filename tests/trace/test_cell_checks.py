"""Checks on cells and keys that no whole mechanism in their own tests depends on."""

import math
from random import Random

import numpy as np
import pytest

from dpspec.trace._core.accounting.distributions import Distribution
from dpspec.trace._core.cells.cell import ZERO, Cell, Face
from dpspec.trace._core.cells.sums import Box
from tests.trace.test_cells import COUNTS, laplace
from tests.trace.test_keys import DELTA, RIGHT, by_loop
from tests.trace.tracing import traced


class OneSum:
    """A sum at 0, which changes nothing on each dataset up to that dataset's limit."""

    def __init__(self, *limits):
        self.limits, self.point, self.changes = limits, np.zeros(1), []
        self.laws = [(Distribution("laplace", 0, 1), Distribution("laplace", 1, 1))]

    def box(self, entries):
        return Box(-60, 60, 1e-7, 0)

    def is_same(self, point, dataset=0):
        return point[0] <= self.limits[dataset]


def passes(face, *limits):
    return Cell([0], [face]).passes(OneSum(*limits), Random(0), 16)


def test_a_cell_must_hold_on_both_datasets():
    assert passes(Face(0, ZERO, 5), 5, 5)
    assert not passes(Face(0, ZERO, 5), 5, 3)
    assert not passes(Face(0, ZERO, 5, is_real=False), 3, 5)


def test_the_code_must_do_something_else_across_a_face():
    assert not passes(Face(0, ZERO, 3), 5, 5)
    assert passes(Face(0, ZERO, 3, is_real=False), 5, 5)


def test_a_sum_that_shows_beside_a_cell_is_charged():
    def release(counts):
        noisy = laplace(counts, 1)
        return int(noisy[:3].argmax()), noisy[3]

    report = traced(release, COUNTS, epsilon=1.9)
    assert (report.verdict, report.epsilon) == ("overspent", pytest.approx(2, abs=0.01))


@pytest.mark.parametrize("way", [1, -1])
def test_the_dataset_whose_own_keys_show_more_often_is_charged(way):
    def verdict(delta):
        pair = (list("aab"), list("aacc"))[::way]
        return traced(lambda keys: by_loop(keys, RIGHT), pair, delta=delta).verdict

    assert verdict(1.01 * math.e * DELTA) == "within-claim"
    assert verdict(0.99 * math.e * DELTA) in ("overspent", "uncovered")
