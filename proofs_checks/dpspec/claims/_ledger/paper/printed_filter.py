"""The filter as printed: Lemmas 15 and 40 to 43 hold of it, and Lemmas 14 and 18 do not.

A refuted row stops at its first counterexample, so each further one is a row that holds.
"""

import itertools
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from hypothesis import strategies as st

from dpspec.definitions import LabelledClass, PrintedFilter
from dpspec.definitions._irreducibility import Labelling, agrees, distance
from dpspec.definitions._printed_filter import filter_levels
from dpspec.definitions._reducing_trees import decompose, leaves, reducing_tree
from dpspec.definitions._stability import ball, strongly_stable_outputs

from ..._claim import VACUOUS, Claim, Outcome, Profile, efforts, only_listed, tagged
from ...strategies import clustered_classes, structured_classes
from ...strategies._labelled import orbited_classes, spikes
from .cases import all_classes, paper_row, tiniest_classes
from .ties import small_sets

_FILTER = "dpspec.definitions.PrintedFilter"
_POSITIVE = "F|A has positive dimension"

# Only far from an irreducible core of dimension 2 does a walk end on a class of positive dimension.
_DEEP = st.booleans().flatmap(
    lambda far: orbited_classes(150, width=5) if far else structured_classes()
)


class FilterSetting(NamedTuple):
    """A class, the classes that FilterStep takes first, and l-bar."""

    F: LabelledClass
    first: tuple[LabelledClass, ...] = ()
    lbar: int = 1

    def filter(self) -> PrintedFilter:
        """Return the printed filter with χ = 1."""
        return PrintedFilter(self.F, lbar=self.lbar, chi=1, first=self.first)


class FilterInput(NamedTuple):
    """A filter, and a member g of its class. The subclass G is {g}."""

    setting: FilterSetting
    g: Labelling


def ordered(rows: list[Labelling], first: list[Labelling]) -> FilterSetting:
    """Return the class with these rows, and one subclass to be taken first."""
    f = LabelledClass.of(rows)
    return FilterSetting(f, (f.subclass(first),))


LEMMA_14 = ordered([(2, 1, 3), (2, 4, 4), (3, 4, 3)], [(2, 1, 3)])
LEMMA_18 = FilterInput(FilterSetting(LabelledClass.of([(1, 1), (1, 3), (3, 1)]), lbar=2), (1, 1))


def _every_first_class(profile: Profile) -> Iterator[FilterSetting]:
    classes = all_classes(2, 3) if profile == "quick" else all_classes(3, 3, 3)
    return (FilterSetting(f, (first,)) for f in classes for first in f.restrictions())


def _tiny_inputs(profile: Profile) -> Iterator[FilterInput]:
    """The tiniest irreducible classes; the labels 1, 2, 3 also stand for 1, 2, 9, beyond τ."""
    for tiny in tiniest_classes(profile):
        f = LabelledClass.of([9 if k == 3 else k for k in row] for row in tiny)
        if f.is_irreducible():
            yield from (FilterInput(FilterSetting(f, lbar=lbar), g) for g in f for lbar in (1, 2))


def _tiny_and_orbiting(profile: Profile) -> Iterator[FilterInput]:
    """Add point functions far from a core of dimension 2, on which a walk stops or goes on."""
    yield from _tiny_inputs(profile)
    for width in (3, 6):
        core = [(1, *f, *g, *[1] * width) for f, g in itertools.product(spikes(3), repeat=2)]
        satellite = [(40, *[1] * 6, *tail) for tail in spikes(width)]
        yield FilterInput(FilterSetting(LabelledClass.of(core + satellite)), satellite[0])


@st.composite
def _ordered(draw: st.DrawFn) -> FilterSetting:
    f = draw(structured_classes(max_size=7) | clustered_classes(max_points=3))
    first = draw(st.lists(st.sampled_from(list(f.restrictions())), max_size=3))
    return FilterSetting(f, tuple(first), draw(st.integers(1, 2)))


@st.composite
def _filter_inputs(draw: st.DrawFn, classes: st.SearchStrategy[LabelledClass]) -> FilterInput:
    """SOAFilter takes SOA_F, so F is an irreducible part of a structured class."""
    whole = draw(classes)
    parts = leaves(decompose(whole, [1] * (whole.dimension + 1)), whole)
    f = max((part for _, part in parts), key=lambda part: (part.dimension, len(part)))
    return FilterInput(
        FilterSetting(f, lbar=draw(st.integers(1, 2))), draw(st.sampled_from(list(f)))
    )


def _representatives_are_close(case: FilterSetting) -> Outcome:
    """Check Lemma 14."""
    pairs = [(h, kept) for h, kept in case.filter().representatives.items() if h != kept]
    for h, kept in pairs:
        if (gap := distance(h.soa, kept.soa)) > 1:
            return Outcome(False, note=f"{kept} represents {h}, at distance {gap}.")
    return Outcome(True, nontrivial=bool(pairs))


def _kept_classes_are_sparse(case: FilterSetting) -> Outcome:
    printed, d = case.filter(), case.F.dimension
    for kept in printed.kept:
        levels = {filter_levels(case.lbar, r, d)[d - kept.dimension] for r in range(d + 2)}
        for pairs in small_sets(list(enumerate(kept.soa)), max(levels) - 1):
            least = min(level for level in levels if level > len(pairs))
            fits = case.F.restrict(pairs).dimension == kept.dimension
            if fits and len(printed.kept_agreeing(pairs, least)) > 1:
                return Outcome(False, note=f"Two kept classes agree with A = {pairs}.")
    return Outcome(True, nontrivial=1 < len(printed.kept) < len(printed.representatives))


def _one_class_is_always_output(case: FilterInput) -> Outcome:
    """Check Lemma 18 for G = {g}, whose level is infinite and whose SOA is g."""
    printed, f = case.setting.filter(), case.setting.F
    if not f.is_irreducible():
        return VACUOUS
    common = strongly_stable_outputs(printed, ball(case.g, 1, f.labels))
    if any(distance(kept.soa, case.g) <= 4 * (f.dimension + 1) + 1 for kept in common):
        return Outcome(True, nontrivial=f.dimension > 0)
    note = f"No class is output for every g within χ = 1 of SOA_G = {case.g}."
    return Outcome(False, note=note + ("" if printed(case.g) else " For g = SOA_G there is none."))


def _later_visits(case: FilterInput) -> list[tuple[int, LabelledClass, list[int]]]:
    """Return |A|, F|A and l(r, .) for each set A that SOAFilter reaches after its first step."""
    f, lbar = case.setting.F, case.setting.lbar
    return [
        (len(v.pairs), f.restrict(v.pairs), filter_levels(lbar, f.dimension - v.j, f.dimension))
        for v in case.setting.filter().visits(case.g)
        if v.s > 0
    ]


def _visits_are_irreducible(case: FilterInput) -> Outcome:
    d, visits = case.setting.F.dimension, _later_visits(case)
    holds = all(b.level >= levels[d - b.dimension] for _, b, levels in visits)
    tags = tagged({_POSITIVE: any(b.dimension for _, b, _ in visits)})
    return Outcome(holds, nontrivial=bool(visits), tags=tags)


def _visits_are_short(case: FilterInput) -> Outcome:
    f, visits = case.setting.F, _later_visits(case)
    d = f.dimension
    holds = all(size <= sum(levels[: d - b.dimension]) for size, b, levels in visits)
    for size, b, levels in [(0, f, filter_levels(case.setting.lbar, 0, d)), *visits]:
        t = d - b.dimension
        for root in (pair for pair in enumerate(case.g) if pair[1] not in b.top_labels(pair[0])):
            for path, leaf in reducing_tree(b, root, levels[t:]).leaves(b):
                holds &= all(
                    b.restrict(path[: sum(levels[:lost]) - size]).dimension <= d - lost
                    for lost in range(t + 1, d - leaf.dimension + 1)
                )
    return Outcome(holds, nontrivial=bool(visits))


def _outputs_are_few(case: FilterInput) -> Outcome:
    f, lbar = case.setting.F, case.setting.lbar
    d, count = f.dimension, len(case.setting.filter()(case.g))
    summed = sum(f.labels ** sum(filter_levels(lbar, r, d)[:d]) for r in range(d + 2))
    return Outcome(
        count <= min(summed, f.labels ** (lbar * (d + 4) ** d)), nontrivial=d * count > 0
    )


def _monotone_diagonals(profile: Profile) -> Iterator[tuple[int, ...]]:
    for d in range(1, 5 if profile == "quick" else 8):
        yield from itertools.combinations_with_replacement(range(d + 1), d + 2)


def through_ties(far: int) -> FilterInput:
    """Return the class in which the tied {(2,1,2), (2,2,1)} represents G = {(far, 1, 1)}."""
    tied: list[Labelling] = [(2, 1, 2), (2, 2, 1)]
    return FilterInput(ordered([(1, 2, 2), (1, far, far), *tied, (far, 1, 1)], tied), (far, 1, 1))


def in_every_order() -> FilterInput:
    """Return 48 functions on 43 points, in four families that the first three points tell apart."""
    families: list[tuple[Labelling, list[Labelling]]] = [
        ((2, 1, 2), spikes(11)),
        ((2, 2, 1), spikes(11)),
        ((20, 1, 1), spikes(10)),
        ((1, 2, 2), [f + g for f, g in itertools.product(spikes(4), repeat=2)]),
    ]
    widths = [len(tails[0]) for _, tails in families]
    rows = [
        (*head, *[2] * sum(widths[:i]), *tail, *[2] * sum(widths[i + 1 :]))
        for i, (head, tails) in enumerate(families)
        for tail in tails
    ]
    return FilterInput(FilterSetting(LabelledClass.of(rows), lbar=2), rows[22])


def _represented_at(gap: int) -> Outcome:
    setting, g = through_ties(gap + 2)
    kept = setting.filter().representatives[setting.F.subclass([g])]
    return Outcome(distance(kept.soa, g) == gap)


def _fails_through_ties(case: FilterInput) -> Outcome:
    # F's own level covers l(r, 0), so the first step is not what goes wrong.
    sound_start = case.setting.F.is_irreducible(case.setting.lbar)
    empty = not case.setting.filter()(case.g)
    return Outcome(sound_start and empty and not _one_class_is_always_output(case).holds)


def _has_no_choice(printed: PrintedFilter, g: Labelling) -> bool:
    """Return whether every round asks the one far point, and stops at once at F|(0, g(0))."""
    f = printed.labelled
    far = [x for x, label in enumerate(f.soa) if abs(label - g[x]) > 2 + printed.chi]
    visited = {visit.pairs for visit in printed.visits(g)}
    return far == [0] and visited == {frozenset(), frozenset({(0, g[0])})}


def _fails_in_every_order(case: FilterInput) -> Outcome:
    """In any order one class is kept first, and represents each class that could be output."""
    printed, f, end = case.setting.filter(), case.setting.F, [(0, case.g[0])]
    dimension = f.restrict(end).dimension
    peers = [h for h in printed.representatives if h.dimension == dimension]
    highest = filter_levels(printed.lbar, f.dimension + 1, f.dimension)[f.dimension - dimension]
    leaders = [h for h in peers if h.level >= highest]
    candidates = [h for h in peers if agrees(h.soa, end)]
    displaced = all([printed.representatives[h]] == leaders != [h] for h in candidates)
    holds = f.is_irreducible(printed.lbar) and displaced and _has_no_choice(printed, case.g)
    note = f"One class of {len(leaders[0])} members represents all {len(candidates)} candidates."
    return Outcome(holds and not printed(case.g), note=note)


_on_visits = partial(
    paper_row,
    listed=_tiny_and_orbiting,
    generated=_filter_inputs(_DEEP),
    code=[f"{_FILTER}.visits"],
)
_on_outputs = partial(paper_row, listed=_tiny_inputs, code=[_FILTER])
_erratum = partial(Claim, source="This project's errata", code=[_FILTER], **only_listed())

CLAIMS = [
    paper_row(
        id="lemma-14",
        statement="In whatever order FilterStep goes, SOA_H is within 1 of its representative's.",
        expected="refuted",
        check=_representatives_are_close,
        stored=[LEMMA_14],
        listed=_every_first_class,
        generated=_ordered(),
        code=[f"{_FILTER}.representatives"],
    ),
    paper_row(
        id="lemma-15",
        statement="Given A with fewer than l(r, t) pairs and dim F|A = d - t, at most one kept "
        "class of that dimension and of level at least l(r, t) has an SOA that agrees with A.",
        check=_kept_classes_are_sparse,
        listed=lambda profile: map(FilterSetting, tiniest_classes(profile)),
        generated=_ordered(),
        code=[f"{_FILTER}.kept_agreeing"],
        **efforts(quick=20, thorough=200),
    ),
    _on_outputs(
        id="lemma-18",
        statement="If G ⊂ F is nonempty with level at least l-bar (d + 3)^d, SOAFilter outputs one "
        "class L* for every g within χ of SOA_G, with SOA within (2 + 2χ)(d + 1) + 1 of SOA_G.",
        expected="refuted",
        check=_one_class_is_always_output,
        stored=[LEMMA_18],
        generated=_filter_inputs(structured_classes(max_size=6)),
    ),
    _on_visits(
        id="lemma-40",
        statement="After SOAFilter's first step, each F|A of dimension d - t has level at least "
        "l(r, t).",
        check=_visits_are_irreducible,
        **efforts(_POSITIVE),
    ),
    _on_visits(
        id="lemma-41",
        statement="Each A that SOAFilter reaches with dim F|A = d - t has at most l(r, 0) + ... + "
        "l(r, t - 1) pairs, and its reducing trees lose each further dimension within that bound.",
        check=_visits_are_short,
        **efforts(),
    ),
    _on_outputs(
        id="lemma-42",
        statement="SOAFilter has at most K^(l-bar (d + 4)^d) outputs.",
        caveat="No small case comes near this bound, or has as many kept classes.",
        check=_outputs_are_few,
        generated=_filter_inputs(structured_classes(max_size=8)),
        **efforts(quick=20, thorough=200),
    ),
    paper_row(
        id="lemma-43",
        statement="A monotone map from d + 2 diagonal points into 0..d repeats at some step.",
        check=lambda values: Outcome(any(a == b for a, b in itertools.pairwise(values))),
        listed=_monotone_diagonals,
    ),
    _erratum(
        id="lemma-14-has-no-bound",
        statement="For each n >= 2, FilterStep on five functions can make one class represent "
        "another at distance n.",
        check=_represented_at,
        listed=lambda profile: range(2, 20 if profile == "quick" else 149),
        **only_listed(10, 100),
        code=[f"{_FILTER}.representatives"],
    ),
    _erratum(
        id="lemma-18-fails-through-ties",
        statement="On five functions, under one of the orders that FilterStep allows, SOAFilter "
        "outputs nothing for g = SOA_G although its first step is sound.",
        check=_fails_through_ties,
        listed=lambda _: [through_ties(9)],
    ),
    _erratum(
        id="lemma-18-fails-in-every-order",
        statement="On 48 functions, under every order, SOAFilter outputs nothing for g = SOA_G "
        "although its first step is sound.",
        check=_fails_in_every_order,
        listed=lambda _: [in_every_order()],
    ),
]
