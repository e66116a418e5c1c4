"""Trees, ancestor sets and reducing trees."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from hypothesis import strategies as st

from dpspec.definitions import KaryTree, LabelledClass
from dpspec.definitions._reducing_trees import (
    AugmentedTree,
    attach,
    decomposition_stages,
    first_tree,
    leaves,
    reducing_tree,
    shallowest_tree,
)
from dpspec.definitions._trees import Pair, paths

from ..._claim import VACUOUS, Outcome, Profile, efforts, tagged
from ...strategies._labelled import spikes
from .cases import CLASSES, PAPER, all_classes, all_trees, paper_row, tiniest_classes, trees

_SPEC = "dpspec.definitions._reducing_trees"
_GROWS = "a tree is attached"


class ClassAndTree(NamedTuple):
    """A class and a tree over its points and labels."""

    G: LabelledClass
    tree: KaryTree


def _tiny_classes_and_trees(profile: Profile) -> Iterator[ClassAndTree]:
    classes = all_classes(2, 3, 1 if profile == "quick" else 2)
    return itertools.starmap(ClassAndTree, itertools.product(classes, all_trees(2, 3, 2)))


_CLASSES_AND_TREES = CLASSES.flatmap(lambda g: st.builds(ClassAndTree, st.just(g), trees(g, 2)))


def _inner_nodes(tree: KaryTree) -> int:
    return bool(tree.children) + sum(map(_inner_nodes, tree.children))


def _is_k_ary(case: ClassAndTree) -> Outcome:
    ends, labels = list(paths(case.tree)), case.G.labels
    counted = len(set(ends)) == 1 + (labels - 1) * _inner_nodes(case.tree)
    return Outcome(counted and max(map(len, ends)) == case.tree.depth, nontrivial=len(ends) > 1)


def _partitions(case: ClassAndTree) -> Outcome:
    parts = [case.G.restrict(pairs) for pairs in case.tree.ancestor_sets()]
    once = sorted(f for part in parts for f in part) == list(case.G)
    walked = [leaf for _, leaf in leaves(case.tree, case.G)] == [part for part in parts if part]
    return Outcome(once and walked, nontrivial=case.tree.depth > 0)


def _attaches(case: ClassAndTree) -> Outcome:
    path, _ = next(leaves(case.tree, case.G))
    before = set(paths(case.tree))
    after = set(paths(attach(case.tree, path, case.tree)))
    expected = (before - {path}) | {path + below for below in before}
    return Outcome(after == expected, nontrivial=case.tree.depth > 0)


def _augments(case: ClassAndTree) -> Outcome:
    root = (0, next(iter(case.G))[0])
    found = list(AugmentedTree(root, case.tree).leaves(case.G))
    rooted = all(path[0] == root and leaf == case.G.restrict(path) for path, leaf in found)
    covered = sorted(f for _, leaf in found for f in leaf) == list(case.G.restrict([root]))
    return Outcome(rooted and covered, nontrivial=case.tree.depth > 0)


class ClassAndLevels(NamedTuple):
    """A class H, and l_0, ..., l_d."""

    H: LabelledClass
    levels: tuple[int, ...]

    def roots(self) -> list[Pair]:
        """Return the pairs (x, y) for which H|(x, y) is nonempty and loses dimension."""
        parts = ((x, y, b) for x in range(self.H.points) for y, b in self.H.parts(x).items())
        return [(x, y) for x, y, part in parts if part.dimension < self.H.dimension]

    def stages(self) -> Iterator[tuple[int, AugmentedTree]]:
        """Yield s and the tree of stage s, for each root and two ways to choose trees."""
        for root, choose in itertools.product(self.roots(), (shallowest_tree, first_tree)):
            stages = decomposition_stages(self.H.restrict([root]), self.levels, choose=choose)
            yield from enumerate(AugmentedTree(root, below) for below in stages)

    def lost(self, part: LabelledClass) -> int:
        """Return t = d - dim B."""
        return self.H.dimension - part.dimension


def tiny_levelled(profile: Profile) -> Iterator[ClassAndLevels]:
    """The tiniest classes, and products of point functions, whose reducing trees are deeper.

    In the cube, one stage has several leaves to reduce.
    """
    sizes = itertools.combinations_with_replacement((2, 3, 4), 2)
    products = (LabelledClass.of(f + g for f in spikes(m) for g in spikes(n)) for m, n in sizes)
    cube = LabelledClass.of(itertools.product((1, 3), repeat=3))
    for h in itertools.chain(tiniest_classes(profile), products, [cube]):
        yield from (ClassAndLevels(h, tuple(range(low, low + h.dimension + 1))) for low in (1, 2))


@st.composite
def levelled(draw: st.DrawFn) -> ClassAndLevels:
    h = draw(CLASSES)
    steps = draw(st.tuples(*[st.integers(1, 3)] * (h.dimension + 1)))
    return ClassAndLevels(h, tuple(itertools.accumulate(steps)))


def _at_each_stage(
    check: Callable[[ClassAndLevels, int, AugmentedTree], bool], case: ClassAndLevels
) -> Outcome:
    stages = list(case.stages())
    grows = any(stage > 0 for stage, _ in stages)
    holds = all(check(case, stage, tree) for stage, tree in stages)
    return Outcome(holds, nontrivial=grows and case.H.dimension > 1)


def _reduces_when_finished(case: ClassAndLevels, _: int, tree: AugmentedTree) -> bool:
    finished = all(b.level >= case.levels[case.lost(b)] for _, b in tree.leaves(case.H))
    return tree.is_reducing_tree(case.H, case.levels) == finished


def _reducing_trees_exist(case: ClassAndLevels) -> Outcome:
    if not case.roots():
        return VACUOUS
    deepest = 0
    for root in case.roots():
        tree = reducing_tree(case.H, root, case.levels)
        losses = Counter(case.lost(leaf) for _, leaf in tree.leaves(case.H))
        few = all(count <= case.H.labels ** sum(case.levels[:t]) for t, count in losses.items())
        if not (few and tree.is_reducing_tree(case.H, case.levels)):
            return Outcome(False, note=f"The tree for {root} is not as claimed.")
        deepest = max(deepest, tree.below.depth)
    return Outcome(True, tags=tagged({_GROWS: deepest}))


def _loses_dimension(case: ClassAndLevels, stage: int, tree: AugmentedTree) -> bool:
    unfinished = (b for _, b in tree.leaves(case.H) if b.level < case.levels[case.lost(b)])
    return all(case.lost(b) >= stage + 1 for b in unfinished)


def _is_shallow(case: ClassAndLevels, _: int, tree: AugmentedTree) -> bool:
    return all(len(path) <= sum(case.levels[: case.lost(b)]) for path, b in tree.leaves(case.H))


_on_trees = partial(
    paper_row,
    listed=_tiny_classes_and_trees,
    generated=_CLASSES_AND_TREES,
    **efforts(quick=15, thorough=150),
)
_on_stages = partial(
    paper_row,
    listed=tiny_levelled,
    generated=levelled(),
    code=[f"{_SPEC}.decomposition_stages"],
    **efforts(quick=30, thorough=300, least=3),
)

CLAIMS = [
    _on_trees(
        id="k-ary-tree-leaves",
        statement="A K-ary tree with i inner nodes has 1 + (K - 1) i leaves, and its depth is that "
        "of its deepest leaf.",
        source=f"{PAPER}, Definition 5",
        check=_is_k_ary,
        code=["dpspec.definitions.KaryTree"],
    ),
    _on_trees(
        id="definition-8",
        statement="The restrictions of G to the ancestor sets of a tree's leaves partition G.",
        check=_partitions,
        code=["dpspec.definitions.LabelledClass.restrict"],
    ),
    _on_trees(
        id="definition-16",
        statement="The leaves of an augmented tree rooted by (x, y) partition H|(x, y).",
        check=_augments,
        code=[f"{_SPEC}.AugmentedTree"],
    ),
    _on_trees(
        id="definition-24",
        statement="Attaching a tree at a leaf extends that leaf's path by each of the tree's, and "
        "changes no other path.",
        check=_attaches,
        code=[f"{_SPEC}.attach"],
    ),
    _on_stages(
        id="definition-17",
        statement="A stage of Lemma 36's construction is a reducing tree exactly when each "
        "nonempty leaf that has lost t dimensions is l_t-irreducible.",
        check=partial(_at_each_stage, _reduces_when_finished),
        code=[f"{_SPEC}.AugmentedTree.is_reducing_tree"],
        **efforts(quick=15, thorough=150, least=3),
    ),
    _on_stages(
        id="lemma-36",
        statement="Each pair that loses dimension has a reducing tree, in which at most "
        "K^(l_0 + ... + l_(t-1)) leaves lose exactly t dimensions.",
        caveat="The trees are tested, but no case comes near the bound on their leaves.",
        check=_reducing_trees_exist,
        code=[f"{_SPEC}.reducing_tree"],
        **efforts(_GROWS, quick=20, thorough=200),
    ),
    _on_stages(
        id="claim-37",
        statement="At stage s of Lemma 36's construction, each unfinished leaf has lost at least "
        "s + 1 dimensions.",
        check=partial(_at_each_stage, _loses_dimension),
    ),
    _on_stages(
        id="claim-38",
        statement="At each stage of Lemma 36's construction, a leaf that has lost t dimensions has "
        "depth at most l_0 + ... + l_(t-1).",
        check=partial(_at_each_stage, _is_shallow),
    ),
]
