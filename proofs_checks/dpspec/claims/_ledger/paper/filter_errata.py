"""More about how Lemmas 14 and 18 fail. A refuted row stops at its first counterexample, so each
further one is a row that holds."""

import itertools
from collections.abc import Iterator
from functools import partial

from dpspec.definitions import LabelledClass, PrintedFilter
from dpspec.definitions._irreducibility import Labelling, agrees, distance
from dpspec.definitions._printed_filter import filter_levels

from ..._claim import Claim, Outcome, Profile
from ...strategies._labelled import spikes
from .cases import only_listed
from .printed_filter import FilterInput, FilterSetting, one_class_is_always_output, ordered

_SOURCE = "This project's errata"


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


def _distances(profile: Profile) -> Iterator[int]:
    return iter(range(2, 20 if profile == "quick" else 149))


def _represented_at(gap: int) -> Outcome:
    setting, g = through_ties(gap + 2)
    kept = setting.filter().representatives[setting.F.subclass([g])]
    return Outcome(distance(kept.soa, g) == gap)


def _fails_through_ties(case: FilterInput) -> Outcome:
    # F's own level covers l(r, 0), so the first step is not what goes wrong.
    sound_start = case.setting.F.is_irreducible(case.setting.lbar)
    empty = not case.setting.filter()(case.g)
    return Outcome(sound_start and empty and not one_class_is_always_output(case).holds)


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


_erratum = partial(
    Claim, source=_SOURCE, code=["dpspec.definitions.PrintedFilter"], **only_listed()
)

CLAIMS = [
    _erratum(
        id="lemma-14-has-no-bound",
        statement="For each n >= 2, FilterStep on five functions can make one class represent "
        "another at distance n.",
        check=_represented_at,
        listed=_distances,
        **only_listed(10, 100),
        code=["dpspec.definitions.PrintedFilter.representatives"],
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
