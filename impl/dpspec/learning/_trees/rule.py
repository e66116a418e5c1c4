"""The one rule that sizes a fit, from the features' descriptions, the number of rows n and ε.

Privacy holds whatever it chooses, so long as the shares add up to ε. The constants were tuned on
the tables of `benchmarks/trees`, less those that are held out there.
"""

import math
from collections.abc import Sequence
from fractions import Fraction

import attrs

from dpspec.definitions import InputError
from dpspec.definitions._numbers import whole

from .._columns import Column, Numeric, size
from .cuts import questions_about
from .terms import Question

MAX_DEPTH = 3
MAX_ROUNDS = 1000

# What a table can pay for is measured by its *budget* n ε.
_BUDGET_FOR_A_SUM = 1400
_BUDGET_FOR_FULL_DEPTH = 500

MOST_TREE_BINS = 16
# Time grows as the number of questions to the power of the depth.
_MOST_QUESTIONS = {3: 64, 2: 400}
_LEAST_BINS = {3: 5, 2: 2}

_LEVELS = 33
# A low cap makes each row count for more. But it draws a leaf to the commonest target and not to
# the median, which is worse where the budget pays for few questions. It is in levels.
_CAP_TIMES_ROOT_BUDGET = 110
_LEAST_CAP, _MOST_CAP = 4, 12

_CURVES_PER_FEATURE = 1.25
_CURVES_PER_ROOT_BUDGET = 0.11
_TREES_PER_ROOT_BUDGET = 0.035
_MOST_TREES = 8
_DEPTH_IN_A_SUM = 2
# Round i of the curves has the weight i^-0.2, since the first ones take the largest effects.
_CURVE_DECAY = 0.2
_TREE_WEIGHT = 0.8
# The centre and the spread are each a median, found to within a few hundredths of the rows.
_BUDGET_FOR_A_MEDIAN = 60
_MOST_FOR_A_MEDIAN = Fraction(1, 10)
_CURVE_BINS_PER_ROOT_BUDGET = 0.7
MOST_CURVE_BINS = 64
# With less than this for each category, its median is mostly the prior's noise.
_BUDGET_FOR_A_CATEGORY = 20
_WANTED_OVER_LEAST = Fraction(7, 4)
LEAST_BUDGET_FOR_A_ROUND, _BUDGET_SPARED = 120, 250

# One tree gains little from more than this, so a sum can keep that much back until it must choose.
_BUDGET_KEPT_FOR_ONE_TREE = 900
_CHOICE_PER_ROOT_BUDGET = 3
# Later rounds mend small errors, but seldom the large ones of a missed interaction. So the choice
# counts the part of an error that lies between these two numbers of spreads.
_IGNORED_SPREADS, _MOST_SPREADS = 0.5, 3
# The spreads, in levels, to which the comparison is scaled. A smaller one is lost in the rounding.
_LEAST_SCALE, _MOST_SCALE = 0.5, 4
# What a sum has yet to gain, for each row and in caps: in its first rounds, and in its last.
_EARLY_HANDICAP, _LASTING_HANDICAP = 0.11, 0.045


@attrs.frozen(kw_only=True)
class TreeSettings:
    """What a user may fix in the rule's place. With `rounds` = 1 the model is one tree."""

    rounds: int | None = None
    depth: int | None = None

    def __attrs_post_init__(self) -> None:
        for name, most in ("rounds", MAX_ROUNDS), ("depth", MAX_DEPTH):
            if (value := getattr(self, name)) is not None and whole(value, name, least=1) > most:
                raise InputError(f"{name}={value} is too large. Use from 1 to {most}.")


@attrs.frozen
class TreeShape:
    """The trees of at most this depth on these questions."""

    depth: int
    questions: Sequence[Question]


@attrs.frozen
class TreePlan:
    """One tree, whose leaves take `levels` evenly spaced values. The `cap` is in levels."""

    shape: TreeShape
    levels: int
    cap: int
    epsilon: Fraction


@attrs.frozen
class SumOrTree:
    """The ε of the choice between a sum and one `tree`, which needs at least its own ε."""

    tree: TreePlan
    epsilon: Fraction


@attrs.frozen
class Scoring:
    """How the choice scores a model: a row costs its error less `ignored`, from 0 up to `cap`.

    Both are in levels. The `handicap` is added to the cost of one tree.
    """

    ignored: int
    cap: int
    handicap: int


@attrs.frozen
class SumPlan:
    """The ε of each of the two medians, of each round that adds a curve, and of each tree.

    The last three are how many values the two medians, and then any step or leaf, may take.
    """

    shape: TreeShape
    median: Fraction
    curves: Sequence[Fraction]
    trees: Sequence[Fraction]
    choice: SumOrTree | None = None
    centres: int = 4097
    spreads: int = 33
    levels: int = 97


def plan(
    features: Sequence[Column], rows: int, epsilon: Fraction, settings: TreeSettings
) -> TreePlan | SumPlan:
    """Return what to fit."""
    budget = float(rows * epsilon)
    if settings.rounds == 1 or (settings.rounds is None and budget < _BUDGET_FOR_A_SUM):
        return _one_tree(features, rows, epsilon, settings)
    choice = None if settings.rounds else _choice(features, rows, epsilon, settings)
    root = math.sqrt(budget)
    curves = math.ceil(min(_CURVES_PER_FEATURE * len(features), _CURVES_PER_ROOT_BUDGET * root))
    curves = max(1, curves)  # A tiny budget is 0 as a float.
    trees = min(_MOST_TREES, math.floor(_TREES_PER_ROOT_BUDGET * root))
    if settings.rounds:
        trees = settings.rounds * trees // (curves + trees)
        curves = settings.rounds - trees
    median = min(Fraction(_BUDGET_FOR_A_MEDIAN, rows), _MOST_FOR_A_MEDIAN * epsilon)
    falling = [(1 + at) ** -_CURVE_DECAY for at in range(curves)]
    weights = [round(1000 * weight) for weight in (*falling, *[_TREE_WEIGHT] * trees)]
    for_rounds = epsilon - 2 * median - (choice.epsilon if choice else 0)
    shares = [for_rounds * weight / sum(weights) for weight in weights]
    shape = _shape(features, settings.depth or _DEPTH_IN_A_SUM)
    return SumPlan(shape, median, shares[:curves], shares[curves:], choice)


def _one_tree(
    features: Sequence[Column], rows: int, epsilon: Fraction, settings: TreeSettings
) -> TreePlan:
    budget = float(rows * epsilon)
    shape = _shape(features, settings.depth or MAX_DEPTH - (budget < _BUDGET_FOR_FULL_DEPTH))
    cap = round(_CAP_TIMES_ROOT_BUDGET / math.sqrt(max(1, budget)))
    return TreePlan(shape, _LEVELS, min(_MOST_CAP, max(_LEAST_CAP, cap)), epsilon)


def _choice(
    features: Sequence[Column], rows: int, epsilon: Fraction, settings: TreeSettings
) -> SumOrTree:
    tree = _one_tree(features, rows, Fraction(_BUDGET_KEPT_FOR_ONE_TREE, rows), settings)
    budget = round(_CHOICE_PER_ROOT_BUDGET * math.sqrt(rows * epsilon))
    return SumOrTree(tree, Fraction(budget, rows))


def comparison(rows: int, rounds: int, spread: float) -> Scoring:
    """Return how to compare one tree with a sum that has had so many rounds.

    Where the spread is too small for the rounds' gains to show, the sum counts as having had none.
    """
    in_levels = spread * (_LEVELS - 1)
    shown = rounds if in_levels >= _LEAST_SCALE else 0
    scale = min(_MOST_SCALE, max(_LEAST_SCALE, in_levels))
    ignored = round(_IGNORED_SPREADS * scale)
    cap = round(_MOST_SPREADS * scale) - ignored
    to_gain = _EARLY_HANDICAP / (1 + shown) ** 2 + _LASTING_HANDICAP
    return Scoring(ignored, cap, round(to_gain * rows * cap))


def least_epsilon(feature: Column, rows: int) -> Fraction:
    """Return the least ε at which a feature's curve is worth having. A number takes fewer bins."""
    return Fraction(
        0 if isinstance(feature, Numeric) else _BUDGET_FOR_A_CATEGORY * size(feature), rows
    )


def wanted_epsilon(feature: Column, rows: int, left: Fraction) -> Fraction:
    """Return the ε that a feature's curve should have. Beyond its least, it spares one round."""
    least = least_epsilon(feature, rows)
    return max(least, min(least * _WANTED_OVER_LEAST, left - Fraction(_BUDGET_SPARED, rows)))


def curve_bins(budget: Fraction) -> int:
    """Return the most bins for a curve with this n ε."""
    return min(MOST_CURVE_BINS, max(2, round(_CURVE_BINS_PER_ROOT_BUDGET * math.sqrt(budget))))


def _shape(features: Sequence[Column], deepest: int) -> TreeShape:
    """Return the deepest, then the finest, trees that can be summed over in good time."""
    for depth in range(deepest, 1, -1):
        fitting = None
        for bins in range(_LEAST_BINS[depth], MOST_TREE_BINS + 1):
            if len(questions := questions_about(features, bins)) > _MOST_QUESTIONS[depth]:
                break
            fitting = questions
        if fitting:
            return TreeShape(depth, fitting)
    return TreeShape(1, questions_about(features, MOST_TREE_BINS))
