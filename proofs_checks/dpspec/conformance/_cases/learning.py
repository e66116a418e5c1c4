"""Requests about classes of labels.

Random tables almost all have level 0, and lie inside the filter's radius. So classes are built from
point functions, whose level is high, and from clusters of labels that lie far apart.
"""

from fractions import Fraction
from typing import Any, TypeAlias

from .dice import Dice
from .sampling import on_a_tape

LabelRows: TypeAlias = list[list[int]]


def _random_table(dice: Dice, gap: int, most_points: int = 4) -> LabelRows:
    points, clusters = dice.between(1, most_points), dice.between(1, 3)

    def label() -> int:
        return 1 + gap * dice.between(0, clusters) + (gap > 2 and dice.one_in(3))

    return dice.several(1, 10, lambda: [label() for _ in range(points)])


def _point_functions(dice: Dice, gap: int, points: int) -> LabelRows:
    """Rows that leave a common one at one point each, by about `gap`."""
    low, spike = dice.between(1, 2), max(2, gap) + dice.between(0, 1)
    rows = [
        [low + spike if x == peak else low for x in range(points)] for peak in range(points + 1)
    ]
    return rows[: len(rows) - dice.one_in(3)]


def _tied(dice: Dice, gap: int) -> LabelRows:
    """Two families on adjacent labels of one point, so that both labels may be top labels."""
    family = _point_functions(dice, gap, dice.between(2, 5))
    return [[k, *row] for k in (1, 2) for row in family if not dice.one_in(4)]


def _jittered(dice: Dice, gap: int) -> LabelRows:
    rows = _point_functions(dice, gap, dice.between(2, 5))
    return [[k + dice.one_in(4) for k in row] for row in rows + rows[: dice.between(0, 4)]]


def _product(dice: Dice, gap: int) -> LabelRows:
    left, right = (_point_functions(dice, gap, dice.between(1, 3)) for _ in range(2))
    return [a + b for a in left for b in right]


def _union(dice: Dice, gap: int) -> LabelRows:
    """Two families whose common rows differ by 1 here and there."""
    rows = _point_functions(dice, gap, dice.between(2, 4))
    shift = [dice.between(0, 1) for _ in rows[0]]
    return rows + [[k + s for k, s in zip(row, shift, strict=True)] for row in rows]


def _plain_points(dice: Dice, gap: int) -> LabelRows:
    return _point_functions(dice, gap, dice.between(1, 7))


_FAMILIES = (_random_table, _plain_points, _tied, _jittered, _product, _union)


def _table(dice: Dice, gap: int) -> LabelRows:
    rows = dice.pick(_FAMILIES)(dice, gap) or [[1]]
    points, top = len(rows[0]), max(map(max, rows))
    rows += dice.several(0, 1, lambda: [dice.between(1, top) for _ in range(points)])
    order = dice.shuffled(range(points))
    flipped = dice.one_in(3)
    return dice.shuffled([[top + 1 - r[x] if flipped else r[x] for x in order] for r in rows])


def _class(dice: Dice) -> dict[str, Any]:
    return {"class": [] if dice.one_in(40) else _table(dice, dice.pick((1, 2, 1, 8)))}


def _decompose(dice: Dice) -> dict[str, Any]:
    return _class(dice) | {"levels": [dice.between(0, 4) for _ in range(4)]}


def _examples(dice: Dice, rows: LabelRows, count: int) -> list[tuple[int, int]]:
    truth, top = dice.pick(rows), max(map(max, rows))
    points = [dice.between(0, len(truth) - 1) for _ in range(count)]
    return [(x, dice.between(1, top) if dice.one_in(4) else truth[x]) for x in points]


def _step(dice: Dice) -> Fraction:
    return Fraction(dice.between(1, 3), dice.pick((2, 1, 10)))


def _reduce_tree_reg(dice: Dice) -> dict[str, Any]:
    rows, step = _table(dice, dice.pick((1, 2, 8))), _step(dice)
    examples = _examples(dice, rows, dice.pick((1, 2, 3, 5, 10)))
    member = dice.pick(rows)
    error = Fraction(sum(abs(member[x] - y) for x, y in examples), len(examples))
    return {
        "class": rows,
        "examples": examples,
        "threshold": error + step * dice.between(-1, 12) / 3,
        "step": step,
        "level": dice.pick((1, 1, 2, 3)),
    }


def _filter(dice: Dice) -> dict[str, Any]:
    """A g that is near a member, or as far from it as some round's radius, give or take."""
    chi = dice.pick((1, 2, 1, 5))
    radii = [6 + chi + j * (4 + 2 * chi) for j in range(3)]
    rows = _table(dice, dice.pick((2, radii[0], radii[1], radii[2], 3, 50)))

    def moved(label: int) -> int:
        move = dice.pick(radii) + dice.between(-2, 1) if dice.one_in(4) else dice.between(0, 1)
        return label - move if label > move and dice.one_in(2) else label + move

    return {
        "class": [] if dice.one_in(60) else rows,
        "g": [moved(label) for label in dice.pick(rows)],
        "chi": chi,
        "lbar": dice.pick((1, 2, 1, 3)),
    }


def _reg_learn(dice: Dice) -> dict[str, Any]:
    gap = dice.pick((2, 1, 3, 12))
    rows = (_random_table(dice, gap, 3) if dice.one_in(2) else _table(dice, gap))[:8]
    first_part, groups, size = dice.between(1, 3), dice.between(1, 4), dice.between(1, 2)
    count = first_part + groups * size + dice.between(0, groups - 1)
    return {
        "class": rows,
        "labels": max(2, *map(max, rows)) + dice.one_in(3),
        "examples": _examples(dice, rows, count),
        "first_part": first_part,
        "groups": groups,
        "noise_base": Fraction(dice.pick(("2", "3/2", "3"))),
        "step": _step(dice),
        "level": dice.between(1, 2),
        "slack": Fraction(dice.between(0, 6), 2) if dice.one_in(3) else None,
        "chi": dice.pick((1, 2, 5)),
        "lbar": dice.between(1, 2),
        "rounds": dice.pick((0, None, None, 1)),
        "radius": dice.pick((None, None, 1, 2)),
        "set_size": dice.between(1, 3),
        "selection_base": Fraction(dice.pick(("3", "2", "5/2"))),
        "delta": Fraction(dice.pick(("1", "1/2"))),
        **on_a_tape(dice, most_draws=3, length=64),
    }


GENERATORS = {
    "level": _class,
    "soa": _class,
    "decompose": _decompose,
    "reduce_tree_reg": _reduce_tree_reg,
    "filter": _filter,
    "reg_learn": _reg_learn,
}
