"""Trees that reduce a class, and decompositions. Golowich (2021), Definitions 16, 17 and 24."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

import attrs

from ._errors import InputError, brief
from ._irreducibility import LabelledClass
from ._trees import KaryTree, Pair, paths

Path: TypeAlias = tuple[Pair, ...]
"""The pairs on the way to a node v, in order. As a set, it is the ancestor set A(v)."""

TreeChoice: TypeAlias = Callable[[LabelledClass, int], KaryTree]
"""Given G and l > level G, a tree of depth <= l that reduces G. The paper leaves it free."""

LEAF = KaryTree()


def leaves(tree: KaryTree, labelled: LabelledClass) -> Iterator[tuple[Path, LabelledClass]]:
    """Yield the path to v and G|A(v), for each leaf v where that class is nonempty."""
    if tree.point is None:
        yield from [((), labelled)] if labelled else []
        return
    for label, part in labelled.parts(tree.point).items():
        if label > len(tree.children):
            raise InputError(
                f"The class takes the label {label}, but the tree's nodes have "
                f"{len(tree.children)} children. Give them one for each label."
            )
        for path, leaf in leaves(tree.children[label - 1], part):
            yield ((tree.point, label), *path), leaf


def attach(tree: KaryTree, path: Path, subtree: KaryTree) -> KaryTree:
    """Return `tree` with `subtree` in place of the leaf at the end of `path`: Definition 24."""
    if not path and tree.point is None:
        return subtree
    if not path or path[0][0] != tree.point or not 1 <= path[0][1] <= len(tree.children):
        raise InputError(f"The pairs {brief(path)} do not lead to a leaf. Pass a leaf's path.")
    children, index = list(tree.children), path[0][1] - 1
    children[index] = attach(children[index], path[1:], subtree)
    return KaryTree(tree.point, children)


def reduces(tree: KaryTree, labelled: LabelledClass) -> bool:
    """Return whether dim G|A(v) < dim G at every leaf v."""
    kept = (leaf.dimension == labelled.dimension for _, leaf in leaves(tree, labelled))
    return bool(labelled) and not any(kept)


def first_tree(labelled: LabelledClass, depth: int) -> KaryTree:
    """Return the first tree of depth <= l that reduces G: each node asks the least x that fits."""
    return _reducing(labelled, depth, lambda part: first_tree(part, depth - 1))


def shallowest_tree(labelled: LabelledClass, depth: int) -> KaryTree:
    """Return a reducing tree of depth level + 1 <= l, with shallowest subtrees and least points."""
    least = int(min(depth, labelled.level + 1))
    return _reducing(labelled, least, lambda part: shallowest_tree(part, least - 1))


def _reducing(
    labelled: LabelledClass, depth: int, below: Callable[[LabelledClass], KaryTree]
) -> KaryTree:
    if labelled.is_irreducible(depth):
        raise InputError(
            f"No tree of depth {depth} reduces {brief(labelled)}. Pass a depth above its level."
        )
    point = next(x for x in labelled.contested_points() if labelled.level_if_asked(x) < depth)
    subtrees = {k: below(labelled.restrict([(point, k)])) for k in labelled.top_labels(point)}
    return KaryTree(point, (subtrees.get(k, LEAF) for k in range(1, labelled.labels + 1)))


def decomposition_stages(
    labelled: LabelledClass, levels: Sequence[int], *, choose: TreeChoice = shallowest_tree
) -> Iterator[KaryTree]:
    """Yield the trees built in the proof of Lemma 36, starting from one leaf.

    `levels` is l_0, ..., l_d. A stage attaches, at each nonempty leaf B that is not l_t-irreducible
    for t = d - dim B, a tree of depth <= l_t that reduces B.
    """
    top, tree = len(levels) - 1, LEAF
    if labelled.dimension > top:
        raise InputError(f"levels={brief(levels)} is too short. Give l_t for t = 0, ..., dim G.")
    while True:
        yield tree
        needs = [(path, b, levels[top - b.dimension]) for path, b in leaves(tree, labelled)]
        reducible = [(path, b, depth) for path, b, depth in needs if not b.is_irreducible(depth)]
        if not reducible:
            return
        for path, leaf, depth in reducible:
            tree = attach(tree, path, choose(leaf, depth))


def decompose(
    labelled: LabelledClass, levels: Sequence[int], *, choose: TreeChoice = shallowest_tree
) -> KaryTree:
    """Return a tree whose nonempty leaves B are l_t-irreducible, for t = d - dim B."""
    *_, last = decomposition_stages(labelled, levels, choose=choose)
    return last


@attrs.frozen
class AugmentedTree:
    """The single edge `root` = (x, y), with a K-ary tree below it: Definition 16."""

    root: Pair
    below: KaryTree

    def leaves(self, labelled: LabelledClass) -> Iterator[tuple[Path, LabelledClass]]:
        """Yield the path to v and H|A(v), for each leaf v where that class is nonempty."""
        for path, leaf in leaves(self.below, labelled.restrict([self.root])):
            yield (self.root, *path), leaf

    def is_reducing_tree(self, labelled: LabelledClass, levels: Sequence[int]) -> bool:
        """Return whether this is a reducing tree for H and l_0, ..., l_d: Definition 17.

        The root's pair loses dimension. A nonempty leaf that has lost t dimensions is
        l_t-irreducible, and has depth <= l_0 + ... + l_(t-1). Its path loses each u < t dimensions
        within l_0 + ... + l_(u-1) pairs. An empty leaf counts as having lost d + 1.
        """
        top = labelled.dimension

        def lost(path: Sequence[Pair]) -> int:
            return top - labelled.restrict(path).dimension

        def fits(path: Path) -> bool:
            t = lost(path)
            return (
                (t > top or labelled.restrict(path).is_irreducible(levels[t]))
                and len(path) <= sum(levels[:t])
                and all(lost(path[: sum(levels[:u])]) >= u for u in range(1, t))
            )

        return lost([self.root]) > 0 and all(fits((self.root, *p)) for p in paths(self.below))


def reducing_tree(
    labelled: LabelledClass,
    root: Pair,
    levels: Sequence[int],
    *,
    choose: TreeChoice = shallowest_tree,
) -> AugmentedTree:
    """Return the reducing tree of Lemma 36: the edge (x, y), then a decomposition of H|(x, y)."""
    part = labelled.restrict([root])
    if part.dimension == labelled.dimension:
        raise InputError(f"{root} keeps the dimension. Pass a pair whose label is not a top label.")
    return AugmentedTree(root, decompose(part, levels, choose=choose))
