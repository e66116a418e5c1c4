"""Fitting a sum of curves and trees to targets in [0, 1].

Each step of a sum is an exponential mechanism on the records' residuals. A residual depends on one
record and on earlier outputs alone, so the steps' ε add up. A step's ε may depend on earlier
outputs, but every run spends the same total, so its probabilities on two neighbouring tables differ
by at most the factor e^ε.
"""

import itertools
import math
from collections.abc import Sequence
from fractions import Fraction

import attrs
import numpy as np

from dpspec.mechanisms import Coins

from .._columns import Column, Floats, Numeric
from .._sample import Integers
from .cuts import cuts_of
from .mechanism import sample_chains, sample_each
from .one_tree import fit_one_tree, prefers_one_tree
from .rule import (
    LEAST_BUDGET_FOR_A_ROUND,
    SumPlan,
    TreeShape,
    comparison,
    curve_bins,
    least_epsilon,
    wanted_epsilon,
)
from .terms import Curve, Terms, Tree, leaves, map_leaves, pruned, step_numbers, tree_values
from .tree_sampler import sample_tree
from .weights import Weights

_LEAST_SPREAD = 2**-8

# A prior weight falls as a power of the distance in levels: from 0, or from the neighbouring step.
_SIZE_UNIT = 4
_LEAF_DECAY, _STEP_DECAY, _JUMP_DECAY = 0.5, 0.15, 1.7
# A leaf has no neighbours to hold it, so its prior has thin tails. This is about one spread.
_LEAF_WIDTH = 17

_SHARE_FOR_THE_FEATURE = Fraction(1, 5)
_SHARE_FOR_THE_QUESTIONS = Fraction(13, 20)
_BINS_TO_COMPARE_FEATURES = 10
# The sum of m random signs has a mean size of sqrt(2m / π), which favours a feature of many bins.
_LEAN_BY_CHANCE = 0.8

# For a residual below, at or above 0: the cost of a small step down, of none, and of one up. The
# middle row matters where many targets are equal, as counts are.
_SIGN_LOSS = np.array([[0, 1, 2], [1, 0, 1], [2, 1, 0]])


def fit_sum(
    X: Floats, y: Floats, features: Sequence[Column], rows: int, plan: SumPlan, coins: Coins
) -> Terms | Tree:
    """Return a median, curves for what it leaves, and trees for what they leave.

    If the plan's choice falls on one tree, that is returned instead. It takes the ε that the rounds
    have not spent. `rows` is the public n, which also counts the records that have no target.
    """
    constant = sample_median(y, np.linspace(0, 1, plan.centres), plan.median, coins)
    residuals = y - constant
    spreads = np.geomspace(_LEAST_SPREAD, 1, plan.spreads)
    spread = sample_median(np.abs(residuals), spreads, plan.median, coins)
    booster = Booster(X, features, rows, _levels(spread, plan.levels), coins)
    curves: list[Curve] = []
    trees: list[Tree] = []
    for_curves, for_trees, choice = list(plan.curves), list(plan.trees), plan.choice
    while for_curves or for_trees:
        if for_curves:
            whole_round = for_curves.pop(0)
            for_feature = whole_round * _SHARE_FOR_THE_FEATURE
            share = whole_round - for_feature
            left = share + sum(for_curves + for_trees)
            feature = booster.feature(residuals, for_feature, left)
            lacking = wanted_epsilon(features[feature], rows, left) - share
            share += _take(lacking, rows, for_trees, for_curves)
        else:
            feature, share = None, for_trees.pop(0)
        # The sum shows as much as it can before the choice. This is reached once in every run.
        if choice and (later := sum(for_curves + for_trees)) < choice.tree.epsilon:
            scoring = comparison(rows, len(curves) + len(trees), spread)
            if prefers_one_tree(X, y, y - residuals, choice, scoring, coins):
                return fit_one_tree(X, y, attrs.evolve(choice.tree, epsilon=share + later), coins)
            choice = None
        if feature is None:
            trees.append(booster.tree(residuals, plan.shape, share))
            residuals = residuals - tree_values(trees[-1], X)
        else:
            curves.append(booster.curve(residuals, feature, share))
            residuals = residuals - curves[-1](X, features)
    return Terms(constant, curves, trees)


def _take(lacking: Fraction, rows: int, *rounds: list[Fraction]) -> Fraction:
    """Remove the ε that is lacking from the last rounds, and return it.

    A round that would keep too little to be of use gives its whole share.
    """
    taken = Fraction(0)
    for shares in rounds:
        while shares and taken < lacking:
            taken += shares.pop()
            if rows * (taken - lacking) >= LEAST_BUDGET_FOR_A_ROUND:
                shares.append(taken - lacking)
                return lacking
    return taken


def sample_median(values: Floats, levels: Floats, epsilon: Fraction, coins: Coins) -> float:
    """Return one of the increasing levels, near the median of the values."""
    costs = _rank_costs(np.zeros(len(values), np.int64), 1, values, levels)
    return float(levels[sample_each(costs, Weights.of(1), epsilon, coins)[0]])


def _levels(spread: float, count: int) -> Floats:
    """Return levels from -1 to 1: evenly spaced within half the spread, and geometric beyond."""
    end = math.asinh(2 / spread)
    return np.sinh(np.linspace(-end, end, count)) * spread / 2


def _rank_costs(groups: Integers, count: int, values: Floats, levels: Floats) -> Integers:
    """Return max(#below, #above) for each group and level, which is least at the group's median.

    A record raises it by 0 or 1, in its own group alone, whatever the size of its value.
    """
    nearest = ((levels[1:] + levels[:-1]) / 2).searchsorted(values)
    at = np.bincount(groups * len(levels) + nearest, minlength=count * len(levels))
    up_to = at.reshape(count, -1).cumsum(axis=1)
    return np.asarray(np.maximum(up_to - at.reshape(count, -1), up_to[:, -1:] - up_to))


class Booster:
    """The steps of a sum. They choose where the residuals' signs lean, and then medians."""

    def __init__(
        self, X: Floats, features: Sequence[Column], rows: int, levels: Floats, coins: Coins
    ) -> None:
        self._X, self._features, self._levels, self._coins = X, features, levels, coins
        self._rows, self._needs = rows, [least_epsilon(feature, rows) for feature in features]
        self._coarse = [
            step_numbers(cuts_of(feature, _BINS_TO_COMPARE_FEATURES), values)
            for feature, values in zip(features, X.T, strict=True)
        ]
        offsets = np.arange(len(levels)) - len(levels) // 2
        sizes = 1 + np.abs(offsets) / _SIZE_UNIT
        self._leaf_prior = Weights.of(sizes**-_LEAF_DECAY * np.exp(-((offsets / _LEAF_WIDTH) ** 2)))
        self._step_prior = Weights.of(sizes**-_STEP_DECAY)
        jumps = (1 + np.abs(offsets[:, None] - offsets)) ** -_JUMP_DECAY
        self._jump_prior = Weights.of(jumps / jumps.sum(axis=1, keepdims=True))

    def _signs(self, residuals: Floats) -> Integers:
        """Return each residual's row of `_SIGN_LOSS`. One that rounds to level 0 is a tie."""
        tie = self._levels[(len(self._levels) + 1) // 2] / 2
        return np.array([-tie, tie]).searchsorted(residuals)

    def feature(self, residuals: Floats, epsilon: Fraction, to_spend: Fraction) -> int:
        """Return a feature, if possible one whose curve needs at most `to_spend`. It is (ε, 0)-DP.

        Its cost is the least `_SIGN_LOSS` in each of its bins, and a public handicap.
        """
        offered = [at for at, need in enumerate(self._needs) if need <= to_spend]
        offered = offered or list(range(len(self._needs)))
        signs, costs = self._signs(residuals), []
        for at in offered:
            bins = len(cuts_of(self._features[at], _BINS_TO_COMPARE_FEATURES)) + 1
            counts = np.bincount(3 * self._coarse[at] + signs, minlength=3 * bins).reshape(-1, 3)
            by_chance = round(_LEAN_BY_CHANCE * math.sqrt(self._rows * bins))
            costs.append((counts @ _SIGN_LOSS).min(axis=1).sum() + by_chance)
        (chosen,) = sample_each(
            np.array([costs]),
            Weights.of(1),
            epsilon,
            self._coins,
            sensitivity=int(_SIGN_LOSS.max()),
        )
        return offered[chosen]

    def curve(self, residuals: Floats, feature: int, epsilon: Fraction) -> Curve:
        """Return a step function of the feature. It is (ε, 0)-DP."""
        cuts = cuts_of(self._features[feature], curve_bins(self._rows * epsilon))
        steps = step_numbers(cuts, self._X[:, feature])
        costs = _rank_costs(steps, len(cuts) + 1, residuals, self._levels)
        if isinstance(self._features[feature], Numeric):
            (chosen,) = sample_chains(
                costs[None],
                lambda _: self._jump_prior,
                prior=self._step_prior,
                sensitivity=1,
                epsilon=epsilon,
                coins=self._coins,
            )
        else:
            chosen = sample_each(costs, self._leaf_prior, epsilon, self._coins)
        return Curve(feature, cuts, (tuple(self._levels[chosen].tolist()),))

    def tree(self, residuals: Floats, shape: TreeShape, epsilon: Fraction) -> Tree:
        """Return a tree. It is (ε, 0)-DP."""
        for_questions = _SHARE_FOR_THE_QUESTIONS * epsilon
        guesses = sample_tree(
            self._X,
            self._signs(residuals),
            loss=_SIGN_LOSS,
            questions=shape.questions,
            depth=shape.depth,
            epsilon=for_questions,
            coins=self._coins,
        )
        numbers = itertools.count()
        numbered = pruned(map_leaves(guesses, lambda _: next(numbers)), self._features)
        groups = tree_values(numbered, self._X).astype(np.int64)
        costs = _rank_costs(groups, next(numbers), residuals, self._levels)
        kept = list(map(int, leaves(numbered)))
        chosen = sample_each(costs[kept], self._leaf_prior, epsilon - for_questions, self._coins)
        return map_leaves(numbered, lambda n: float(self._levels[chosen[kept.index(int(n))]]))
