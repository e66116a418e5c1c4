"""The exponential mechanism over all trees up to a depth, by dynamic programming.

The prior: a node above the last level is a leaf with probability 1/2. Otherwise it asks about a
feature chosen uniformly, and one of that feature's questions chosen uniformly. A leaf's level is
uniform. The total weight of a node's subtrees is then a sum, over its first question, of the
product of two such totals one level shallower.
"""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from dpspec._blas import one_thread
from dpspec.mechanisms import Coins

from .._columns import Floats
from .._sample import Integers
from .mechanism import Mechanism, pick_roundings
from .terms import Question, Split, Tree
from .tree_costs import LeafCosts
from .weights import POWER_ROUNDINGS, PowerSums, Weights


def sample_tree(
    X: Floats,
    labels: Integers,
    *,
    loss: Integers,
    questions: Sequence[Question],
    depth: int,
    epsilon: Fraction,
    coins: Coins,
) -> Tree:
    """Return a tree whose leaves are levels, with weight prior * b^-cost. It is (ε, 0)-DP.

    A record costs loss[label, level] >= 0 at the level of its leaf.
    """
    roundings = tree_roundings(loss.shape[1], len(questions), depth)
    mechanism = Mechanism(epsilon, int(loss.max()), roundings, coins)
    with one_thread():
        sampler = _TreeSampler(LeafCosts(X, labels, loss, questions), mechanism)
        return sampler.draw(np.arange(len(X)), depth)


def tree_roundings(levels: int, questions: int, depth: int) -> int:
    """Return the most roundings in the picks of one tree, which has a pick for each node."""
    per_weight = 2 * POWER_ROUNDINGS + levels + 2
    for _ in range(depth):
        per_weight = 2 * per_weight + questions + 3
    return ((2 << depth) - 1) * pick_roundings(per_weight)


class _TreeSampler:
    """Draws a tree from its root down. Rows and costs are as in `LeafCosts`."""

    def __init__(self, costs: LeafCosts, mechanism: Mechanism) -> None:
        questions, loss = costs.questions, costs.loss
        self._costs, self._questions, self._mechanism = costs, questions, mechanism
        asked = Counter(question.feature for question in questions)
        self._question_prior = Weights.of([0.5 / len(asked) / asked[q.feature] for q in questions])
        self._level_prior, self._half = Weights.of(1 / loss.shape[1]), Weights.of([0.5])
        self._power_sums = PowerSums(mechanism.base, len(costs.X) * int(loss.max()))

    def draw(self, rows: Integers, depth: int) -> Tree:
        """Return a subtree for these rows."""
        if depth:
            chosen = self._mechanism.pick(self._options(rows, depth))
            if chosen < len(self._questions):
                below = [self.draw(side, depth - 1) for side in self._costs.split(rows, chosen)]
                return Split(self._questions[chosen], *below)
        return self._mechanism.pick(self._power_sums.powers[self._costs.whole(rows)])

    def _options(self, rows: Integers, depth: int) -> Weights:
        """Return the total weight of the subtrees that start with each question, then of a leaf."""
        whole = self._costs.whole(rows)
        if depth == 1:
            return self._stump_options(whole, self._costs.singles(rows))
        pairs = self._costs.pairs(rows)
        if depth == 2:
            return self._two_level_options(whole, pairs)
        yes, no = [], []
        for at in range(len(self._questions)):
            inside, cost = self._costs.pairs(self._costs.split(rows, at)[0]), pairs[at, at]
            yes.append(self._two_level_options(cost, inside).sum()[None])
            no.append(self._two_level_options(whole - cost, pairs - inside).sum()[None])
        return self._with_prior(Weights.joined(yes), Weights.joined(no), whole)

    def _two_level_options(self, whole: Integers, pairs: Integers) -> Weights:
        singles = pairs.diagonal().T
        yes = self._stump_options(singles, pairs).sum()
        no = self._stump_options(whole - singles, singles - pairs).sum()
        return self._with_prior(yes, no, whole)

    def _stump_options(self, whole: Integers, yes: Integers) -> Weights:
        return self._with_prior(self._leaf(yes), self._leaf(whole[..., None, :] - yes), whole)

    def _with_prior(self, yes: Weights, no: Weights, whole: Integers) -> Weights:
        leaf = self._leaf(whole[..., None, :]) * self._half
        return Weights.joined([yes * no * self._question_prior, leaf])

    def _leaf(self, costs: Integers) -> Weights:
        return self._power_sums(costs) * self._level_prior
