"""Discretisation and shattering: the reference's answers, and random requests.

The requests' values lie on coarse grids, so that ties are common.
"""

import itertools
import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, TypeAlias

from dpspec import definitions, dimension
from dpspec.definitions import (
    BinaryTree,
    Discretisation,
    FiniteClass,
    InputError,
    Node,
    ShatteringCertificate,
)
from dpspec.definitions._classes import Function, check_point
from dpspec.definitions._numbers import Exact
from dpspec.definitions._shattering import takes_edge

from .._encodings import (
    BOOLEAN,
    CLASS,
    INTEGER,
    NATURAL,
    POSITIVE,
    RATIONAL,
    list_of,
    or_else,
    pair,
    record,
)
from .dice import Dice
from .operation import Operation

Rows: TypeAlias = Sequence[Function]
Nodes: TypeAlias = Sequence[tuple[int, Exact]]

_TREE = list_of(pair(NATURAL, RATIONAL))
# Tenths and thirds have no exact float, and no float tells 1 from 1 + HAIR.
TINY = Fraction(1, 10**20)
_UNITS = (Fraction(1), Fraction(1, 2), Fraction(1, 10), Fraction(1, 3), Fraction(7, 100))


def _discretise(eta: Exact, values: Sequence[Exact]) -> dict[str, Any]:
    grid = Discretisation.at_scale(eta)
    labels = [grid.label(value) for value in values]
    return {"K": grid.labels, "labels": labels, "midpoints": [grid.midpoint(k) for k in labels]}


def _binary_tree(nodes: Nodes) -> BinaryTree:
    return BinaryTree(Node(point, witness) for point, witness in nodes)


def _shatters(rows: Rows, alpha: Exact, nodes: Nodes) -> bool:
    for point, _ in nodes if rows else ():
        check_point(point, len(rows[0]))
    return definitions.shatters(FiniteClass.of(rows), _binary_tree(nodes), alpha)


def _sfat(rows: Rows, alpha: Exact) -> int:
    return dimension.sfat(rows, alpha).lower


def _certificate(rows: Rows, alpha: Exact) -> dict[str, Any] | None:
    if (found := dimension.sfat(rows, alpha).certificate) is None:
        return None
    return {"tree": [(n.point, n.witness) for n in found.tree.nodes], "leaves": found.leaves}


def _check_certificate(given: Any, right: Any, rows: Rows, alpha: Exact) -> None:
    if given is None or right is None:
        if given != right:
            raise InputError("The result must be null for the empty class, and for no other.")
        return
    certificate = ShatteringCertificate(alpha, _binary_tree(given["tree"]), given["leaves"])
    if not certificate.certifies(FiniteClass.of(rows)):
        raise InputError("A leaf is not a member of the class.")
    if certificate.depth != (depth := len(right["tree"]).bit_length()):
        raise InputError(f"The tree has depth {certificate.depth}, and sfat is {depth}.")


def in_any_spelling(dice: Dice, number: Fraction) -> Fraction | str:
    """Return `number`, now and then in another spelling than the canonical one."""
    if not dice.one_in(4):
        return number
    if 100 % number.denominator or dice.one_in(3):
        return f"{2 * number.numerator}/{2 * number.denominator}"
    units, hundredths = divmod(int(abs(number) * 100), 100)
    return f"{'-' if number < 0 else ''}{units}.{hundredths:02}"


def _random_discretise(dice: Dice) -> dict[str, Any]:
    eta = Fraction(dice.between(1, 9), dice.pick((1, 2, 4, 10, 30, 49, 100)))
    labels = math.ceil(2 / eta)

    def value() -> Fraction | str:
        steps = dice.pick((labels, labels, 1, 10, 100))
        y = Fraction(2 * dice.between(0, steps), steps) - 1
        return in_any_spelling(dice, max(Fraction(-1), y - TINY * dice.one_in(8)))

    return {"eta": in_any_spelling(dice, eta), "values": dice.several(1, 4, value)}


def _integer_rows(dice: Dice) -> list[list[int]]:
    kind, points = dice.between(0, 5), dice.between(1, 4)
    if kind == 3:
        size = dice.between(2, 7)
        return [[2 if x < cut else 0 for x in range(size)] for cut in range(size + 1)]
    if kind == 4:
        ones = dice.between(1, 2)
        cube = itertools.product((0, 2), repeat=points + 1)
        return [list(row) for row in cube if sum(row) <= 2 * ones]
    top = dice.pick((2, 4, 7, 12))
    most = 36 if kind == 5 else 10
    return dice.several(1, most, lambda: [dice.between(0, top) for _ in range(points)])


def _random_class_and_scale(dice: Dice) -> dict[str, Any]:
    unit, shift = dice.pick(_UNITS), dice.pick((0, -1, -3, 5, 0, -2, 10**17))
    rows = [] if dice.one_in(30) else dice.shuffled(_integer_rows(dice))
    if shift > 100:
        rows = rows[:5]
    alpha = unit * dice.between(1, 3) + TINY * dice.one_in(12)
    table = [[unit * (k + shift) for k in row] for row in rows]
    if dice.one_in(5):
        return {
            "class": [[in_any_spelling(dice, v) for v in row] for row in table[:6]],
            "alpha": alpha,
        }
    return {"class": table, "alpha": in_any_spelling(dice, alpha)}


def _random_shatters(dice: Dice) -> dict[str, Any]:
    """A tree, a row for each leaf that has one, and perhaps one row lost or moved."""
    unit, points, depth = dice.pick(_UNITS), dice.between(1, 4), dice.between(0, 3)
    alpha = 2 * unit
    nodes = [
        Node(dice.between(0, points - 1), unit * dice.between(-4, 4))
        if dice.one_in(5)
        else Node((index + 1).bit_length() % points, unit * dice.between(-1, 3))
        for index in range(2**depth - 1)
    ]
    rows = []
    for path in BinaryTree(nodes).paths():
        row = [Fraction(0)] * points
        for node, edge in [*path, *path]:
            if not takes_edge(tuple(row), node, edge, alpha):
                row[node.point] = node.witness + edge * unit
        rows.append(row)
    if dice.one_in(4):
        del rows[dice.between(0, len(rows) - 1)]
    elif dice.one_in(3):
        dice.pick(rows)[dice.between(0, points - 1)] += dice.pick((unit / 2, -unit / 2, TINY))
    tree = [(node.point, node.witness) for node in nodes]
    return {"class": dice.shuffled(rows), "alpha": alpha, "tree": tree}


OPERATIONS = [
    Operation("sfat", {"class": CLASS, "alpha": RATIONAL}, INTEGER, _sfat, _random_class_and_scale),
    Operation(
        "discretise",
        {"eta": RATIONAL, "values": list_of(RATIONAL)},
        record({"K": POSITIVE, "labels": list_of(INTEGER), "midpoints": list_of(RATIONAL)}),
        _discretise,
        _random_discretise,
    ),
    Operation(
        "shatters",
        {"class": CLASS, "alpha": RATIONAL, "tree": _TREE},
        BOOLEAN,
        _shatters,
        _random_shatters,
    ),
    Operation(
        "certificate",
        {"class": CLASS, "alpha": RATIONAL},
        or_else(record({"tree": _TREE, "leaves": list_of(list_of(RATIONAL))}), None),
        _certificate,
        _random_class_and_scale,
        _check_certificate,
    ),
]
