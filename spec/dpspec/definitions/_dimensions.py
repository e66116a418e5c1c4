"""sfat, fat and Littlestone dimension by their definitions. Slow: for classes of a few members."""

import itertools
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cache

from ._classes import FiniteClass, Function
from ._errors import InputError
from ._numbers import RationalLike
from ._shattering import scale, shatters, takes_edge
from ._trees import BinaryTree, Node


def candidate_nodes(hypotheses: FiniteClass, alpha: Fraction) -> Iterator[Node]:
    """Yield nodes that suffice to build a shattered tree of any depth that has one.

    Lowering a witness until it is exactly α/2 above a value taken at its point loses no function
    on either side, so only those witnesses need trying.
    """
    for point in range(hypotheses.points):
        values = sorted({h[point] for h in hypotheses})
        yield from (Node(point, v + alpha / 2) for v in values if v + alpha <= values[-1])


def largest_depth(has_tree: Callable[[int], bool]) -> int:
    """Return the last depth with a shattered tree. Cutting off its last level leaves another."""
    return next(depth for depth in itertools.count() if not has_tree(depth)) - 1


def _deepest_tree(hypotheses: FiniteClass, cuts: list[list[frozenset[Function]]]) -> int:
    """Return the largest depth of a complete tree of cuts in which each leaf keeps a member."""

    @cache
    def has_tree(members: frozenset[Function], depth: int) -> bool:
        if not members or depth == 0:
            return bool(members)
        return any(all(has_tree(members & side, depth - 1) for side in cut) for cut in cuts)

    return largest_depth(lambda depth: has_tree(frozenset(hypotheses), depth))


def sfat(hypotheses: FiniteClass, alpha: RationalLike) -> int:
    """Return sfat_α(H), the largest depth of an α-shattered binary tree; -1 if H is empty.

    A tree is shattered when the functions that take each edge of its root shatter the subtree
    below that edge, so the trees are tried from the root down.
    """
    hypotheses, gap = FiniteClass.of(hypotheses), scale(alpha)
    cuts = [
        [frozenset(h for h in hypotheses if takes_edge(h, node, edge, gap)) for edge in (-1, 1)]
        for node in candidate_nodes(hypotheses, gap)
    ]
    return _deepest_tree(hypotheses, cuts)


def fat(hypotheses: FiniteClass, alpha: RationalLike) -> int:
    """Return fat_α(H), the largest depth of an α-shattered tree with one node (x, s) per level.

    The margin is α/2, as for sfat. The appendix of Golowich (2021) uses the margin α: its fat_α is
    fat(H, 2α) here.
    """
    hypotheses, gap = FiniteClass.of(hypotheses), scale(alpha)
    nodes = list(candidate_nodes(hypotheses, gap))

    def has_tree(depth: int) -> bool:
        trees = (
            BinaryTree(node for level, node in enumerate(levels) for _ in range(2**level))
            for levels in itertools.combinations(nodes, depth)
        )
        return 2**depth <= len(hypotheses) and any(shatters(hypotheses, t, gap) for t in trees)

    return largest_depth(has_tree)


def littlestone(hypotheses: FiniteClass) -> int:
    """Return the Littlestone dimension of a class with values in {-1, 1}; -1 if it is empty.

    It is the largest depth of a complete binary tree of points in which each leaf has an h in H
    with h(x) = k at every step (x, k) of its path.
    """
    hypotheses = FiniteClass.of(hypotheses)
    if stray := {value for h in hypotheses for value in h} - {-1, 1}:
        raise InputError(f"The class takes the value {min(stray)}. Use only -1 and 1, or ask sfat.")
    cuts = [
        [frozenset(h for h in hypotheses if h[x] == k) for k in (-1, 1)]
        for x in range(hypotheses.points)
    ]
    return _deepest_tree(hypotheses, cuts)
