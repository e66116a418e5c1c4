import math

import pytest

from dpspec.claims.strategies._labelled import spikes
from dpspec.definitions import InputError, KaryTree, LabelledClass
from dpspec.definitions._reducing_trees import (
    LEAF,
    AugmentedTree,
    attach,
    decompose,
    first_tree,
    leaves,
    reduces,
    reducing_tree,
    shallowest_tree,
)

CORNER = LabelledClass.of([(1, 1), (1, 3), (3, 1)])
SQUARE = LabelledClass.of([(1, 1), (1, 3), (3, 1), (3, 3)])


def asking(point, labels=3):
    return KaryTree(point, [LEAF] * labels)


@pytest.mark.parametrize(
    ("rows", "dimension", "level"),
    [
        ([], -1, math.inf),
        ([(1, 2), (2, 1)], 0, math.inf),
        ([(1,), (3,)], 1, 0),
        ([(k,) for k in range(1, 8)], 2, 0),
        (CORNER, 1, 1),
        (spikes(6), 1, 4),
        ([(1,) * 6, *spikes(6)], 1, 5),
        ([f + g for f in spikes(3) for g in spikes(4)], 2, 1),
    ],
)
def test_known_dimensions_and_levels(rows, dimension, level):
    g = LabelledClass.of(rows)
    assert (g.dimension, g.level) == (dimension, level)
    assert [g.is_irreducible(n) for n in range(9)] == [n <= level for n in range(9)]


def test_a_tie_goes_to_the_higher_level_and_then_to_the_smaller_label():
    def tied(under_1, under_2):
        rows = spikes(4)
        return LabelledClass.of(
            [(1, *f) for f in rows[:under_1]] + [(2, *f) for f in rows[:under_2]]
        )

    assert tied(3, 4).top_labels(0) == [1, 2]
    assert [tied(*sizes).soa[0] for sizes in [(3, 4), (4, 3), (4, 4)]] == [2, 1, 1]
    assert tied(3, 4).least_soa[0] == 1


def test_restrictions_come_with_smallest_sets():
    found = {repr(part): len(pairs) for part, pairs in CORNER.restrictions().items()}
    assert found == {
        "{(1, 1), (1, 3), (3, 1)}": 0,
        "{(1, 1), (1, 3)}": 1,
        "{(1, 1), (3, 1)}": 1,
        "{(1, 3)}": 1,
        "{(3, 1)}": 1,
        "{(1, 1)}": 2,
    }
    assert not CORNER.restrict([(0, 1), (0, 3)])


def test_the_shallowest_tree_need_not_be_the_first_that_fits():
    wide = LabelledClass.of([(1, 1), (1, 3), (3, 5)])
    assert (first_tree(wide, 2).depth, shallowest_tree(wide, 2).depth) == (2, 1)
    assert reduces(first_tree(wide, 2), wide) and reduces(shallowest_tree(wide, 2), wide)
    assert not reduces(asking(0), CORNER)


def test_a_decomposition_stops_at_the_level_asked():
    g = LabelledClass.of(spikes(5))
    assert decompose(g, [3, 1]) == LEAF
    assert sorted(len(leaf) for _, leaf in leaves(decompose(g, [4, 1]), g)) == [1] * 5


def test_what_is_not_a_reducing_tree():
    assert reducing_tree(SQUARE, (0, 1), [1, 2, 3]).is_reducing_tree(SQUARE, [1, 2, 3])
    unfinished = AugmentedTree((0, 1), LEAF)
    too_deep = AugmentedTree((0, 1), attach(asking(0), ((0, 1),), asking(1)))
    assert not unfinished.is_reducing_tree(SQUARE, [1, 2, 3])
    assert not too_deep.is_reducing_tree(SQUARE, [1, 1, 1])
    assert not AugmentedTree((0, 1), asking(1)).is_reducing_tree(CORNER, [5, 5])


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: LabelledClass.of([(0, 1)]), "too small"),
        (lambda: LabelledClass.of([("1/2",)]), "not an integer"),
        (lambda: LabelledClass.of([(1, 2), (1,)]), "one value for each point"),
        (lambda: LabelledClass.of([(4,)], labels=3), "at least 4"),
        (lambda: LabelledClass.of([]).soa, "nonempty irreducible"),
        (lambda: SQUARE.soa, "no top label at point 0"),
        (lambda: CORNER.restrict([(2, 1)]), "outside the domain"),
        (lambda: CORNER.top_labels(2), "outside the domain"),
        (lambda: CORNER.top_labels(-1), "outside the domain"),
        (lambda: CORNER.is_irreducible(-1), "too small"),
        (lambda: shallowest_tree(CORNER, 1), "above its level"),
        (lambda: decompose(SQUARE, [1]), "too short"),
        (lambda: reducing_tree(CORNER, (0, 1), [1, 1]), "not a top label"),
        (lambda: attach(asking(0), ((1, 1),), LEAF), "do not lead to a leaf"),
        (lambda: list(leaves(asking(0, labels=2), CORNER)), "one for each label"),
    ],
)
def test_bad_input_is_refused(call, words):
    with pytest.raises(InputError, match=words):
        call()
