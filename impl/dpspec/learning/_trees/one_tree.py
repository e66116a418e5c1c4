"""Fitting one tree to targets in [0, 1], and choosing privately between it and a sum."""

import numpy as np

from dpspec.mechanisms import Coins

from .._columns import Floats
from .._sample import Integers
from .mechanism import sample_each
from .rule import Scoring, SumOrTree, TreePlan
from .terms import Tree, map_leaves
from .tree_costs import least_cost
from .tree_sampler import sample_tree
from .weights import Weights


def fit_one_tree(X: Floats, y: Floats, plan: TreePlan, coins: Coins) -> Tree:
    """Return a tree of low capped absolute error. The cap is the cost's Δ."""
    tree = sample_tree(
        X,
        _nearest_levels(y, plan.levels),
        loss=_capped_loss(plan.levels, plan.cap),
        questions=plan.shape.questions,
        depth=plan.shape.depth,
        epsilon=plan.epsilon,
        coins=coins,
    )
    return map_leaves(tree, lambda level: level / (plan.levels - 1))


def prefers_one_tree(
    X: Floats, y: Floats, predictions: Floats, choice: SumOrTree, scoring: Scoring, coins: Coins
) -> bool:
    """Return whether the best tree seems to cost less than the predictions, despite its handicap.

    It is (ε, 0)-DP if each prediction depends on no other record: adding a record then raises each
    of the two costs by between 0 and the cap. That tree is never released.
    """
    shape, levels = choice.tree.shape, choice.tree.levels
    labels, loss = _nearest_levels(y, levels), _capped_loss(levels, scoring.cap, scoring.ignored)
    of_the_sum = loss[labels, _nearest_levels(predictions.clip(0, 1), levels)].sum()
    of_a_tree = least_cost(X, labels, loss=loss, questions=shape.questions, depth=shape.depth)
    costs = np.array([[of_the_sum, of_a_tree + scoring.handicap]])
    return sample_each(costs, Weights.of(1), choice.epsilon, coins, sensitivity=scoring.cap) == [1]


def _nearest_levels(values: Floats, count: int) -> Integers:
    return np.rint(values * (count - 1)).astype(np.int64)


def _capped_loss(count: int, cap: int, ignored: int = 0) -> Integers:
    levels = np.arange(count)
    return np.asarray((np.abs(levels[:, None] - levels) - ignored).clip(0, cap))
