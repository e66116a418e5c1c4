import itertools
import math
import random

import pytest

from dpspec.definitions import InputError, LabelledClass
from dpspec.definitions import _reducing_trees as literal
from dpspec.dimension import decompose, is_irreducible, level, reducing_tree, soa
from dpspec.dimension._irreducibility.counting import FixedAnswers
from dpspec.dimension._irreducibility.levels import LabelClass
from tests.learning.classes import point_functions, product, sets_of_size, some_class


def test_dimension_level_and_soa_are_those_of_the_definitions():
    levels = set()
    for seed in range(400):
        rows = some_class(seed)
        space, wanted = LabelClass(rows), LabelledClass.of(rows)
        assert space.dimension(space.everything) == wanted.dimension
        assert level(rows) == wanted.level
        assert is_irreducible(rows, 3) == wanted.is_irreducible(3)
        if wanted.level >= 1:
            assert soa(rows) == wanted.soa
            assert space.soa(space.everything) == wanted.least_soa
        levels.add(wanted.level)
    assert levels >= {0, 1, 2, 3, 4, math.inf}


def test_trees_are_the_shallowest_with_the_first_points():
    for seed in range(120):
        rows = some_class(seed)
        labelled = LabelledClass.of(rows)
        levels = [2 + seed % 3 + t for t in range(labelled.dimension + 1)]
        wanted = literal.decompose(labelled, levels, choose=literal.shallowest_tree)
        assert decompose(rows, levels, labels=labelled.labels) == wanted
        if (tree := reducing_tree(rows)) is not None:
            assert literal.reduces(tree, labelled)
        assert (tree.depth - 1 if tree else math.inf) == labelled.level


def test_counting_never_claims_too_much():
    successes = 0
    for seed in range(300):
        rows = some_class(seed)
        space, true_level = LabelClass(rows), LabelledClass.of(rows).level
        g = [random.Random(seed + x).choice(rows)[x] for x in space.points]
        agreeing = {x: space.having[x][g[x]] for x in space.points}
        for questions in range(1, len(g) + 1):
            answers = FixedAnswers(space, agreeing, questions)
            if answers.outlasts(space.everything, space.dimension(space.everything)):
                assert true_level >= questions
                successes += true_level < math.inf
    assert successes > 30


def irregular_class(seed, points):
    """Spikes at one or two points with a little jitter: a high level, and no symmetry."""
    rng = random.Random(seed)
    rows = rng.choice(
        [point_functions(points) * 2, rng.sample(sets_of_size(2, points), 2 * points)]
    )
    return [tuple(k + (rng.random() < 0.04) for k in row) for row in rows]


def test_irregular_classes_have_the_levels_and_trees_of_the_definitions():
    high = 0
    for seed in range(40):
        labelled = LabelledClass.of(rows := irregular_class(seed, 8))
        assert level(rows) == labelled.level
        assert reducing_tree(rows) == literal.shallowest_tree(labelled, 8)
        high += labelled.level >= 3
    assert high > 10


def test_a_fatal_set_of_points_is_found_exactly_when_there_is_one():
    outcomes = set()
    for seed, questions in itertools.product(range(20), range(2, 7)):
        space = LabelClass(irregular_class(seed, 8))
        depth = space.dimension(space.everything)
        fatal_sets = {
            frozenset(asked)
            for count in range(questions + 1)
            for asked in itertools.combinations(space.points, count)
            if not space.reaches(
                space.mask(f for f in space.members if all(f[x] == 1 for x in asked)), depth
            )
        }
        answers = FixedAnswers(space, {x: space.having[x][1] for x in space.points}, questions)
        assert answers.fatal(space.everything, depth) in (fatal_sets or {None})
        outcomes.add(bool(fatal_sets))
    assert outcomes == {False, True}


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (point_functions(60), 58),
        ([*point_functions(60), (1,) * 60], 59),
        (point_functions(40, lambda x: [1, 9, 3, 7][x % 4], base=5), 38),
        (product(point_functions(14), point_functions(18)), 12),
        (product(point_functions(30), [(1, 1), (1, 2), (2, 1), (2, 2)]), 28),
        (sets_of_size(2, 22), 18),
    ],
)
def test_high_levels_are_counted_not_searched(rows, expected):
    space = LabelClass(rows)
    assert space.level(space.everything) == expected
    assert len(space._levels) < 20 * len(rows[0])


def test_definition_11_prefers_the_label_of_higher_level():
    rows = product([(1,)], point_functions(2)) + product([(2,)], point_functions(2))
    rows = [(*row, 1) for row in rows] + [(2, 1, 1, 3)]
    space = LabelClass(rows)
    assert (soa(rows)[0], space.soa(space.everything)[0]) == (2, 1)


def test_the_empty_class_has_infinite_level_and_no_tree():
    assert (level([]), reducing_tree([])) == (math.inf, None)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: soa([]), "empty"),
        (lambda: soa([[1], [3]]), "irreducible"),
        (lambda: level([[0, 1]]), "not a label"),
        (lambda: level([["1/2"]]), "not a label"),
        (lambda: is_irreducible([[1]], -1), "too small"),
        (lambda: decompose([[1], [3]], []), "entries"),
        (lambda: reducing_tree([[1], [3]], labels=2), "too small"),
        (lambda: reducing_tree([[1], [10**9]]), "too wide"),
    ],
)
def test_bad_input_is_refused(call, words):
    with pytest.raises(InputError, match=words):
        call()
