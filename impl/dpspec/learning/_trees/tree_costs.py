"""What the leaves of all small trees cost, counted together, and the least cost of any tree."""

import functools
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from dpspec._blas import one_thread

from .._columns import Floats
from .._sample import Integers
from .terms import Question

# Answers are counted this many at a time. It is below 2^24, so counts in float32 are exact.
_ANSWERS_AT_ONCE = 1 << 22


class LeafCosts:
    """A record costs loss[label, level] >= 0. A *cost* array ends in an axis of levels.

    `rows` are increasing positions among the records, which are put in the order of their labels.
    """

    def __init__(
        self, X: Floats, labels: Integers, loss: Integers, questions: Sequence[Question]
    ) -> None:
        order = labels.argsort(kind="stable")
        self.X, self._labels, self.loss = X[order], labels[order], loss
        self.questions, self._count = questions, len(questions)
        self._features, self._lows, self._highs = map(np.array, zip(*questions, strict=True))

    def split(self, rows: Integers, question: int) -> tuple[Integers, Integers]:
        """Return the rows that answer yes to the question at this position, and the others."""
        yes = self.questions[question].answers(self.X)[rows]
        return rows[yes], rows[~yes]

    def whole(self, rows: Integers) -> Integers:
        """Return the cost of the rows."""
        return np.bincount(self._labels[rows], minlength=len(self.loss)) @ self.loss

    def singles(self, rows: Integers) -> Integers:
        """Return the cost of the rows that answer yes, for each question."""
        counts = np.zeros((len(self.loss), self._count))
        for label, part in self._by_label(rows):
            counts[label] += self._answers(part).sum(axis=0)
        return self._costs_of(counts)

    def pairs(self, rows: Integers) -> Integers:
        """Return the cost of the rows that answer yes twice, for each pair of questions."""
        counts = np.zeros((len(self.loss), self._count, self._count))
        for label, part in self._by_label(rows):
            answers = np.unpackbits(self._bits[part], axis=1, count=self._count).astype(np.float32)
            counts[label] += answers.T @ answers
        return self._costs_of(counts)

    def _costs_of(self, counts: Floats) -> Integers:
        # Whole numbers below 2^53, so the floats are exact in whatever order they are added.
        costs = np.tensordot(self.loss.astype(np.float64), counts, (0, 0)).astype(np.int64)
        # The levels stay outermost in memory, where numpy reduces over them fastest.
        return np.moveaxis(costs, 0, -1)

    def _by_label(self, rows: Integers) -> Iterator[tuple[int, Integers]]:
        most = max(1, _ANSWERS_AT_ONCE // self._count)
        bounds = self._labels[rows].searchsorted(np.arange(len(self.loss) + 1)).tolist()
        for label in range(len(self.loss)):
            for start in range(bounds[label], bounds[label + 1], most):
                yield label, rows[start : min(start + most, bounds[label + 1])]

    def _answers(self, rows: Integers) -> NDArray[np.bool_]:
        values = self.X[rows][:, self._features]
        return np.asarray((self._lows <= values) & (values < self._highs))

    @functools.cached_property
    def _bits(self) -> NDArray[np.uint8]:
        """Every answer, kept since pairs are counted many times, and of few questions."""
        bits = np.empty((len(self.X), (self._count + 7) // 8), np.uint8)
        for _, part in self._by_label(np.arange(len(self.X))):
            bits[part] = np.packbits(self._answers(part), axis=1)
        return bits


def least_cost(
    X: Floats, labels: Integers, *, loss: Integers, questions: Sequence[Question], depth: int
) -> int:
    """Return the least cost of a tree of depth at most 1, 2 or 3.

    Adding a record raises every tree's cost, and so the least, by between 0 and max(loss).
    """
    costs, rows = LeafCosts(X, labels, loss, questions), np.arange(len(X))
    whole = costs.whole(rows)
    with one_thread():
        if depth == 1:
            return int(_least_of_stumps(whole, costs.singles(rows)))
        pairs = costs.pairs(rows)
        if depth == 2:
            return _least_of_two_levels(whole, pairs)
        totals = []
        for at in range(len(questions)):
            inside, cost = costs.pairs(costs.split(rows, at)[0]), pairs[at, at]
            outside = _least_of_two_levels(whole - cost, pairs - inside)
            totals.append(_least_of_two_levels(cost, inside) + outside)
        return min(totals)


def _least_of_two_levels(whole: Integers, pairs: Integers) -> int:
    singles = pairs.diagonal().T
    no = _least_of_stumps(whole - singles, singles - pairs)
    return int((_least_of_stumps(singles, pairs) + no).min())


def _least_of_stumps(whole: Integers, yes: Integers) -> Integers:
    """A question never raises the least cost, so a leaf needs no case of its own."""
    no = whole[..., None, :] - yes
    return np.asarray((yes.min(axis=-1) + no.min(axis=-1)).min(axis=-1))
