"""Theorem R's third clause: the repaired filter has few outputs."""

import itertools
from collections.abc import Iterator, Sequence

from dpspec.definitions import LabelledClass
from dpspec.definitions._irreducibility import Labelling, distance
from dpspec.definitions._printed_filter import filter_levels
from dpspec.definitions._repaired_filter import meets
from dpspec.learning import StabilityFilter

from ..._claim import Claim, Effort, Outcome, Profile
from ...strategies._labelled import spikes
from .cases import REPAIR, only_listed, tagged
from .filter_cases import FilterCells, Filtering, filterings, theorem_r_level, tiny_and_swept

_FILTER = "dpspec.learning.StabilityFilter"
_REACHED = "the bound is reached, with d > 0"

# With K = 3 and d = 1 the bound is 162. This many point functions have more cells, all near.
_CROWD = 162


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


CLAIMS = [
    Claim(
        id="theorem-r-count",
        statement="For every g, the repaired filter has at most (d + 1) K^(l-bar (d + 3)^d) "
        "different outputs.",
        source=REPAIR,
        caveat="Only for d = 1 and K = 3 does a class of this size have more cells than the "
        "bound. theorem-r-count-sharpened tests a bound that small classes reach.",
        check=_outputs_are_few,
        listed=_crowded,
        **only_listed(),
        code=[_FILTER],
    ),
    Claim(
        id="theorem-r-count-sharpened",
        statement="The outputs that round j of the repaired filter adds meet pairwise disjoint "
        "cells, one each. They are at most K^(l(r, 0) + ... + l(r, d - 1)), for r = d - j.",
        source=REPAIR,
        check=_rounds_stop_at_disjoint_cells,
        listed=_small,
        generated=filterings(theorem_r_level),
        quick=Effort(generated=20, nontrivial=30, tagged={_REACHED: 10}),
        thorough=Effort(generated=400, nontrivial=200, tagged={_REACHED: 10}),
        code=[_FILTER],
    ),
]
