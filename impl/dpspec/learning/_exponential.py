"""The exponential-mechanism learner, the baseline for finite classes."""

import numpy as np
from numpy.typing import NDArray

from dpspec.definitions._numbers import RationalLike, whole
from dpspec.dimension._irreducibility.subclasses import Labels, Rows, label_rows
from dpspec.mechanisms import Coins, Exponential

from ._sample import Examples, Integers, as_sample, as_table, summed_errors


class ExponentialLearner:
    """A learner for a class F with labels 1..K that is (ε, 0)-DP when one example is replaced.

    It returns f with weight b^-E(f), where E(f) = sum_i |f(x_i) - y_i| moves by at most K - 1 and
    b <= e^(ε / (2 (K - 1))). The distinct members are offered to the coins in lexicographic order.
    """

    def __init__(self, functions: Rows, *, labels: int, epsilon: RationalLike) -> None:
        self._labels = whole(labels, "labels", least=2)
        self._table = as_table(label_rows(functions), self._labels)
        self._mechanism = mechanism_for(self._labels, epsilon)

    def sample(self, examples: Examples, coins: Coins) -> Labels:
        """Return the labels of the chosen hypothesis. Examples are (point, label)."""
        sample = as_sample(examples, self._table.shape[1], self._labels)
        return tuple(self._table[choose(self._mechanism, self._table, sample, coins)].tolist())


def mechanism_for(labels: int, epsilon: RationalLike) -> Exponential:
    """Return the mechanism that is (ε, 0)-DP for summed errors between labels in 1..K."""
    return Exponential.calibrated(epsilon, sensitivity=labels - 1)


def choose(
    mechanism: Exponential, table: NDArray[np.integer], sample: Integers, coins: Coins
) -> int:
    """Return the position of a row of `table`, scoring each by minus its summed error."""
    scores = -summed_errors(table, sample)
    return mechanism.sample(scores.tolist(), coins)
