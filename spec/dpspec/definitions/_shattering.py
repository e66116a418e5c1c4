"""α-shattering, and the certificate that shows it."""

from collections.abc import Iterable
from fractions import Fraction

import attrs

from ._classes import FiniteClass, Function, as_function
from ._errors import InputError
from ._numbers import RationalLike, positive
from ._trees import BinaryTree, Node


def scale(alpha: RationalLike) -> Fraction:
    """Return the shattering scale α > 0 as an exact rational."""
    return positive(alpha, "alpha")


def takes_edge(h: Function, node: Node, edge: int, alpha: Fraction) -> bool:
    """Return whether k (h(x) - s) >= α/2, for the node (x, s) and the edge k."""
    return node.point < len(h) and edge * (h[node.point] - node.witness) >= alpha / 2


def shatters(hypotheses: FiniteClass, tree: BinaryTree, alpha: RationalLike) -> bool:
    """Return whether each leaf has an h in H with k (h(x) - s) >= α/2 at each step of its path.

    A path may ask about one point again. The margin is α/2, as in the talk and in Section 2 of
    Golowich (2021).
    """
    hypotheses, gap = FiniteClass.of(hypotheses), scale(alpha)
    return all(
        any(all(takes_edge(h, node, edge, gap) for node, edge in path) for h in hypotheses)
        for path in tree.paths()
    )


def _functions(rows: Iterable[Iterable[RationalLike]]) -> tuple[Function, ...]:
    return tuple(map(as_function, rows))


@attrs.frozen
class ShatteringCertificate:
    """A tree with a function at each leaf that takes every edge of that leaf's path by α/2.

    The margins are checked on construction, with no search. So a certificate that exists proves
    sfat_α(H) >= depth for every class H that holds its leaves.
    """

    alpha: Fraction = attrs.field(converter=scale)
    tree: BinaryTree
    leaves: tuple[Function, ...] = attrs.field(converter=_functions)

    def __attrs_post_init__(self) -> None:
        if len(self.leaves) != 2**self.depth or len(set(map(len, self.leaves))) != 1:
            raise InputError(
                f"A tree of depth {self.depth} was given {len(self.leaves)} leaves. "
                f"Give it {2**self.depth} rows of one length."
            )
        for leaf, (h, path) in enumerate(zip(self.leaves, self.tree.paths(), strict=True)):
            for node, edge in path:
                if not takes_edge(h, node, edge, self.alpha):
                    raise InputError(
                        f"Leaf {leaf} does not take edge {edge:+d} at point {node.point}, witness "
                        f"{node.witness}, by the margin {self.alpha / 2}. Use a row that does."
                    )

    @property
    def depth(self) -> int:
        """The depth of the tree."""
        return self.tree.depth

    def certifies(self, hypotheses: FiniteClass) -> bool:
        """Return whether every leaf is in H, which proves sfat_α(H) >= depth."""
        return set(self.leaves) <= set(hypotheses)
