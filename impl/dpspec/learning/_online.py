"""Online learning, which is what sfat measures: a learner for the upper bound, and an adversary."""

from collections.abc import Callable
from fractions import Fraction
from typing import TypeAlias

import attrs

from dpspec.definitions import FiniteClass, InputError, Node, ShatteringCertificate, rational
from dpspec.definitions._classes import Function, check_point
from dpspec.definitions._numbers import Exact, RationalLike, whole
from dpspec.definitions._shattering import scale
from dpspec.dimension import sfat
from dpspec.dimension._irreducibility.subclasses import Rows

Answers: TypeAlias = tuple[tuple[Node, int], ...]
"""The nodes (x, s) asked so far, each with its edge: +1 if h(x) is above s, -1 if below."""


def _class(rows: Rows) -> FiniteClass:
    return FiniteClass.of(rows)


@attrs.frozen
class OnlineSOA:
    """Predict the y that maximises sfat_α{h in V : h(x) = y}; of several, the smallest.

    V is the `version_space`: the members that agree with every example so far. Two values α apart
    cannot both keep V's dimension, so an error of α or more lowers it. On examples labelled by one
    member of H there are therefore at most sfat_α(H) such errors.
    """

    version_space: FiniteClass = attrs.field(converter=_class)
    alpha: Fraction = attrs.field(converter=scale)

    def __attrs_post_init__(self) -> None:
        if not self.version_space:
            raise InputError("The class is empty, so nothing can be predicted. Give it a member.")

    def predict(self, point: int) -> Exact:
        """Return the prediction at `point`."""
        parts = self._by_value(point)
        return max(sorted(parts), key=lambda y: sfat(parts[y], self.alpha).lower)

    def after(self, point: int, value: RationalLike) -> "OnlineSOA":
        """Return the learner that has also seen the example (point, value)."""
        left = self._by_value(point).get(rational(value, "value"))
        if left is None:
            raise InputError(
                f"No member that fits the earlier examples takes {value} at point {point}. "
                "Label all examples by one member of the class."
            )
        return OnlineSOA(left, self.alpha)

    def _by_value(self, point: int) -> dict[Exact, list[Function]]:
        check_point(whole(point, "point"), self.version_space.points)
        parts: dict[Exact, list[Function]] = {}
        for h in self.version_space:
            parts.setdefault(h[point], []).append(h)
        return parts


def shattering_adversary(
    certificate: ShatteringCertificate, predict: Callable[[int, Answers], RationalLike]
) -> tuple[Function, list[tuple[int, Fraction]]]:
    """Return a member h, and the pairs (x, prediction), each of which is α/2 or more from h(x).

    The adversary walks the shattered tree. At a node (x, s) it calls `predict(x, answers)`, and
    takes edge +1 if the prediction is at most s, else edge -1. The learner is told the edge and not
    h(x): an exact value could give h away, as in any class on one point.
    """
    answers: Answers = ()
    predictions, index = [], 0
    for _ in range(certificate.depth):
        node = certificate.tree.nodes[index]
        prediction = rational(predict(node.point, answers), "prediction")
        edge = 1 if prediction <= node.witness else -1
        predictions.append((node.point, prediction))
        answers += ((node, edge),)
        index = 2 * index + (2 if edge > 0 else 1)
    return certificate.leaves[index - len(certificate.tree.nodes)], predictions
