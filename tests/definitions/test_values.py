from fractions import Fraction

import attrs
import pytest

from dpspec.definitions import (
    BinaryTree,
    Dataset,
    Discretisation,
    Distribution,
    Example,
    FiniteClass,
    Hypothesis,
    InputError,
    KaryTree,
    Neighbours,
    Node,
    Privacy,
    Relation,
    ShatteringCertificate,
    absolute_error,
    fat,
    least_delta,
    littlestone,
    sfat,
    shatters,
)

LEAF = KaryTree()
STUMP = BinaryTree([Node(0, "1/5")])

INVALID = {
    "label above 1": lambda: Example(0, "3/2"),
    "negative point": lambda: Example(-1, 0),
    "float label": lambda: Example(0, 0.5),
    "empty dataset": lambda: Dataset([]),
    "dataset of tuples": lambda: Dataset([(0, 1)]),
    "masses short of 1": lambda: Distribution({0: "1/2"}),
    "negative mass": lambda: Distribution({0: 2, 1: -1}),
    "no weight": lambda: Distribution.weighted([(0, 0)]),
    "hypothesis out of range": lambda: Hypothesis([0, 2]),
    "point outside the domain": lambda: Hypothesis([0])(1),
    "ragged class": lambda: FiniteClass.of([[1, 2], [1]]),
    "flat class": lambda: FiniteClass.of([1, 2]),
    "no points": lambda: FiniteClass.of([[]]),
    "zero scale": lambda: Discretisation.at_scale(0),
    "label above K": lambda: Discretisation(2).midpoint(3),
    "incomplete tree": lambda: BinaryTree([Node(0, 0), Node(0, 0)]),
    "leaf with a point": lambda: KaryTree(0),
    "mixed arity": lambda: KaryTree(0, [LEAF, KaryTree(1, [LEAF] * 3)]),
    "margin missed": lambda: ShatteringCertificate("0.2", STUMP, [["0.1"], ["0.29"]]),
    "leaves swapped": lambda: ShatteringCertificate("0.2", STUMP, [["0.3"], ["0.1"]]),
    "leaf missing": lambda: ShatteringCertificate("0.2", STUMP, [["0.1"]]),
    "two replaced": lambda: Neighbours([0, 0], [1, 1]),
    "unknown relation": lambda: Relation("swap"),
    "negative epsilon": lambda: Privacy(-1),
    "delta above 1": lambda: Privacy(1, 2),
    "Littlestone of three values": lambda: littlestone(FiniteClass.of([[0], [1]])),
}


@pytest.mark.parametrize("build", INVALID.values(), ids=INVALID)
def test_invalid_values_cannot_be_constructed(build):
    with pytest.raises(InputError):
        build()


def test_values_are_frozen_and_classes_are_sets():
    hypotheses = FiniteClass.of([[2, "1/2"], [1, 1], ["2", "0.5"]])
    assert hypotheses == FiniteClass.of([[1, 1], [2, Fraction(1, 2)]])
    with pytest.raises(attrs.exceptions.FrozenInstanceError):
        hypotheses.members = ()


def test_error_counts_repeated_examples():
    data = Dataset([Example(0, 1), Example(0, 1), Example(1, "-1/2")])
    assert absolute_error(Hypothesis([0, "-1/2"]), data) == Fraction(2, 3)


def test_discretisation_puts_boundaries_above_and_one_in_the_last_label():
    grid = Discretisation.at_scale("9/10")
    assert [grid.label(y) for y in (-1, "-1/3", "1/3", 1)] == [1, 2, 3, 3]
    assert grid.midpoint(1) == Fraction(-2, 3)


def test_a_split_exactly_on_the_margin_counts():
    hypotheses = FiniteClass.of([["0.1"], ["0.3"]])
    assert shatters(hypotheses, STUMP, "0.2")
    assert not shatters(hypotheses, STUMP, "0.201")
    certificate = ShatteringCertificate("0.2", STUMP, hypotheses)
    assert certificate.certifies(hypotheses)
    assert not certificate.certifies(FiniteClass.of([["0.1"], ["0.4"]]))


def test_one_point_can_be_asked_twice_by_sfat_but_not_by_fat():
    hypotheses = FiniteClass.of([k] for k in range(1, 8))
    assert (sfat(hypotheses, 2), fat(hypotheses, 2)) == (2, 1)


def test_the_empty_class_has_dimension_minus_one():
    empty = FiniteClass.of([])
    assert sfat(empty, 1) == fat(empty, 1) == littlestone(empty) == -1


@pytest.mark.parametrize(
    ("relation", "left", "right", "wanted"),
    [
        ("replace", [0, 1], [0, 2], True),
        ("replace", [0, 1], [0, 1], False),
        ("replace", [0], [0, 1], False),
        ("add-remove", [0, 2], [0, 1, 2], True),
        ("add-remove", [2, 0], [0, 1, 2], False),
        ("add-remove", [], [], False),
        ("l1", [0, 0], ["1/2", "-1/2"], True),
        ("l1", [0, 0], [1, 1], False),
        ("linf", [0, 0], [1, -1], True),
        ("linf", [0, 0], ["1.01", 0], False),
    ],
)
def test_relations_are_symmetric(relation, left, right, wanted):
    assert Relation(relation).holds(left, right) == Relation(relation).holds(right, left) == wanted


def test_privacy_is_decided_closer_than_floats_can():
    p, q = Distribution({0: "3/4", 1: "1/4"}), Distribution({0: "1/4", 1: "3/4"})
    assert least_delta(p, q, ratio=2) == Fraction(1, 4)
    # ln 3 = 1.098612288668109691395245236922525704...
    assert Privacy("1.098612288668109691395245236922526").holds(p, q)
    assert not Privacy("1.098612288668109691395245236922525").holds(p, q)
    assert Privacy(0, "1/2").holds(p, q)
