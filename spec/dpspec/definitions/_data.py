"""Examples, datasets and absolute error."""

from collections.abc import Iterable
from fractions import Fraction

import attrs

from ._classes import Hypothesis
from ._distribution import Distribution
from ._errors import InputError, brief
from ._numbers import RationalLike, between, whole


def _label(value: RationalLike) -> Fraction:
    return between(value, -1, 1, "label")


@attrs.frozen
class Example:
    """A pair (x, y) of a point x in X and a label y in [-1, 1]."""

    point: int
    label: Fraction = attrs.field(converter=_label)

    def __attrs_post_init__(self) -> None:
        whole(self.point, "point")


def _examples(examples: Iterable[Example]) -> tuple[Example, ...]:
    return tuple(examples)


@attrs.frozen
class Dataset:
    """A sequence S = ((x_1, y_1), ..., (x_n, y_n)) of n >= 1 examples, one for each person."""

    examples: tuple[Example, ...] = attrs.field(converter=_examples)

    def __attrs_post_init__(self) -> None:
        if not self.examples:
            raise InputError("The dataset is empty, so it has no error. Give it an example.")
        for example in self.examples:
            if not isinstance(example, Example):
                raise InputError(f"{brief(example)} is not an example. Use Example(point, label).")

    def distribution(self) -> Distribution[Example]:
        """Return the empirical distribution, which gives each position mass 1/n."""
        return Distribution.weighted((example, 1) for example in self.examples)


def absolute_error(hypothesis: Hypothesis, source: Distribution[Example] | Dataset) -> Fraction:
    """Return err_P(h) = E|h(x) - y| for (x, y) ~ P. A dataset stands for its distribution."""
    distribution = source.distribution() if isinstance(source, Dataset) else source
    return distribution.expectation(lambda example: abs(hypothesis(example.point) - example.label))
