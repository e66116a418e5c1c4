"""The repaired filter, as implemented: Theorem R, and the repairs of Lemmas 14 and 18."""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence

from dpspec.definitions import LabelledClass
from dpspec.definitions._irreducibility import Labelling, distance
from dpspec.definitions._printed_filter import filter_levels
from dpspec.definitions._repaired_filter import RepairedFilter, meets
from dpspec.definitions._stability import ball, strongly_stable_outputs
from dpspec.learning import StabilityFilter

from ..._claim import VACUOUS, Claim, Effort, Outcome, Profile, efforts, only_listed, tagged
from ...strategies._labelled import spikes
from .cases import REPAIR, SPEC, tiny_classes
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
from .printed_filter import LEMMA_14, LEMMA_18, FilterInput, in_every_order, through_ties

_FILTER = "dpspec.learning.StabilityFilter"
_POSITIVE = "G has positive dimension"
_REPRESENTED = "a cell is represented by another"
_STANDS_IN = "L* represents another cell"
_WHOLE_BALL = "every g is tried"
_REACHED = "the bound is reached, with d > 0"
_LARGEST_BALL = 125
# With K = 3 and d = 1 the bound is 162. This many point functions have more cells, all near.
_CROWD = 162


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


def _near_cells(stabilise: StabilityFilter, g: Labelling) -> int:
    return sum(distance(soa, g) < stabilise._radii[-1] for soa in stabilise._table.soa.values())


def _outputs_are_few(case: Filtering) -> Outcome:
    """A case is non-trivial only if a filter that output every near cell would break the bound."""
    stabilise, g = StabilityFilter(case.F, chi=case.chi, lbar=case.lbar), min(case.G)
    d, count = stabilise._table.dimension, len(stabilise._classes(g))
    bound, near = (d + 1) * case.F.labels ** (case.lbar * (d + 3) ** d), _near_cells(stabilise, g)
    return Outcome(count <= bound, nontrivial=near > bound, note=f"{count} of {near} are output.")


def _crowded(profile: Profile) -> Iterator[Filtering]:
    yield from tiny_and_swept(profile) if profile == "thorough" else ()
    f = LabelledClass.of(spikes(_CROWD))
    yield Filtering(f, f.subclass([min(f)]))


def _have_disjoint_choices(options: Sequence[list[LabelledClass]]) -> bool:
    """Return whether one class can be taken from each list so that no two share a member."""
    return not options or any(
        _have_disjoint_choices([[b for b in rest if not b & first] for rest in options[1:]])
        for first in options[0]
    )


def _rounds_stop_at_disjoint_cells(case: Filtering) -> Outcome:
    """A case is non-trivial if some near cell is not output, or the bound is reached."""
    f, g, d = case.F, case.G.least_soa, case.F.dimension
    table = FilterCells(f, chi=case.chi, lbar=case.lbar)
    earlier: frozenset[LabelledClass] = frozenset()
    reached = False
    for j, outputs in enumerate(table.after_each_round(g)):
        added, earlier = outputs - earlier, outputs
        depth = sum(filter_levels(case.lbar, d - j, d)[:d])
        if len(added) > (bound := f.labels**depth):
            return Outcome(False, note=f"Round {j} adds {len(added)} outputs for g = {g}.")
        if not _have_disjoint_choices([[b for b in table.cells if meets(k, b)] for k in added]):
            return Outcome(False, note=f"The outputs of round {j} for g = {g} overlap.")
        reached |= len(added) == bound and d > 0
    withheld = _near_cells(table.filter, g) > len(earlier)
    tags = tagged({_REACHED: reached, "a near cell is not output": withheld})
    return Outcome(True, nontrivial=reached or withheld, tags=tags)


def _small(profile: Profile) -> Iterator[Filtering]:
    few = (LabelledClass.of(spikes(count)) for count in range(3, 8))
    return itertools.chain((Filtering(f, f) for f in few), tiny_and_swept(profile))


_STABLE = (
    "the repaired filter outputs one class L* for every g within χ of SOA_G. Every output is "
    "l-bar-irreducible, with its least SOA within 5 + χ + d (4 + 2χ) of g."
)

_repair = functools.partial(Claim, source=REPAIR, code=[_FILTER])
_on_filterings = functools.partial(_repair, generated=filterings(theorem_r_level))

CLAIMS = [
    _on_filterings(
        id="theorem-r",
        statement=f"If G ⊂ F is nonempty with level at least l-bar (d + 4)^(d - dim G), {_STABLE}",
        check=functools.partial(_is_strongly_stable, premise=theorem_r_level),
        listed=swept,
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
    _on_filterings(
        id="filter-matches-spec",
        statement="The implemented filter has the cells, owners, representatives and outputs of "
        "the literal one.",
        source=SPEC,
        check=_matches_the_spec,
        listed=tiny_and_swept,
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
    _repair(
        id="theorem-r-count",
        statement="For every g, the repaired filter has at most (d + 1) K^(l-bar (d + 3)^d) "
        "different outputs.",
        caveat="Only for d = 1 and K = 3 does a class of this size have more cells than the "
        "bound. theorem-r-count-sharpened tests a bound that small classes reach.",
        check=_outputs_are_few,
        listed=_crowded,
        **only_listed(),
    ),
    _on_filterings(
        id="theorem-r-count-sharpened",
        statement="The outputs that round j of the repaired filter adds meet pairwise disjoint "
        "cells, one each. They are at most K^(l(r, 0) + ... + l(r, d - 1)), for r = d - j.",
        check=_rounds_stop_at_disjoint_cells,
        listed=_small,
        quick=Effort(generated=20, nontrivial=30, tagged={_REACHED: 10}),
        thorough=Effort(generated=400, nontrivial=200, tagged={_REACHED: 10}),
    ),
]
