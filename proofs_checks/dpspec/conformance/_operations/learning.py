"""Irreducibility and the stages of the private learner: the reference's answers, and requests.

Random tables almost all have level 0, and lie inside the filter's radius. So classes are built from
point functions, whose level is high, and from clusters of labels that lie far apart.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, TypeAlias

from dpspec.definitions import InputError, LabelledClass
from dpspec.definitions._numbers import Exact
from dpspec.definitions._reducing_trees import Path, leaves
from dpspec.definitions._trees import Pair
from dpspec.dimension import decompose, level, soa
from dpspec.dimension._irreducibility.subclasses import Labels
from dpspec.learning import RegLearn, StabilityFilter, reduce_tree_reg
from dpspec.mechanisms import Coins

from .._encodings import (
    INTEGER,
    LABEL_CLASS,
    LABELS,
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
from .sampling import ExactSampler, random_tape

Rows: TypeAlias = Sequence[Labels]

_PAIRS = list_of(pair(NATURAL, POSITIVE))
_LEARNER = {
    "class": LABEL_CLASS,
    "labels": POSITIVE,
    "examples": _PAIRS,
    "first_part": POSITIVE,
    "groups": POSITIVE,
    "noise_base": RATIONAL,
    "step": RATIONAL,
    "level": POSITIVE,
    "slack": or_else(RATIONAL, None),
    "chi": POSITIVE,
    "lbar": POSITIVE,
    "rounds": or_else(NATURAL, None),
    "radius": or_else(POSITIVE, None),
    "set_size": POSITIVE,
    "selection_base": RATIONAL,
    "delta": RATIONAL,
}
LabelRows: TypeAlias = list[list[int]]


def written_level(number: float) -> int | str:
    """Return a level as the protocol writes it."""
    return "inf" if number == math.inf else int(number)


def _level(rows: Rows) -> int | str:
    return written_level(level(rows))


def _decompose(rows: Rows, levels: Sequence[int]) -> list[Path]:
    return [path for path, _ in leaves(decompose(rows, levels), LabelledClass.of(rows))]


def _reduce_tree_reg(
    rows: Rows, examples: Sequence[Pair], threshold: Exact, step: Exact, lprime: int
) -> dict[str, Any]:
    found = reduce_tree_reg(rows, examples, threshold=threshold, step=step, level=lprime)
    return {"round": found.round, "hypotheses": found.hypotheses}


def _filter(rows: Rows, g: Labels, chi: int, lbar: int) -> list[Labels]:
    if not g:
        raise InputError("g is empty. Give it one integer for each point.")
    return StabilityFilter(rows, chi=chi, lbar=lbar)(g)


def learner_settings(arguments: Sequence[Any]) -> dict[str, Any]:
    """Return the arguments of `reg_learn`, other than `draws` and `tape`, by name."""
    return dict(zip(_LEARNER, arguments, strict=True))


def _reg_learn(coins: Coins, *arguments: Any) -> Labels | None:
    settings = learner_settings(arguments)
    rows, examples = settings.pop("class"), settings.pop("examples")
    bases = settings.pop("noise_base"), settings.pop("selection_base")
    return RegLearn(rows, bases=bases, **settings).sample(examples, coins)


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


def _random_class(dice: Dice) -> dict[str, Any]:
    return {"class": [] if dice.one_in(40) else _table(dice, dice.pick((1, 2, 1, 8)))}


def _random_decompose(dice: Dice) -> dict[str, Any]:
    return _random_class(dice) | {"levels": [dice.between(0, 4) for _ in range(4)]}


def _examples(dice: Dice, rows: LabelRows, count: int) -> list[tuple[int, int]]:
    truth, top = dice.pick(rows), max(map(max, rows))
    points = [dice.between(0, len(truth) - 1) for _ in range(count)]
    return [(x, dice.between(1, top) if dice.one_in(4) else truth[x]) for x in points]


def _step(dice: Dice) -> Fraction:
    return Fraction(dice.between(1, 3), dice.pick((2, 1, 10)))


def _random_reduce_tree_reg(dice: Dice) -> dict[str, Any]:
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


def _random_filter(dice: Dice) -> dict[str, Any]:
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


def _random_reg_learn(dice: Dice) -> dict[str, Any]:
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
        **random_tape(dice, most_draws=3, length=64),
    }


OPERATIONS = [
    Operation("level", {"class": LABEL_CLASS}, or_else(NATURAL, "inf"), _level, _random_class),
    Operation("soa", {"class": LABEL_CLASS}, LABELS, soa, _random_class),
    Operation(
        "decompose",
        {"class": LABEL_CLASS, "levels": list_of(NATURAL)},
        list_of(_PAIRS),
        _decompose,
        _random_decompose,
    ),
    Operation(
        "reduce_tree_reg",
        {
            "class": LABEL_CLASS,
            "examples": _PAIRS,
            "threshold": RATIONAL,
            "step": RATIONAL,
            "level": POSITIVE,
        },
        record({"round": or_else(POSITIVE, None), "hypotheses": list_of(LABELS)}),
        _reduce_tree_reg,
        _random_reduce_tree_reg,
    ),
    Operation(
        "filter",
        {"class": LABEL_CLASS, "g": list_of(INTEGER), "chi": POSITIVE, "lbar": POSITIVE},
        list_of(LABELS),
        _filter,
        _random_filter,
    ),
    ExactSampler(
        "reg_learn", _LEARNER, or_else(LABELS, None), _reg_learn, _random_reg_learn
    ).on_tape(),
]
