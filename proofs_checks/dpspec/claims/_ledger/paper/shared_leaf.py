"""Lemma 30: any shallow tree has a leaf whose SOA is near that of a given restriction."""

import functools
import itertools
from collections.abc import Iterator
from typing import NamedTuple

from hypothesis import strategies as st

from dpspec.definitions import KaryTree, LabelledClass
from dpspec.definitions._irreducibility import distance
from dpspec.definitions._reducing_trees import leaves

from ..._claim import Claim, Outcome, Profile
from ...strategies import structured_classes
from .cases import (
    PAPER,
    POSITIVE,
    REPAIR,
    all_classes,
    all_trees,
    efforts,
    large_subclasses,
    subclasses,
    tagged,
    trees,
)


class Sandwich(NamedTuple):
    """Classes H ⊂ G, and a tree."""

    G: LabelledClass
    H: LabelledClass
    tree: KaryTree

    def between(self) -> list[LabelledClass]:
        """Return every J with H ⊂ J ⊂ G."""
        extras = subclasses(self.G.subclass(self.G.members - self.H.members))
        return [self.H, *(self.G.subclass(self.H.members | extra.members) for extra in extras)]


def _tiny(profile: Profile) -> Iterator[Sandwich]:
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


CLAIMS = [
    Claim(
        id=name,
        statement="Let H ⊂ G, l > l' >= 1, |S| <= l - l', H|S l-irreducible and "
        "dim G|S = dim H|S = q >= 0. "
        "A tree of depth at most l - l' whose leaves all have dim G|A(v) <= q has a leaf "
        "with dim G|A(v) = dim H|A(v) = q and H|A(v) l'-irreducible, where SOA of J|S is within "
        f"{radius} of SOA of J'|A(v) for all J, J' between H and G.",
        source=source,
        caveat=f"No case reaches the distance {radius}: the largest seen is 1.",
        check=functools.partial(_some_leaf_is_near, radius=radius),
        listed=_tiny,
        generated=_sandwiches(),
        code=["dpspec.definitions.LabelledClass.soa"],
        **efforts(POSITIVE),
    )
    for name, radius, source in [
        ("lemma-30", 4, f"{PAPER}, Lemma 30"),
        ("lemma-30-sharpened", 2, REPAIR),
    ]
]
