"""sfat, fat and Littlestone dimension: exact, or bounded when a budget runs out."""

import contextlib
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import cached_property
from typing import Literal, TypeAlias

import attrs
import numpy as np

from dpspec.definitions import BinaryTree, InputError, Node, ShatteringCertificate
from dpspec.definitions._errors import numeral
from dpspec.definitions._numbers import RationalLike
from dpspec.definitions._shattering import scale

from ._matrix import Array, ClassLike, Matrix
from ._solver.budget import Budget, BudgetSpent
from ._solver.fat import narrow_fat
from ._solver.narrowing import narrow
from ._solver.ranks import Ranks
from ._solver.subclass import Bounds, Subclass, floor_log2, without_idle_points

Kind: TypeAlias = Literal["sfat", "fat", "littlestone"]


@attrs.frozen(eq=False)
class Shattered:
    """The points of a tree in level order, and at each leaf a row of the class and its position."""

    points: list[int]
    rows: Array
    leaves: Matrix
    one_node_per_level: bool = False

    @classmethod
    def of(cls, bounds: Bounds, ranks: Ranks, partners: Array) -> "Shattered":
        """Send the rows down the tree of `bounds`, and keep the first that reaches each leaf."""
        rows = np.arange(len(ranks.matrix))
        places = np.zeros(len(rows), np.intp)
        points: list[int] = []
        trees = [bounds.tree]
        for _ in range(bounds.lower):
            nodes = [tree for tree in trees if tree]
            cuts = np.array([node[0] for node in nodes])
            asked = ranks.points_of(cuts)
            answers, cut = ranks.table[asked[places], rows], cuts[places]
            above = answers >= partners[cut]
            kept = above | (answers <= cut)
            rows, places = rows[kept], (2 * places + above)[kept]
            points += asked.tolist()
            trees = [child for node in nodes for child in node[1:]]
        first = np.full(1 << bounds.lower, len(ranks.matrix))
        np.minimum.at(first, places, rows)
        return cls(points, first, Matrix(ranks.matrix.numerators[first], ranks.matrix.denominator))

    def gaps(self) -> list[tuple[Fraction, Fraction]]:
        """Return, for each node, the greatest value of a leaf below it and the least above it."""
        gaps: list[tuple[Fraction, Fraction]] = []
        for level in range(len(self.points).bit_length()):
            points = np.array(self.points[2**level - 1 : 2 ** (level + 1) - 1])
            leaves = np.arange(len(self.rows)).reshape(len(points), 2, -1)
            values = self.leaves.numerators[leaves, points[:, None, None]]
            lows, highs = values[:, 0].max(axis=1).tolist(), values[:, 1].min(axis=1).tolist()
            if self.one_node_per_level:
                lows, highs = [max(lows)] * len(lows), [min(highs)] * len(highs)
            unit = self.leaves.denominator
            gaps += [
                (Fraction(a, unit), Fraction(b, unit)) for a, b in zip(lows, highs, strict=True)
            ]
        return gaps

    def certificate(self, alpha: Fraction) -> ShatteringCertificate:
        """Return the certificate with each witness in the middle of its gap. The spec checks it."""
        witnesses = ((low + high) / 2 for low, high in self.gaps())
        tree = BinaryTree(map(Node, self.points, witnesses))
        return ShatteringCertificate(alpha, tree, self.leaves.functions())


@attrs.frozen
class Dimension:
    """lower <= the dimension at scale `alpha` <= upper. They are equal unless a budget ran out."""

    lower: int
    upper: int
    alpha: Fraction
    _shattered: Shattered | None = attrs.field(eq=False, repr=False)

    @cached_property
    def certificate(self) -> ShatteringCertificate | None:
        """A shattered tree of depth `lower`, checked by the spec; None for the empty class."""
        return self._shattered.certificate(self.alpha) if self._shattered else None


def sfat(
    hypotheses: ClassLike,
    alpha: RationalLike,
    *,
    max_seconds: float | None = None,
    max_megabytes: float | None = None,
) -> Dimension:
    """Return sfat_α(H), the largest depth of a tree that H shatters with margin α/2.

    `hypotheses` is a FiniteClass, rows of exact numbers, or a numpy table of integers. Past
    `max_seconds` the result is a pair of bounds. `max_megabytes` limits the working memory.
    """
    budget = Budget(max_seconds, max_megabytes)
    return solve("sfat", Matrix.of(hypotheses), scale(alpha), budget)


def fat(
    hypotheses: ClassLike,
    alpha: RationalLike,
    *,
    max_seconds: float | None = None,
    max_megabytes: float | None = None,
) -> Dimension:
    """Return fat_α(H): as `sfat`, for trees with one node (x, s) per level. The margin is α/2."""
    budget = Budget(max_seconds, max_megabytes)
    return solve("fat", Matrix.of(hypotheses), scale(alpha), budget)


def littlestone(
    hypotheses: ClassLike,
    *,
    max_seconds: float | None = None,
    max_megabytes: float | None = None,
) -> Dimension:
    """Return the Littlestone dimension of a class with two labels, such as -1 and 1 or 0 and 1.

    It is sfat at the distance between the labels.
    """
    budget, matrix = Budget(max_seconds, max_megabytes), Matrix.of(hypotheses)
    return solve("littlestone", matrix, label_distance(matrix), budget)


def label_distance(matrix: Matrix) -> Fraction:
    """Return the distance between the two labels of a class; 2, as for ±1, if it has fewer."""
    values = matrix.numerators
    if not values.size or (low := values.min()) == (high := values.max()):
        return Fraction(2)
    others = values[(values != low) & (values != high)]
    labels = [
        Fraction(label, matrix.denominator)
        for label in np.array([low, *others[:1], high], values.dtype).tolist()
    ]
    if len(labels) > 2:
        shown = ", ".join(map(numeral, labels))
        raise InputError(
            f"The class takes the values {shown}, and Littlestone dimension is for two labels. "
            "Use two, or ask for sfat."
        )
    return labels[1] - labels[0]


def solve(
    kind: Kind,
    matrix: Matrix,
    alpha: Fraction,
    budget: Budget,
    *,
    watch: Callable[[int, int], object] = lambda lower, upper: None,
    stop_on: Iterable[type[BaseException]] = (),
    unread_rows: int = 0,
) -> Dimension:
    """Return the dimension, telling `watch` the bounds as they narrow.

    The exceptions in `stop_on` end the search as the deadline does. The class may have up to
    `unread_rows` members beyond the matrix.
    """
    if not len(matrix):
        return Dimension(-1, -1, alpha, None)
    ranks = Ranks.of(matrix, budget)
    partners = ranks.partners(alpha)
    whole = Subclass.distinct(without_idle_points(ranks.table, partners))
    # The points and rows that did not fit the budget might separate everything.
    unseen = 0 if ranks.complete and not unread_rows else floor_log2(len(matrix) + unread_rows)
    best = Bounds(0, floor_log2(len(whole.members)))
    with contextlib.suppress(BudgetSpent, *stop_on):
        for bounds in (narrow_fat if kind == "fat" else narrow)(whole, partners, budget):
            best = attrs.evolve(bounds)
            watch(best.lower, max(best.upper, unseen))
    shattered = attrs.evolve(Shattered.of(best, ranks, partners), one_node_per_level=kind == "fat")
    return Dimension(best.lower, max(best.upper, unseen), alpha, shattered)


def leaf_rows(dimension: Dimension) -> list[int]:
    """Return where each leaf of the certificate stands among the rows that were given."""
    shattered = dimension._shattered
    return list(shattered.rows.tolist()) if shattered else []
