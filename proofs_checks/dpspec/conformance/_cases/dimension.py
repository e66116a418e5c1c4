"""Requests about discretisation and shattering. Grids are coarse, so that ties are common."""

import itertools
import math
from fractions import Fraction
from typing import Any

from dpspec.definitions import BinaryTree, Node
from dpspec.definitions._shattering import takes_edge

from .dice import Dice

# Tenths and thirds have no exact float, and no float tells 1 from 1 + HAIR.
HAIR = Fraction(1, 10**20)
_UNITS = (Fraction(1), Fraction(1, 2), Fraction(1, 10), Fraction(1, 3), Fraction(7, 100))


def spelt(dice: Dice, number: Fraction) -> Fraction | str:
    """Return `number`, now and then in another spelling than the canonical one."""
    if not dice.one_in(4):
        return number
    if 100 % number.denominator or dice.one_in(3):
        return f"{2 * number.numerator}/{2 * number.denominator}"
    units, hundredths = divmod(int(abs(number) * 100), 100)
    return f"{'-' if number < 0 else ''}{units}.{hundredths:02}"


def _discretise(dice: Dice) -> dict[str, Any]:
    eta = Fraction(dice.between(1, 9), dice.pick((1, 2, 4, 10, 30, 49, 100)))
    labels = math.ceil(2 / eta)

    def value() -> Fraction | str:
        steps = dice.pick((labels, labels, 1, 10, 100))
        y = Fraction(2 * dice.between(0, steps), steps) - 1
        return spelt(dice, max(Fraction(-1), y - HAIR * dice.one_in(8)))

    return {"eta": spelt(dice, eta), "values": dice.several(1, 4, value)}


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


def _class_and_scale(dice: Dice) -> dict[str, Any]:
    unit, shift = dice.pick(_UNITS), dice.pick((0, -1, -3, 5, 0, -2, 10**17))
    rows = [] if dice.one_in(30) else dice.shuffled(_integer_rows(dice))
    if shift > 100:
        rows = rows[:5]
    alpha = unit * dice.between(1, 3) + HAIR * dice.one_in(12)
    table = [[unit * (k + shift) for k in row] for row in rows]
    if dice.one_in(5):
        return {"class": [[spelt(dice, v) for v in row] for row in table[:6]], "alpha": alpha}
    return {"class": table, "alpha": spelt(dice, alpha)}


def _shatters(dice: Dice) -> dict[str, Any]:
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
        dice.pick(rows)[dice.between(0, points - 1)] += dice.pick((unit / 2, -unit / 2, HAIR))
    tree = [(node.point, node.witness) for node in nodes]
    return {"class": dice.shuffled(rows), "alpha": alpha, "tree": tree}


GENERATORS = {
    "discretise": _discretise,
    "shatters": _shatters,
    "sfat": _class_and_scale,
    "certificate": _class_and_scale,
}
