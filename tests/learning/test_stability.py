import itertools
import random
from fractions import Fraction

import pytest

from dpspec.definitions import Distribution, InputError, LabelledClass
from dpspec.definitions import _stability as literal
from dpspec.definitions._reducing_trees import shallowest_tree
from dpspec.definitions._repaired_filter import RepairedFilter
from dpspec.learning import Candidates, StabilityFilter, reduce_tree_reg
from tests.learning.classes import overlapping_spikes, point_functions, some_class


def test_reduce_tree_reg_is_that_of_the_definitions():
    rounds = set()
    for seed in range(300):
        rows, rng = some_class(seed), random.Random(seed)
        labelled = LabelledClass.of(rows)
        examples = [(x, rng.choice(rows)[x]) for x in rng.choices(range(len(rows[0])), k=5)]
        first, step = (
            Fraction(rng.randint(0, 3 * labelled.labels), 4),
            Fraction(rng.randint(1, 9), 8),
        )
        sample = Distribution.weighted((example, 1) for example in examples)
        run = literal.reduce_tree_reg(
            labelled, sample, literal.Schedule(first, step, 1 + seed % 2), choose=shallowest_tree
        )
        wanted = Candidates(None, ())
        if run:
            wanted = Candidates(
                run.stopping_round, tuple(sorted({g.least_soa for g in run.outputs}))
            )
        found = reduce_tree_reg(rows, examples, threshold=first, step=step, level=1 + seed % 2)
        assert found == wanted
        rounds.add(found.round)
    assert rounds >= {None, 1, 2, 3}


def test_the_filter_is_that_of_the_definitions():
    represented = varied = 0
    for seed in range(240):
        rows = some_class(seed) if seed < 160 else overlapping_spikes(seed)
        rng = random.Random(seed)
        chi, lbar = 1 + seed % 3, 1 + seed // 4 % 2
        wanted = RepairedFilter(
            LabelledClass.of(rows), lbar=lbar, chi=chi, choose_tree=shallowest_tree
        )
        found = StabilityFilter(rows, chi=chi, lbar=lbar)
        table = found._table
        assert {
            table.space.rows(cell): table.space.rows(kept)
            for cell, kept in table.representative.items()
        } == {tuple(cell): tuple(kept) for cell, kept in wanted.representatives.items()}
        outputs = set()
        for _ in range(4):
            g = [k + rng.randint(0, 12) * rng.randint(0, 1) for k in rng.choice(rows)]
            g = [min(k, wanted.labelled.labels) for k in g]
            assert found(g) == sorted({kept.least_soa for kept in wanted(g)})
            outputs.add(tuple(found(g)))
        represented += any(cell != kept for cell, kept in table.representative.items())
        varied += len(outputs) > 1
    assert represented > 10
    assert varied > 40


@pytest.mark.parametrize(
    ("rows", "centre", "lbar"),
    [
        ([(1, 2, 2), (1, 9, 9), (2, 1, 2), (2, 2, 1), (9, 1, 1)], (9, 1, 1), 1),
        ([(1, 1), (1, 3), (3, 1)], (1, 1), 2),
    ],
)
def test_the_filter_is_stable_where_the_printed_one_outputs_nothing(rows, centre, lbar):
    stable = StabilityFilter(rows, chi=1, lbar=lbar)
    near = itertools.product(*((k - 1, k, k + 1) for k in centre))
    assert set.intersection(*(set(stable(g)) for g in near))


def test_point_functions_have_one_cell_each_and_one_for_all():
    stable = StabilityFilter(point_functions(50, lambda x: 90), chi=1, lbar=20)
    assert len(stable._table.cells) == 51
    assert stable([1] * 50) == [(1,) * 50]
    assert stable([88] + [1] * 49) == [(90,) + (1,) * 49]


def test_rounds_and_radius_narrow_the_filter():
    rows = [(1,), (10,), (20,)]
    assert StabilityFilter(rows, chi=1, lbar=1)([9]) == [(1,), (10,), (20,)]
    assert StabilityFilter(rows, chi=1, lbar=1, rounds=1)([6]) == [(1,), (10,)]
    assert StabilityFilter(rows, chi=1, lbar=1, rounds=1, radius=5)([6]) == [(10,)]


def test_the_filter_of_the_empty_class_outputs_nothing():
    assert StabilityFilter([], chi=1, lbar=1)([1, 2]) == []


@pytest.mark.parametrize("g", [[1], [1, 2, 3], 5, [1, "2"], [1, 2.5]])
def test_the_filter_refuses_a_function_of_another_shape(g):
    with pytest.raises(InputError):
        StabilityFilter([(1, 2)], chi=1, lbar=1)(g)
