"""Irreducibility, level, SOA and decompositions of a whole class: the public functions."""

from collections.abc import Iterable, Sequence

from dpspec.definitions import InputError, KaryTree
from dpspec.definitions._numbers import whole
from dpspec.definitions._trees import Pair

from .levels import LabelClass, Leaf
from .subclasses import Rows

# A KaryTree lists all K children of each node.
MAX_TREE_LABELS = 1 << 16


def is_irreducible(functions: Rows, level: int = 1) -> bool:
    """Return whether every tree of depth <= `level` has a leaf v with dim G|A(v) = dim G.

    Golowich (2021), Definition 9. The values are labels 1, 2, ..., and dim is sfat_2.
    """
    space = LabelClass(functions)
    return space.is_irreducible(space.everything, whole(level, "level"))


def level(functions: Rows) -> int | float:
    """Return the largest l for which G is l-irreducible; math.inf if dim G <= 0."""
    space = LabelClass(functions)
    return space.level(space.everything)


def soa(functions: Rows) -> tuple[int, ...]:
    """Return SOA_G for a nonempty irreducible G: at each x, a k with dim G|(x,k) = dim G.

    Of two such labels it is the one whose restriction has the higher level, and if the levels are
    equal the smaller. Golowich (2021), Definition 11.
    """
    space = LabelClass(functions)
    return space.soa_by_level(space.everything)


def reducing_tree(functions: Rows, *, labels: int | None = None) -> KaryTree | None:
    """Return a shallowest tree whose leaves all have lower dimension than G; None if dim G <= 0.

    Its depth is level(G) + 1, so it certifies that the level is no higher. Each node asks the
    first point that starts a shallowest tree for what is left. K = `labels` is by default the
    largest label of G.
    """
    space = LabelClass(functions)
    if not space.reaches(space.everything, 1):
        return None
    return _tree(space.reduce(space.everything, within=space.everything), _labels(space, labels))


def decompose(functions: Rows, levels: Sequence[int], *, labels: int | None = None) -> KaryTree:
    """Return a tree whose nonempty leaves B are l_t-irreducible, for t = dim G - dim B.

    `levels` is l_0, l_1, ..., with at least dim G entries. The tree comes from attaching the
    `reducing_tree` of each leaf that falls short. Golowich (2021), Lemma 36.
    """
    space = LabelClass(functions)
    top = space.dimension(space.everything)
    wanted = [whole(level, "level") for level in levels]
    if len(wanted) < top:
        raise InputError(f"levels has {len(wanted)} entries for dimension {top}. Pass {top}.")
    leaves = space.decompose(space.everything, lambda dimension: wanted[top - dimension])
    return _tree(leaves, _labels(space, labels))


def _labels(space: LabelClass, given: int | None) -> int:
    largest = max(map(max, space.members), default=1)
    labels = largest if given is None else whole(given, "labels", least=largest)
    if labels > MAX_TREE_LABELS:
        raise InputError(
            f"A tree with {labels} children to a node is too wide. "
            f"Use labels up to {MAX_TREE_LABELS}."
        )
    return labels


def _tree(leaves: Iterable[Leaf], labels: int) -> KaryTree:
    """Return the smallest K-ary tree that has these paths."""
    asked = {path[:depth]: x for path, _ in leaves for depth, (x, _) in enumerate(path)}
    leaf = KaryTree()
    built: dict[tuple[Pair, ...], KaryTree] = {}
    for path in sorted(asked, key=len, reverse=True):
        below = [(*path, (asked[path], k)) for k in range(1, labels + 1)]
        built[path] = KaryTree(asked[path], [built.get(child, leaf) for child in below])
    return built.get((), leaf)
