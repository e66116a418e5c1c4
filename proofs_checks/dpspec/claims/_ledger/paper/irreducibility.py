"""Irreducibility, level and SOA: what holds as printed."""

import itertools
import math
from collections.abc import Iterator
from functools import partial

from dpspec.definitions import FiniteClass, LabelledClass, sfat
from dpspec.definitions._irreducibility import distance
from dpspec.definitions._reducing_trees import reduces, shallowest_tree

from ..._claim import VACUOUS, Claim, Outcome, Profile
from ...strategies import clustered_classes, labelled_classes, point_function_classes
from .cases import (
    CLASSES,
    NESTED,
    PAPER,
    POSITIVE,
    Nested,
    all_trees,
    efforts,
    tagged,
    tiniest_classes,
    tiny_classes,
    tiny_nested,
)

_CLASS = "dpspec.definitions.LabelledClass"
_TIE = "two top labels"
_LARGER_WINS = "the larger label has the higher level"


def _sfat_2(g: LabelledClass) -> int:
    return sfat(FiniteClass(g.points, g), 2)


def _level_is_definition_9(g: LabelledClass) -> Outcome:
    if g.dimension != _sfat_2(g):
        return Outcome(False, note=f"The dimension is {g.dimension}, but sfat_2 is {_sfat_2(g)}.")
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
    if not g.is_irreducible():
        return VACUOUS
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
        rows = [[3 if x == at else 1 for x in range(max(m, n))] for at in range(max(m, n))]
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
    if not g.is_irreducible():
        return VACUOUS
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
    if not j.is_irreducible():
        return VACUOUS
    holds = all(
        any(all(abs(f[x] - j.soa[x]) <= 1 for x in points) for f in j.members)
        for points in itertools.combinations(range(j.points), int(min(j.level, j.points)))
    )
    return Outcome(holds, nontrivial=j.dimension > 0)


_on_classes = partial(
    Claim, listed=tiny_classes, generated=CLASSES, code=[f"{_CLASS}.level"], **efforts()
)

CLAIMS = [
    Claim(
        id="definition-9",
        statement="The level of G is at least l exactly when every tree of depth at most l has a "
        "leaf that keeps sfat_2 (all trees are tried, for l = 1 and 2).",
        source=f"{PAPER}, Definition 9",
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
        source=f"{PAPER}, Lemma 10",
        check=_top_labels_are_adjacent,
        code=[f"{_CLASS}.top_labels"],
        **efforts(_TIE),
    ),
    _on_classes(
        id="definition-11",
        statement="SOA_G(x) is the top label; of two, the larger only if for some l its "
        "restriction is l-irreducible and the other's is not.",
        source=f"{PAPER}, Definition 11",
        check=_soa_breaks_ties,
        listed=_tiny_and_tilted,
        code=[f"{_CLASS}.soa"],
        **efforts(_LARGER_WINS),
    ),
    Claim(
        id="lemma-12",
        statement="If H ⊂ G have one dimension and H is irreducible, SOA_H is within 1 of SOA_G.",
        source=f"{PAPER}, Lemma 12",
        check=_soas_of_nested_classes_are_close,
        listed=tiny_nested,
        generated=NESTED,
        code=[f"{_CLASS}.soa"],
        **efforts(POSITIVE, "distance 1"),
    ),
    _on_classes(
        id="lemma-25",
        statement="A class of dimension 0 is l-irreducible for every l.",
        source=f"{PAPER}, Lemma 25",
        check=_dimension_0_is_never_reduced,
        listed=tiniest_classes,
        generated=clustered_classes(),
        **efforts(quick=20, thorough=200),
    ),
    _on_classes(
        id="lemma-26",
        statement="If G is nonempty and l-irreducible, l >= 1, each point has a top label whose "
        "restriction is (l - 1)-irreducible.",
        source=f"{PAPER}, Lemma 26",
        check=_a_top_label_keeps_the_level,
        listed=_tiny_and_tilted,
        **efforts("level above 1"),
    ),
    _on_classes(
        id="lemma-27",
        statement="If H ⊂ G have one dimension and H is l-irreducible, so is G.",
        source=f"{PAPER}, Lemma 27",
        check=_level_grows_with_the_class,
        listed=_tiny_and_tilted_nested,
        generated=NESTED,
    ),
    _on_classes(
        id="claim-47-core",
        statement="If J has level at least n, then on any n points some member of J is within 1 "
        "of SOA_J.",
        source=f"{PAPER}, proof of Claim 47, with Lemma 28 repaired",
        check=_a_member_follows_soa,
        listed=_tiny_and_tilted,
        generated=CLASSES | point_function_classes(),
        code=[f"{_CLASS}.soa"],
    ),
]
