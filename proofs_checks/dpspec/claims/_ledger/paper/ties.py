"""Lemmas 28, 29 and 39, which fail where top labels tie, and their repairs.

SOA breaks the tie at each point on its own, and the choices need not fit together.
"""

import itertools
from collections.abc import Iterator
from functools import cache, partial

from dpspec.definitions import FiniteClass, LabelledClass, sfat
from dpspec.definitions._irreducibility import Labelling, distance
from dpspec.definitions._repaired_filter import meets
from dpspec.definitions._trees import Pair

from ..._claim import Outcome, Profile, efforts, tagged
from ...strategies import clustered_classes, labelled_classes, structured_classes
from .cases import (
    CLASSES,
    POSITIVE,
    all_classes,
    if_irreducible,
    paper_row,
    subclasses,
    tiniest_classes,
    tiny_classes,
)

_SOA = "dpspec.definitions.LabelledClass.soa"
_LARGEST_TREE = 3

LEMMA_28 = LabelledClass.of([(1, 2), (2, 1)])
LEMMA_29 = LabelledClass.of([(1, 2), (1, 3), (2, 1), (3, 1), (3, 4)])
LEMMA_39 = LabelledClass.of([(2, 2), (2, 3), (3, 1)])

# These rows try every subclass, so the classes are small.
_SMALL = structured_classes(max_size=7) | labelled_classes(max_size=7)


def small_sets(pairs: list[Pair], largest: float) -> Iterator[tuple[Pair, ...]]:
    """Yield the sets of at most `largest` of the pairs, the smaller first."""
    for size in range(int(min(largest, len(pairs))) + 1):
        yield from itertools.combinations(pairs, size)


def _following_soa_keeps_the_dimension(g: LabelledClass) -> Outcome:
    for pairs in small_sets(list(enumerate(g.soa)), min(g.level, _LARGEST_TREE)):
        part = g.restrict(pairs)
        if part.dimension != g.dimension or part.level < g.level - len(pairs):
            note = (
                f"G has dimension {g.dimension}, level {g.level} and SOA {g.soa}, but its "
                f"restriction to {pairs} is {part}."
            )
            return Outcome(False, note=note)
    return Outcome(True, nontrivial=len(g) > 1)


def _every_tree_has_a_good_leaf(g: LabelledClass) -> Outcome:
    answers = [[k for k in g.top_labels(x) if abs(k - g.soa[x]) <= 1] for x in range(g.points)]

    @cache
    def survives(part: LabelledClass, questions: int, level: float) -> bool:
        """Whether every tree of at most this depth leads from `part` to a leaf as claimed."""
        if part.dimension != g.dimension or part.level < level:
            return False
        return questions == 0 or all(
            any(survives(part.restrict([(x, k)]), questions - 1, level) for k in labels)
            for x, labels in enumerate(answers)
        )

    depths = range(1, int(min(g.level, _LARGEST_TREE)) + 1)
    holds = all(survives(g, depth, g.level - depth) for depth in depths)
    tags = tagged({POSITIVE: g.dimension, "two top labels": max(map(len, answers)) > 1})
    return Outcome(holds, nontrivial=len(g) > 1, tags=tags)


def _soas_of_subclasses(f: LabelledClass) -> set[Labelling]:
    return {g.soa for g in subclasses(f) if g.is_irreducible(f.dimension + 1)}


def _soas_keep_the_dimension(f: LabelledClass) -> Outcome:
    soas = LabelledClass.of(_soas_of_subclasses(f))
    note = f"F has dimension {f.dimension}, but the SOAs {soas} have dimension {soas.dimension}."
    holds = soas.dimension == f.dimension
    return Outcome(holds, nontrivial=len(soas) > len(f), note="" if holds else note)


def _soas_keep_sfat_4(f: LabelledClass) -> Outcome:
    soas = _soas_of_subclasses(f)
    coarse = sfat(FiniteClass(f.points, soas), 4)
    tags = tagged({"sfat_4 is d > 0": coarse == f.dimension > 0})
    return Outcome(coarse <= f.dimension, nontrivial=len(soas) > len(f), tags=tags)


def _four_labels(profile: Profile) -> Iterator[LabelledClass]:
    return all_classes(2, 4, 2 if profile == "quick" else 5)


def _agreeing_soas_are_close(f: LabelledClass) -> Outcome:
    compared = False
    irreducible = [g for g in subclasses(f) if g.is_irreducible()]
    for g, other in itertools.combinations(irreducible, 2):
        if g.dimension != other.dimension or g.soa == other.soa:
            continue
        shared = sorted(set(enumerate(g.soa)) & set(enumerate(other.soa)))
        for pairs in small_sets(shared, min(g.level, other.level) - 1):
            if f.restrict(pairs).dimension == g.dimension:
                if (gap := distance(g.soa, other.soa)) > 1:
                    note = f"G = {g}, G' = {other} and A = {pairs} give SOAs at distance {gap}."
                    return Outcome(False, note=note)
                compared = True
    return Outcome(True, nontrivial=compared)


def _classes_that_meet_one_class_are_close(f: LabelledClass) -> Outcome:
    irreducible = [g for g in subclasses(f) if g.is_irreducible()]
    widest = 0
    for b in filter(LabelledClass.is_irreducible, f.restrictions()):
        soas = {soa for h in irreducible if meets(h, b) for soa in (h.soa, h.least_soa)}
        widest = max(widest, *(max(column) - min(column) for column in zip(*soas, strict=True)))
    tags = tagged({f"distance {widest}": widest > 1})
    return Outcome(widest <= 3, nontrivial=widest > 0, tags=tags, note=f"The distance is {widest}.")


_on_soa = partial(paper_row, listed=tiny_classes, generated=_SMALL, code=[_SOA])
_on_lemma_28 = partial(_on_soa, stored=[LEMMA_28], generated=CLASSES)

CLAIMS = [
    _on_lemma_28(
        id="lemma-28",
        statement="Restricting an l-irreducible G to m <= l pairs of SOA_G keeps its dimension, "
        "and leaves it (l - m)-irreducible.",
        expected="refuted",
        check=if_irreducible(_following_soa_keeps_the_dimension),
    ),
    _on_lemma_28(
        id="lemma-28-repaired",
        statement="If G is nonempty and l-irreducible, every tree of depth m <= l has a leaf that "
        "keeps the dimension and is (l - m)-irreducible, and whose pairs are top labels of G, so "
        "within 1 of SOA_G (all trees are tried, for m <= 3).",
        check=if_irreducible(_every_tree_has_a_good_leaf),
        **efforts(POSITIVE, "two top labels"),
    ),
    _on_soa(
        id="lemma-29",
        statement="The SOAs of the (d + 1)-irreducible subclasses of F have dimension d.",
        expected="refuted",
        check=_soas_keep_the_dimension,
        stored=[LEMMA_29],
        listed=_four_labels,
    ),
    _on_soa(
        id="lemma-29-repaired",
        statement="The SOAs of the (d + 1)-irreducible subclasses of F have sfat_4 at most d.",
        check=_soas_keep_sfat_4,
        stored=[LEMMA_29],
        listed=lambda profile: itertools.chain(tiniest_classes("quick"), _four_labels(profile)),
        generated=_SMALL | clustered_classes(max_size=8),
        **efforts("sfat_4 is d > 0"),
    ),
    _on_soa(
        id="lemma-39",
        statement="If G, G' ⊂ F are l-irreducible, both SOAs agree with a set A of fewer than l "
        "pairs, and dim G = dim G' = dim F|A, then the SOAs are within 1.",
        expected="refuted",
        check=_agreeing_soas_are_close,
        stored=[LEMMA_39],
    ),
    _on_soa(
        id="lemma-39-repaired",
        statement="If H and H' both meet B (the two and their intersection have one dimension, "
        "and the intersection is irreducible), their SOAs are within 3.",
        caveat="No case reaches the distance 3: the largest seen is 2.",
        check=_classes_that_meet_one_class_are_close,
        stored=[LEMMA_39],
        listed=tiniest_classes,
        code=["dpspec.definitions._repaired_filter.meets"],
        **efforts("distance 2", quick=30, thorough=300),
    ),
]
