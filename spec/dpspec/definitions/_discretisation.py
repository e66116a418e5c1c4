"""Discretising [-1, 1] into the labels 1, ..., K."""

import math
from fractions import Fraction

import attrs

from ._classes import FiniteClass, Hypothesis
from ._data import Example
from ._distribution import Distribution
from ._errors import InputError
from ._numbers import RationalLike, between, positive, whole


@attrs.frozen
class Discretisation:
    """The map y -> 1 + floor((y + 1) K / 2) from [-1, 1) to {1, ..., K}, with 1 -> K.

    Golowich (2021), Section 2. `labels` is K.
    """

    labels: int

    def __attrs_post_init__(self) -> None:
        whole(self.labels, "labels", least=1)

    @classmethod
    def at_scale(cls, eta: RationalLike) -> "Discretisation":
        """Return the discretisation at scale eta > 0, which has K = ceil(2 / eta)."""
        return cls(math.ceil(2 / positive(eta, "eta")))

    def label(self, value: RationalLike) -> int:
        """Return the label of y in [-1, 1]."""
        y = between(value, -1, 1, "y")
        return min(self.labels, 1 + math.floor((y + 1) * self.labels / 2))

    def midpoint(self, label: int) -> Fraction:
        """Return -1 + (2k - 1) / K, the middle of the interval that has label k."""
        if whole(label, "label", least=1) > self.labels:
            raise InputError(f"label={label} is too large. Pass one in 1..{self.labels}.")
        return Fraction(2 * label - 1, self.labels) - 1

    def of_class(self, hypotheses: FiniteClass) -> FiniteClass:
        """Return the class of the functions x -> label(h(x)), for h in H."""
        return FiniteClass(hypotheses.points, [map(self.label, h) for h in hypotheses])

    def error(self, hypothesis: Hypothesis, distribution: Distribution[Example]) -> Fraction:
        """Return the discretised error E|label(h(x)) - label(y)| for (x, y) ~ P."""
        return distribution.expectation(
            lambda example: abs(self.label(hypothesis(example.point)) - self.label(example.label))
        )
