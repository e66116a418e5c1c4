"""Shattered trees that are too large to write down, and checking them path by path."""

import random
from collections.abc import Iterable
from typing import Literal, TypeAlias

import attrs

from dpspec.definitions import BinaryTree, ShatteringCertificate
from dpspec.definitions._shattering import takes_edge

from .infinite import L2Ball, Lines

DEEPEST_CHECKED_IN_FULL = 10
DEEPEST_WALKED = 1 << 16
_SAMPLED_STEPS = 20_000

InfiniteClass: TypeAlias = Lines | L2Ball
"""An infinite class at one scale, with a tree of depth `lower` that is built on demand.

The tree asks about finitely many points, numbered from 0, and a member is given by its values
there. The bits of a `place` are the edges that lead to a node or leaf, 1 for +1. `upper` bounds the
depth of every shattered tree, and `argument` says why.
"""


@attrs.frozen
class PathCheck:
    """Which paths were checked, how many, and the first leaf that failed if one did."""

    extent: Literal["all", "sampled", "none"]
    paths: int
    failed_leaf: int | None = None


def check_paths(family: InfiniteClass, *, seed: int = 0, steps: int = _SAMPLED_STEPS) -> PathCheck:
    """Check the tree's margins by the definition: on all paths if it is small, else on a sample.

    The sample has the two outermost paths, and about `steps` steps in all.
    """
    depth = family.lower
    if depth > DEEPEST_WALKED:
        return PathCheck("none", 0)
    if depth <= DEEPEST_CHECKED_IN_FULL:
        return PathCheck("all", 2**depth, _first_failure(family, range(2**depth)))
    coins = random.Random(seed)
    cost = depth * (1 + family.alpha.denominator.bit_length() // 200)
    places = {0, 2**depth - 1, *(coins.getrandbits(depth) for _ in range(1 + steps // cost))}
    return PathCheck("sampled", len(places), _first_failure(family, sorted(places)))


def _first_failure(family: InfiniteClass, places: Iterable[int]) -> int | None:
    return next((place for place in places if not _path_holds(family, place)), None)


def _path_holds(family: InfiniteClass, place: int) -> bool:
    h, depth = family.leaf(place), family.lower
    if not family.has_member(h):
        return False
    for level in range(depth):
        next_place = place >> (depth - level - 1)
        node = family.node(level, next_place >> 1)
        if not takes_edge(h, node, 1 if next_place & 1 else -1, family.alpha):
            return False
    return True


def written_out(family: InfiniteClass) -> ShatteringCertificate:
    """Return the whole tree, which must be small."""
    depth = family.lower
    tree = BinaryTree(family.node(level, i) for level in range(depth) for i in range(2**level))
    return ShatteringCertificate(family.alpha, tree, map(family.leaf, range(2**depth)))
