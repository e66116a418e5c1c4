"""A shattered tree in the solver's compact form, and the certificate that it becomes."""

from fractions import Fraction

import attrs
import numpy as np

from dpspec.definitions import BinaryTree, Node, ShatteringCertificate

from ._matrix import Array, Matrix
from ._solver.memo import Bounds
from ._solver.ranks import Ranks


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

    @classmethod
    def leaf(cls, matrix: Matrix) -> "Shattered":
        """Return the tree of depth 0, which any row shatters."""
        first = np.zeros(1, np.intp)
        return cls([], first, Matrix(matrix.numerators[first], matrix.denominator))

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
