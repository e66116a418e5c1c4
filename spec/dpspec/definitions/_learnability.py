"""Private learnability and the growth condition. Golowich (2021), Definition 4 and Corollary 2.

Both speak of limits, which no finite computation decides. What is here decides one instance of
each: given parameters and distributions, or a given rate of growth.
"""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import TypeAlias

import attrs

from ._classes import FiniteClass, Hypothesis
from ._data import Dataset, Example, absolute_error
from ._distribution import Distribution
from ._numbers import RationalLike, between, positive, rational, whole
from ._privacy import Privacy

Learner: TypeAlias = Callable[[Dataset], Distribution[Hypothesis]]
"""A learner that ignores the order of its examples, given by the distribution of its output."""


def samples(truth: Distribution[Example], size: int) -> Distribution[Dataset]:
    """Return P^n up to order: each multiset of n examples, with its multinomial probability."""

    def mass(drawn: Sequence[Example]) -> Fraction:
        terms = (truth[z] ** count / math.factorial(count) for z, count in Counter(drawn).items())
        return math.prod(terms, start=Fraction(math.factorial(size)))

    multisets = itertools.combinations_with_replacement(truth.support, whole(size, "size", least=1))
    return Distribution({Dataset(drawn): mass(drawn) for drawn in multisets})


def _eta(value: RationalLike) -> Fraction:
    return positive(value, "eta")


def _beta(value: RationalLike) -> Fraction:
    return between(value, 0, 1, "beta")


@attrs.frozen(kw_only=True)
class LearningGoal:
    """One instance (ε, δ, η, β) of Definition 4, at the sample size n = `size`.

    H is *privately learnable* if for every instance some n and some learner are both private, on
    all datasets, and accurate, for all P; and n grows more slowly than every power of 1/δ.
    """

    privacy: Privacy
    eta: Fraction = attrs.field(converter=_eta)
    beta: Fraction = attrs.field(converter=_beta)
    size: int

    def failure_probability(
        self, learner: Learner, hypotheses: FiniteClass, truth: Distribution[Example]
    ) -> Fraction:
        """Return Pr[err_P(A(S)) > inf_H err_P + η], over S ~ P^n and the learner's coins."""
        bound = min(absolute_error(Hypothesis(h), truth) for h in hypotheses) + self.eta
        return samples(truth, self.size).expectation(
            lambda data: learner(data).expectation(lambda h: absolute_error(h, truth) > bound)
        )

    def is_accurate(
        self, learner: Learner, hypotheses: FiniteClass, truth: Distribution[Example]
    ) -> bool:
        """Return whether the learner fails on P with probability at most β."""
        return self.failure_probability(learner, hypotheses, truth) <= self.beta

    def is_private(self, learner: Learner, examples: Iterable[Example]) -> bool:
        """Return whether the learner is (ε, δ)-DP on the datasets of n of these examples."""
        records = list(examples)
        return all(
            self.privacy.holds(learner(Dataset((*rest, old))), learner(Dataset((*rest, new))))
            for rest in itertools.combinations_with_replacement(records, self.size - 1)
            for old, new in itertools.combinations(records, 2)
        )


def _exponent(value: RationalLike) -> Fraction:
    return rational(value, "exponent")


@attrs.frozen(kw_only=True)
class GrowthRate:
    """The order u^power (log u)^log_power of a quantity, as u = 1/α or u = 1/δ tends to infinity.

    For sfat_α, a finite class has the rate (0, 0), lines (0, 1), and the unit ball of l2 (2, 0).
    """

    power: Fraction = attrs.field(default=Fraction(0), converter=_exponent)
    log_power: Fraction = attrs.field(default=Fraction(0), converter=_exponent)

    def meets_growth_condition(self) -> bool:
        """Return whether liminf α sfat_α = 0 as α -> 0, if this is the rate of sfat_α."""
        return self.power < 1 or (self.power == 1 and self.log_power < 0)

    def is_below_every_power(self) -> bool:
        """Return whether n = δ^-o(1), as Definition 4 asks, if this is the rate of n."""
        return self.power <= 0
