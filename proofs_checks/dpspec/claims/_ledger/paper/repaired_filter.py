"""The repaired filter, as implemented: Theorem R, and the repairs of Lemmas 14 and 18."""

import functools
import itertools
import math
from collections.abc import Iterator

from dpspec.definitions import LabelledClass
from dpspec.definitions._irreducibility import Labelling, distance
from dpspec.definitions._printed_filter import filter_levels
from dpspec.definitions._repaired_filter import RepairedFilter, meets
from dpspec.definitions._stability import ball, strongly_stable_outputs

from ..._claim import VACUOUS, Claim, Effort, Outcome, Profile
from ...strategies._labelled import spikes
from .cases import (
    REPAIR,
    SPEC,
    efforts,
    only_listed,
    tagged,
    tiny_classes,
)
from .filter_cases import (
    OVERLAPPING,
    FilterCells,
    Filtering,
    Premise,
    chained,
    crossed,
    filterings,
    lemma_18_level,
    swept,
    theorem_r_level,
    tiny_and_swept,
)
from .filter_errata import in_every_order, through_ties
from .printed_filter import LEMMA_14, LEMMA_18, FilterInput

_FILTER = "dpspec.learning.StabilityFilter"
_POSITIVE = "G has positive dimension"
_REPRESENTED = "a cell is represented by another"
_STANDS_IN = "L* represents another cell"
_WHOLE_BALL = "every g is tried"
_LARGEST_BALL = 125


def _inputs(centre: Labelling, chi: int, labels: int) -> tuple[list[Labelling], bool]:
    """Return the ball around `centre` and True, or, if it is large, some corners and False."""
    ends = [(max(1, k - chi), min(labels, k + chi)) for k in centre]
    if math.prod(high - low + 1 for low, high in ends) <= _LARGEST_BALL:
        return list(ball(centre, chi, labels)), True
    # Corners move outputs across the radii: all points one way, but for at most one.
    corners = (
        tuple(end[side ^ (x == odd)] for x, end in enumerate(ends))
        for side in (0, 1)
        for odd in range(-1, len(centre))
    )
    return [centre, *corners], False


def _is_strongly_stable(case: Filtering, *, premise: Premise) -> Outcome:
    f, g, chi, lbar = case
    d = f.dimension
    if not g.is_irreducible(lbar * premise(d, g.dimension)):
        return VACUOUS
    table, radius = FilterCells(f, chi=chi, lbar=lbar), 5 + chi + d * (4 + 2 * chi)
    standing_in = {kept for cell, kept in table.representatives.items() if cell != kept}
    run, varies = functools.cache(table), False
    for centre in {g.soa, g.least_soa}:
        inputs, whole = _inputs(centre, chi, f.labels + chi)
        if not (common := strongly_stable_outputs(run, inputs)):
            return Outcome(False, note=f"No class is output for every g within χ of {centre}.")
        for given, k in ((near, k) for near in inputs for k in run(near)):
            if not k.is_irreducible(lbar) or distance(table.soa[k], given) > radius:
                return Outcome(False, note=f"An output for g = {given} is reducible or too far.")
        varies |= any(run(given) != common for given in inputs)
    tags = {
        _POSITIVE: g.dimension,
        _REPRESENTED: standing_in,
        _STANDS_IN: standing_in & common,
        _WHOLE_BALL: whole,
    }
    return Outcome(True, nontrivial=varies, tags=tagged(tags))


def _as_filtering(case: FilterInput) -> Filtering:
    return Filtering(case.setting.F, case.setting.F.subclass([case.g]), lbar=case.setting.lbar)


def _representatives_are_close(f: LabelledClass) -> Outcome:
    table = FilterCells(f)
    kept = set(table.representatives.values())
    if any(sum(meets(owner, cell) for owner in kept) > 1 for cell in table.cells):
        return Outcome(False, note="A cell has two owners.")
    pairs = [(h, owner) for h, owner in table.representatives.items() if h != owner]
    gap = max((distance(table.soa[h], table.soa[owner]) for h, owner in pairs), default=0)
    tags = tagged(
        {f"distance {gap}": True, "positive dimension": any(h.dimension for h, _ in pairs)}
    )
    return Outcome(gap <= 3, nontrivial=bool(pairs), tags=tags, note=f"The distance is {gap}.")


def _matches_the_spec(case: Filtering) -> Outcome:
    table = FilterCells(case.F, chi=case.chi, lbar=case.lbar)
    literal = RepairedFilter(case.F, chi=case.chi, lbar=case.lbar)
    for part in ("cells", "owners", "representatives"):
        if getattr(table, part) != getattr(literal, part):
            return Outcome(False, note=f"The {part} differ.")
    centre = case.G.least_soa
    inputs = [tuple(max(1, k + shift) for k in centre) for shift in range(-case.chi, case.chi + 1)]
    for g in inputs:
        expected = literal(g)
        if table(g) != expected or table.filter(g) != sorted({k.least_soa for k in expected}):
            return Outcome(False, note=f"The outputs for g = {g} differ.")
    represented = len(set(table.representatives.values())) < len(table.cells)
    tags = tagged({_REPRESENTED: represented, "outputs vary": len(set(map(table, inputs))) > 1})
    return Outcome(True, nontrivial=case.F.dimension > 0, tags=tags)


def _tiny_and_swept_classes(profile: Profile) -> Iterator[LabelledClass]:
    orbited = dict.fromkeys(case.F for case in swept(profile))
    return itertools.chain(tiny_classes(profile), crossed(), orbited)


def _sizes(profile: Profile) -> Iterator[tuple[int, int]]:
    largest = 12 if profile == "quick" else 40
    return ((count, lbar) for lbar in (1, 2, 3) for count in range(lbar + 2, largest))


def _point_functions_have_few_cells(case: tuple[int, int]) -> Outcome:
    count, lbar = case
    f = LabelledClass.of(spikes(count))
    many = count > 8 or len(f.restrictions()) == 2**count - 1
    return Outcome(many and len(FilterCells(f, lbar=lbar).cells) == count + 1)


def _sums_of_levels_fit(case: tuple[int, int]) -> Outcome:
    r, t = case
    return Outcome(sum(filter_levels(1, r, t)) <= filter_levels(1, r + 1, t)[t], nontrivial=t > 0)


_STABLE = (
    "the repaired filter outputs one class L* for every g within χ of SOA_G. Every output is "
    "l-bar-irreducible, with its least SOA within 5 + χ + d (4 + 2χ) of g."
)

_repair = functools.partial(Claim, source=REPAIR, code=[_FILTER])

CLAIMS = [
    _repair(
        id="theorem-r",
        statement=f"If G ⊂ F is nonempty with level at least l-bar (d + 4)^(d - dim G), {_STABLE}",
        check=functools.partial(_is_strongly_stable, premise=theorem_r_level),
        listed=swept,
        generated=filterings(theorem_r_level),
        quick=Effort(generated=60, nontrivial=20, tagged={_POSITIVE: 3, _REPRESENTED: 10}),
        thorough=Effort(
            generated=1200,
            nontrivial=200,
            tagged={_POSITIVE: 25, _REPRESENTED: 100, _STANDS_IN: 50},
        ),
    ),
    _repair(
        id="lemma-18-repaired",
        statement=f"If G ⊂ F is nonempty with level at least l-bar (d + 3)^d, {_STABLE}",
        check=functools.partial(_is_strongly_stable, premise=lemma_18_level),
        stored=[_as_filtering(case) for case in (LEMMA_18, through_ties(9), in_every_order())],
        listed=swept,
        generated=filterings(lemma_18_level),
        quick=Effort(generated=40, nontrivial=20),
        thorough=Effort(generated=600, nontrivial=200, tagged={_REPRESENTED: 50}),
    ),
    _repair(
        id="lemma-14-repaired",
        statement="In the repaired filter no cell has two owners, and a cell's SOA is within 3 of "
        "its representative's.",
        caveat="No case reaches the distance 3: the largest seen is 2.",
        check=_representatives_are_close,
        stored=[LEMMA_14.F, through_ties(9).setting.F, chained()],
        listed=_tiny_and_swept_classes,
        generated=OVERLAPPING,
        code=["dpspec.learning._cells.CellTable"],
        **efforts("distance 1", quick=40, thorough=800),
    ),
    Claim(
        id="filter-matches-spec",
        statement="The implemented filter has the cells, owners, representatives and outputs of "
        "the literal one.",
        source=SPEC,
        check=_matches_the_spec,
        listed=tiny_and_swept,
        generated=filterings(theorem_r_level),
        code=[_FILTER, "dpspec.definitions._repaired_filter.RepairedFilter"],
        **efforts(_REPRESENTED, "outputs vary", quick=30, thorough=300),
    ),
    _repair(
        id="point-function-cells",
        statement="N >= l-bar + 2 point functions have N + 1 cells, though they have 2^N - 1 "
        "restrictions.",
        check=_point_functions_have_few_cells,
        listed=_sizes,
        code=["dpspec.learning._cells.CellTable"],
        **only_listed(10, 100),
    ),
    _repair(
        id="filter-levels-add-up",
        statement="l(r, 0) + ... + l(r, t) <= l(r + 1, t), as the argument for Theorem R needs.",
        check=_sums_of_levels_fit,
        listed=lambda _: itertools.product(range(20), repeat=2),
        code=["dpspec.definitions._printed_filter.filter_levels"],
    ),
]
