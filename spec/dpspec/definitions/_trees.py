"""X-valued trees: complete binary ones with witnesses, and K-ary ones."""

import itertools
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import TypeAlias

import attrs

from ._errors import InputError, brief
from ._numbers import RationalLike, rational, whole

Pair: TypeAlias = tuple[int, int]
"""A point and a label."""


def _witness(value: RationalLike) -> Fraction:
    return rational(value, "witness")


@attrs.frozen
class Node:
    """An inner node of a binary tree: a point x and a witness s. It asks on which side h(x) is."""

    point: int
    witness: Fraction = attrs.field(converter=_witness)

    def __attrs_post_init__(self) -> None:
        whole(self.point, "point")


def _nodes(nodes: Iterable[Node]) -> tuple[Node, ...]:
    return tuple(nodes)


@attrs.frozen
class BinaryTree:
    """A complete binary tree of depth d >= 0, given by its 2^d - 1 inner nodes in level order.

    From node i, edge -1 leads to node 2i + 1 and edge +1 to node 2i + 2.
    """

    nodes: tuple[Node, ...] = attrs.field(converter=_nodes)

    def __attrs_post_init__(self) -> None:
        if len(self.nodes) != 2**self.depth - 1:
            raise InputError(
                f"{len(self.nodes)} nodes do not make a complete binary tree. Give 2^d - 1 of them."
            )
        for node in self.nodes:
            if not isinstance(node, Node):
                raise InputError(f"{brief(node)} is not a node. Use Node(point, witness).")

    @property
    def depth(self) -> int:
        """The number of nodes on each path."""
        return len(self.nodes).bit_length()

    def paths(self) -> Iterator[tuple[tuple[Node, int], ...]]:
        """Yield each leaf's (node, edge) steps from the root. Edge -1 comes before edge +1."""
        for edges in itertools.product((-1, 1), repeat=self.depth):
            steps, index = [], 0
            for edge in edges:
                steps.append((self.nodes[index], edge))
                index = 2 * index + (1 if edge < 0 else 2)
            yield tuple(steps)


def _subtrees(children: Iterable["KaryTree"]) -> tuple["KaryTree", ...]:
    return tuple(children)


@attrs.frozen
class KaryTree:
    """A K-ary X-valued tree: a leaf, `KaryTree()`, or a point with one subtree for each label.

    The child for label k is children[k - 1]. Every inner node has the same number K of children.
    Leaves may lie at different depths.
    """

    point: int | None = None
    children: tuple["KaryTree", ...] = attrs.field(default=(), converter=_subtrees)

    def __attrs_post_init__(self) -> None:
        if (self.point is None) != (not self.children):
            raise InputError(
                f"A node has point {self.point} and {len(self.children)} children. "
                "Give an inner node both, and a leaf neither."
            )
        if self.point is not None:
            whole(self.point, "point")
        for child in self.children:
            if not isinstance(child, KaryTree):
                raise InputError(f"{brief(child)} is not a tree. Use KaryTree() for a leaf.")
            if child.children and len(child.children) != len(self.children):
                raise InputError(
                    f"A node with {len(self.children)} children has one with "
                    f"{len(child.children)}. Give every inner node K children."
                )

    @property
    def depth(self) -> int:
        """The largest number of inner nodes on a path."""
        return max((1 + child.depth for child in self.children), default=0)

    def ancestor_sets(self) -> Iterator[frozenset[Pair]]:
        """Yield A(v), the set of (point, label) pairs on the way to v, for each leaf v in order."""
        return map(frozenset, paths(self))


def paths(tree: KaryTree) -> Iterator[tuple[Pair, ...]]:
    """Yield the pairs on the way to each leaf, in order."""
    if tree.point is None:
        yield ()
        return
    for label, child in enumerate(tree.children, start=1):
        for below in paths(child):
            yield ((tree.point, label), *below)
