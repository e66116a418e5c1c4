"""Sample sizes and error bounds, for hypotheses and labels in [-1, 1]."""

import math
from fractions import Fraction

import attrs
import numpy as np

from dpspec.definitions import InputError
from dpspec.definitions._numbers import whole
from dpspec.dimension._matrix import Matrix

from ._task import ListedClassTask

# The hypothesis 0 is within 1 of every label, so no one needs data for this excess error.
TRIVIAL_ERROR = 1
_DENOMINATOR = 10**6


@attrs.frozen(kw_only=True)
class SampleSizes:
    """What each learner needs at scale η, for a class of `members` hypotheses with sfat_η <= d.

    `bins` is the number K of labels to which the exponential mechanism rounds, if it does.
    """

    sfat: int
    members: int
    eta: Fraction
    epsilon: Fraction
    delta: Fraction
    beta: Fraction
    bins: int | None = None

    def __attrs_post_init__(self) -> None:
        if whole(self.sfat, "sfat") >= whole(self.members, "members", least=1).bit_length():
            raise InputError(
                f"A class of {self.members} hypotheses cannot have sfat {self.sfat}, which takes "
                f"2^{self.sfat}. Mend one of the two."
            )
        for name, below in ("eta", 1), ("delta", 1), ("beta", 1), ("epsilon", 10**4):
            if not 1e-50 < getattr(self, name) < below:
                raise InputError(f"{name} is out of range. Pass a value between 0 and {below}.")

    @property
    def reglearn_error(self) -> Fraction:
        """The excess error 30 (d + 2) η of Theorem 44, without its unknown multiple of η."""
        return 30 * (self.sfat + 2) * self.eta

    @property
    def vacuous(self) -> bool:
        """Whether predicting 0 everywhere meets that bound."""
        return self.reglearn_error >= TRIVIAL_ERROR

    @property
    def reglearn_log10_examples(self) -> float:
        """log10 of Theorem 44's n = C l fat (2d + 6)^(d + 5) ln^3(d l / (ε δ β η)) / (ε η^4).

        C, l and fat are taken to be 1, and so are d and the logarithm where they are less. The
        theorem is stated for ε up to 1, so a larger ε counts as 1.
        """
        d, epsilon = self.sfat, min(self.epsilon, Fraction(1))
        logarithm = max(1, math.log(max(d, 1)) - _ln(epsilon, self.delta, self.beta, self.eta))
        ln_examples = (d + 5) * math.log(2 * d + 6) + 3 * math.log(logarithm)
        return (ln_examples - _ln(epsilon) - 4 * _ln(self.eta)) / math.log(10)

    @property
    def first_useful(self) -> "SampleSizes":
        """The plan at the scale below which the bound says something, if sfat does not grow."""
        return attrs.evolve(self, eta=Fraction(TRIVIAL_ERROR, 30 * (self.sfat + 2)))

    @property
    def exponential_error(self) -> Fraction:
        """η, and what rounding costs: up to 2/K in the chosen member's error, and in the best's."""
        return self.eta + (Fraction(4, self.bins) if self.bins else 0)

    @property
    def exponential_examples(self) -> int:
        """An n for which the exponential mechanism has that excess error with probability 1 - β.

        Errors lie in [0, 2]. By Hoeffding's inequality, with probability 1 - β/2 every empirical
        error is within sqrt(2 ln(4|H|/β) / n) of the true one. With probability 1 - β/2 the
        mechanism's choice is within 4 ln(2|H|/β) / (ε n) of the best empirical error. So it is
        enough that twice the first and the second add up to η: a quadratic in sqrt(n).
        """
        ln_size = math.log(self.members) - _ln(self.beta)
        sampling = 2 * math.sqrt(2 * (math.log(4) + ln_size))
        privacy = 4 * (math.log(2) + ln_size) / float(self.epsilon)
        eta = float(self.eta)
        return math.ceil(((sampling + math.sqrt(sampling**2 + 4 * eta * privacy)) / (2 * eta)) ** 2)


def _ln(*factors: Fraction) -> float:
    return sum(map(math.log, factors))


def scaled_class(task: ListedClassTask) -> Matrix:
    """Return a task's class with the target's bounds scaled to -1 and 1, to six decimal places."""
    low, high = float(task.target.min), float(task.target.max)
    scaled = 2 * (task.hypotheses - low) / (high - low) - 1
    return Matrix(np.rint(scaled * _DENOMINATOR).astype(np.int64), _DENOMINATOR)
