"""Irreducibility, level and SOA: what holds as printed."""

import itertools
import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from hypothesis import strategies as st

from dpspec.definitions import FiniteClass, KaryTree, LabelledClass, sfat
from dpspec.definitions._irreducibility import distance
from dpspec.definitions._reducing_trees import leaves, reduces, shallowest_tree

from ..._claim import VACUOUS, Outcome, Profile, efforts, tagged
from ...strategies import (
    clustered_classes,
    labelled_classes,
    point_function_classes,
    structured_classes,
)
from ...strategies._labelled import spikes
from .cases import (
    CLASSES,
    NESTED,
    PAPER,
    POSITIVE,
    Nested,
    all_classes,
    all_trees,
    if_irreducible,
    large_subclasses,
    paper_row,
    subclasses,
    tiniest_classes,
    tiny_classes,
    tiny_nested,
    trees,
)

_CLASS = "dpspec.definitions.LabelledClass"
_TIE = "two top labels"
_LARGER_WINS = "the larger label has the higher level"


def _level_is_definition_9(g: LabelledClass) -> Outcome:
    if g.dimension != (literal := sfat(FiniteClass(g.points, g), 2)):
        return Outcome(False, note=f"The dimension is {g.dimension}, but sfat_2 is {literal}.")
    for depth in (1, 2):
        by_trees = all(
            any(g.restrict(pairs).dimension == g.dimension for pairs in tree.ancestor_sets())
            for tree in all_trees(g.points, g.labels, depth)
        )
        if by_trees != g.is_irreducible(depth):
            return Outcome(False, note=f"The trees of depth {depth} disagree with the level.")
    return Outcome(True, nontrivial=g.dimension > 0)


def _level_is_a_depth(g: LabelledClass) -> Outcome:
    if g.dimension == 0:
        return VACUOUS
    tree = shallowest_tree(g, g.points)
    return Outcome(reduces(tree, g) and tree.depth == g.level + 1 <= g.points)


def _top_labels_are_adjacent(g: LabelledClass) -> Outcome:
    tops = [g.top_labels(x) for x in range(g.points)]
    adjacent = all(labels[-1] - labels[0] <= 1 for labels in tops if labels)
    return Outcome(
        adjacent, nontrivial=g.dimension > 0, tags=tagged({_TIE: max(map(len, tops)) > 1})
    )


def _soa_breaks_ties(g: LabelledClass) -> Outcome:
    expected = []
    for x in range(g.points):
        low, high = g.top_labels(x)[0], g.top_labels(x)[-1]
        lower, higher = g.restrict([(x, low)]), g.restrict([(x, high)])
        depths = range(g.points + 1)
        wins = any(higher.is_irreducible(n) and not lower.is_irreducible(n) for n in depths)
        expected.append(high if wins else low)
    ties = any(len(g.top_labels(x)) > 1 for x in range(g.points))
    tags = tagged({_LARGER_WINS: g.soa != g.least_soa})
    return Outcome(list(g.soa) == expected, nontrivial=ties, tags=tags)


def tilted_ties(_: Profile) -> Iterator[LabelledClass]:
    """Yield classes with two top labels at point 0, under which lie m and n point functions."""
    for m, n in itertools.product(range(2, 7), repeat=2):
        rows = spikes(max(m, n))
        yield LabelledClass.of([[1, *row] for row in rows[:m]] + [[2, *row] for row in rows[:n]])


def _tiny_and_tilted(profile: Profile) -> Iterator[LabelledClass]:
    return itertools.chain(tiny_classes(profile), tilted_ties(profile))


def _tiny_and_tilted_nested(profile: Profile) -> Iterator[Nested]:
    """Add each tilted class over its two halves, of which one may have the lower level."""
    yield from tiny_nested(profile)
    yield from (Nested(g, h) for g in tilted_ties(profile) for h in g.parts(0).values())


def _dimension_0_is_never_reduced(g: LabelledClass) -> Outcome:
    flat = [part for part in g.restrictions() if part.dimension == 0]
    # No tree does more than one that asks about every point, whose leaves hold one member each.
    kept = all(part.restrict(enumerate(f)).dimension == 0 for part in flat for f in part)
    holds = kept and all(part.level == math.inf for part in flat)
    return Outcome(holds, nontrivial=any(len(part) > 1 for part in flat))


def _a_top_label_keeps_the_level(g: LabelledClass) -> Outcome:
    holds = all(
        any(g.restrict([(x, k)]).level >= g.level - 1 for k in g.top_labels(x))
        for x in range(g.points)
    )
    return Outcome(holds, nontrivial=g.dimension > 0, tags=tagged({"level above 1": g.level > 1}))


def _level_grows_with_the_class(case: Nested) -> Outcome:
    g, h = case
    if g.dimension != h.dimension:
        return VACUOUS
    return Outcome(g.level >= h.level, nontrivial=g != h and 0 < h.level < math.inf)


def _soas_of_nested_classes_are_close(case: Nested) -> Outcome:
    g, h = case
    if g.dimension != h.dimension or not h.is_irreducible():
        return VACUOUS
    gap = distance(g.soa, h.soa)
    tags = tagged({POSITIVE: g.dimension, "distance 1": gap})
    return Outcome(gap <= 1, nontrivial=g != h, tags=tags)


def _a_member_follows_soa(j: LabelledClass) -> Outcome:
    holds = all(
        any(all(abs(f[x] - j.soa[x]) <= 1 for x in points) for f in j.members)
        for points in itertools.combinations(range(j.points), int(min(j.level, j.points)))
    )
    return Outcome(holds, nontrivial=j.dimension > 0)


class Sandwich(NamedTuple):
    """Classes H ⊂ G, and a tree."""

    G: LabelledClass
    H: LabelledClass
    tree: KaryTree

    def between(self) -> list[LabelledClass]:
        """Return every J with H ⊂ J ⊂ G."""
        extras = subclasses(self.G.subclass(self.G.members - self.H.members))
        return [self.H, *(self.G.subclass(self.H.members | extra.members) for extra in extras)]


def _tiny_sandwiches(profile: Profile) -> Iterator[Sandwich]:
    for g in all_classes(2, 3, 2 if profile == "quick" else 3):
        for h, tree in itertools.product(subclasses(g), all_trees(2, 3, 1)[1:]):
            yield Sandwich(g, h, tree)


@st.composite
def _sandwiches(draw: st.DrawFn) -> Sandwich:
    g = draw(structured_classes(max_size=10))
    return Sandwich(g, draw(large_subclasses(g)), draw(trees(g, draw(st.integers(1, 3)))))


def _some_leaf_is_near(case: Sandwich, *, radius: int) -> Outcome:
    ends = [leaf for _, leaf in leaves(case.tree, case.G)]
    between, dimensions = case.between(), set()
    for outer, pairs in case.G.restrictions().items():
        inner, q = case.H & outer, outer.dimension
        # The claim is strongest for l = level H|S, and the largest l' that the premises allow.
        lprime = inner.level - max(len(pairs), case.tree.depth, 1)
        if inner.dimension != q or lprime < 1 or any(leaf.dimension > q for leaf in ends):
            continue
        soas = {(j & outer).soa for j in between}
        if not any(
            (case.H & leaf).dimension == q
            and (case.H & leaf).level >= lprime
            and all(distance(soa, (j & leaf).soa) <= radius for soa in soas for j in between)
            for leaf in ends
        ):
            return Outcome(False, note=f"No leaf serves for S = {pairs}.")
        dimensions.add(q)
    nontrivial = bool(dimensions) and len(ends) > 1
    return Outcome(True, nontrivial=nontrivial, tags=tagged({POSITIVE: dimensions - {0}}))


_on_classes = partial(
    paper_row, listed=tiny_classes, generated=CLASSES, code=[f"{_CLASS}.level"], **efforts()
)
_on_soa = partial(_on_classes, listed=_tiny_and_tilted, code=[f"{_CLASS}.soa"])

CLAIMS = [
    paper_row(
        id="definition-9",
        statement="The level of G is at least l exactly when every tree of depth at most l has a "
        "leaf that keeps sfat_2 (all trees are tried, for l = 1 and 2).",
        check=_level_is_definition_9,
        listed=tiniest_classes,
        generated=labelled_classes(max_labels=3, max_size=14),
        code=[f"{_CLASS}.level", f"{_CLASS}.dimension"],
        **efforts(quick=20, thorough=300),
    ),
    _on_classes(
        id="level-is-a-depth",
        statement="A class of positive dimension has a reducing tree of depth level + 1, which is "
        "at most the number of points.",
        source=f"{PAPER}, after Definition 9",
        check=_level_is_a_depth,
        code=["dpspec.definitions._reducing_trees.shallowest_tree"],
    ),
    _on_classes(
        id="lemma-10",
        statement="A nonempty class has at most two top labels at a point, and they are adjacent.",
        check=_top_labels_are_adjacent,
        code=[f"{_CLASS}.top_labels"],
        **efforts(_TIE),
    ),
    _on_soa(
        id="definition-11",
        statement="SOA_G(x) is the top label; of two, the larger only if for some l its "
        "restriction is l-irreducible and the other's is not.",
        check=if_irreducible(_soa_breaks_ties),
        **efforts(_LARGER_WINS),
    ),
    _on_soa(
        id="lemma-12",
        statement="If H ⊂ G have one dimension and H is irreducible, SOA_H is within 1 of SOA_G.",
        check=_soas_of_nested_classes_are_close,
        listed=tiny_nested,
        generated=NESTED,
        **efforts(POSITIVE, "distance 1"),
    ),
    _on_classes(
        id="lemma-25",
        statement="A class of dimension 0 is l-irreducible for every l.",
        check=_dimension_0_is_never_reduced,
        listed=tiniest_classes,
        generated=clustered_classes(),
        **efforts(quick=20, thorough=200),
    ),
    _on_classes(
        id="lemma-26",
        statement="If G is nonempty and l-irreducible, l >= 1, each point has a top label whose "
        "restriction is (l - 1)-irreducible.",
        check=if_irreducible(_a_top_label_keeps_the_level),
        listed=_tiny_and_tilted,
        **efforts("level above 1"),
    ),
    _on_classes(
        id="lemma-27",
        statement="If H ⊂ G have one dimension and H is l-irreducible, so is G.",
        check=_level_grows_with_the_class,
        listed=_tiny_and_tilted_nested,
        generated=NESTED,
    ),
    _on_soa(
        id="claim-47-core",
        statement="If J has level at least n, then on any n points some member of J is within 1 "
        "of SOA_J.",
        source=f"{PAPER}, proof of Claim 47, with Lemma 28 repaired",
        check=if_irreducible(_a_member_follows_soa),
        generated=CLASSES | point_function_classes(),
    ),
    *(
        _on_soa(
            id=name,
            statement="Let H ⊂ G, l > l' >= 1, |S| <= l - l', H|S l-irreducible and "
            "dim G|S = dim H|S = q >= 0. "
            "A tree of depth at most l - l' whose leaves all have dim G|A(v) <= q has a leaf "
            "with dim G|A(v) = dim H|A(v) = q and H|A(v) l'-irreducible, where SOA of J|S is "
            f"within {radius} of SOA of J'|A(v) for all J, J' between H and G.",
            caveat=f"No case reaches the distance {radius}: the largest seen is 1.",
            check=partial(_some_leaf_is_near, radius=radius),
            listed=_tiny_sandwiches,
            generated=_sandwiches(),
            **efforts(POSITIVE),
        )
        for name, radius in [("lemma-30", 4), ("lemma-30-sharpened", 2)]
    ),
]
