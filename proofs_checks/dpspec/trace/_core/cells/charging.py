"""Charging a measurement for its cells, where composition is over the claim."""

import itertools
import math
from random import Random

import attrs
import numpy as np

from dpspec.trace._core.accounting import costs
from dpspec.trace._core.accounting.accountant import TIGHT, Accountant
from dpspec.trace._core.calls import Caller
from dpspec.trace._core.following.sites import Site
from dpspec.trace._core.following.sums import sum_of
from dpspec.trace._core.measurement import Measurement

from .cell import Cell
from .finding import CellFinder
from .gumbel import as_choices
from .integrals import SPACINGS, Node, loss_bounds, shift_cost
from .sums import FAMILIES, Block, Sums

# A round of a cell's test makes four calls. One that has passed before needs fewer rounds.
_ROUNDS_IF_NEW, _ROUNDS_IF_KNOWN, _RECALLS_TRIED = 3, 1, 2
# The relative gap between the bounds on the highest loss, which a report shows.
_PRECISION = 1e-3
# Once the claim is refuted, finding the highest loss may take calls of this many steps in a phase.
_WORK_AFTER_A_FAULT = 8_000
# Past calls of this many steps on one path, its other sums are left to composition.
_MAX_WORK = 100_000


@attrs.frozen(eq=False)
class _Group:
    """Blocks that are compared among themselves. Their entries outside the `cell` cost `shown`."""

    blocks: list[Block]
    cell: Cell
    trees: list[Node]
    shown: float
    is_recalled: bool


class Cells:
    def __init__(self, caller: Caller, accountant: Accountant) -> None:
        self._caller, self._accountant, self._finder = caller, accountant, CellFinder()
        self.are_used = False
        """Whether a cell has lowered a loss. From then on, every path is charged for its own."""
        self.refuted_at: float | None = None
        """The highest loss, once the claim is refuted. A lower one need not be exact."""
        self._highest, self.work_left = 0.0, _WORK_AFTER_A_FAULT
        self.is_over_further_out = False
        """Whether a cell of a path's own has `far_costs` that are over the claim."""
        self._value_sites: set[Site] = set()
        self._strips: dict[Site, list[float]] = {}

    def charged(self, measurement: Measurement) -> Measurement:
        accountant, facts = self._accountant, self._caller.facts
        moved = (each.measured for each in measurement.steps if each.measured.cost is not None)
        if measurement.leaks or not any(each.family in FAMILIES for each in moved):
            return measurement
        if self.refuted_at is not None and (
            not self.are_used or self._rank(measurement)[1] <= self.refuted_at
        ):
            return measurement
        if not self.are_used and accountant.fits(measurement.costs):
            return measurement
        if not facts.needs_cells:
            facts.needs_cells = True
            return measurement
        if self.work_left < 0:
            return attrs.evolve(measurement, steps=[])
        # A limit that was found as a constant may since have become a sum of its own.
        if facts.value_sites != self._value_sites:
            self._finder, self._value_sites = CellFinder(), set(facts.value_sites)
        sums, random = Sums(self._caller, measurement), Random(measurement.path.seed)
        groups = self._groups(sums, random, recalls=True)
        exact = self._with_cells(measurement, groups)
        is_over, loss = self._rank(exact)
        # A cell from another path may be smaller than this path's own, and cost more.
        is_news = is_over if self.refuted_at is None else loss > self.refuted_at * (1 + _PRECISION)
        if self.refuted_at is None and not self.is_over_further_out:
            is_news = is_news or not accountant.fits(exact.far_costs or [])
        if is_news and any(group.is_recalled for group in groups):
            exact = self._with_cells(measurement, self._groups(sums, random, recalls=False))
        self.work_left -= sums.work * (self.refuted_at is not None)
        better = min(measurement, exact, key=self._rank)
        self.are_used |= better is not measurement
        self._highest = max(self._highest, self._rank(better)[1])
        if better is exact and accountant.fits(measurement.costs):
            return attrs.evolve(exact, far_costs=None)
        return better

    @property
    def wants_tails(self) -> bool:
        """Whether a path far out may show more. Once refuted, only sums that vie with others do."""
        is_open = self.refuted_at is None or (self.work_left >= 0 and self._finder.has_links)
        return self.are_used and is_open

    def renew_work(self) -> None:
        self.work_left = _WORK_AFTER_A_FAULT

    def cell_of(self, sums: Sums, random: Random) -> tuple[list[Block], Cell]:
        """Return the blocks that are compared on a path, and the path's own cell."""
        groups = self._groups(sums, random, recalls=False)
        return [block for group in groups for block in group.blocks], _joined(groups)

    def _rank(self, measurement: Measurement) -> tuple[bool, float]:
        is_over = self.refuted_at is not None or not self._accountant.fits(measurement.costs)
        return is_over, self._accountant.loss(measurement.costs)

    def _groups(self, sums: Sums, random: Random, *, recalls: bool) -> list[_Group]:
        groups: list[_Group] = []
        done: set[Block] = set()
        most = sums.work + (_MAX_WORK if self.refuted_at is None else _WORK_AFTER_A_FAULT)
        for block in sums.blocks:
            if sums.work < most and block not in done and any(map(sums.has_moved, block.entries)):
                blocks, group = self._group_of(sums, block, random, recalls)
                done |= {*blocks}
                if group is not None:
                    groups = [*(g for g in groups if not {*g.blocks} & {*blocks}), group]
        if len(groups) > 1 and not _joined(groups).passes(sums, random, _ROUNDS_IF_KNOWN):
            return [max(groups, key=lambda group: len(group.cell.hidden))]
        return groups

    def _group_of(
        self, sums: Sums, block: Block, random: Random, recalls: bool
    ) -> tuple[list[Block], _Group | None]:
        finder, blocks = self._finder, self._finder.linked(sums, block)
        for cell in itertools.islice(finder.recalled(sums, blocks), _RECALLS_TRIED * recalls):
            group = _tested(sums, blocks, cell, random, is_recalled=True)
            if group and not self._has_strip(sums, block, cell):
                return blocks, group
        blocks, guesses = finder.found(sums, block)
        has_any_totals = not (self._caller.domain.is_listed or self._caller.domain.are_answers)
        # Sums that seem to have no effect may only be far from a noisy threshold.
        may_have_threshold = any(not any(map(sums.has_moved, b.entries)) for b in sums.blocks)
        for cell in guesses:
            is_compared = cell.compares_sums or (may_have_threshold and not cell.faces)
            # Where totals can lie anywhere, a clamp or an unused sum is not worth the extra calls.
            if has_any_totals and not (self.are_used or is_compared):
                break
            group = _tested(sums, blocks, cell, random, is_recalled=False)
            if group and not self._has_strip(sums, block, cell):
                finder.remember(sums, blocks, cell)
                return blocks, group
        return blocks, None

    def _has_strip(self, sums: Sums, block: Block, cell: Cell) -> bool:
        """Random points miss a narrow strip. So sweep a site's first cell, and keep any hit."""
        if not cell.compares_sums:  # Such as a clamp, which is common and saves little.
            return False
        levels = self._strips[block.site] if block.site in self._strips else cell.levels(sums)
        strip = cell.strip_among(levels, sums) if levels else None
        self._strips.setdefault(block.site, [] if strip is None else [strip])
        return strip is not None

    def _with_cells(self, measurement: Measurement, groups: list[_Group]) -> Measurement:
        """Narrow the integrals until they decide, and until a new highest loss is precise."""
        accountant, settled = self._accountant, {}
        for group in groups:
            ranking = (
                as_choices(group.trees[0]) if len(group.trees) == 1 and not group.shown else None
            )
            # In ε, several choices are charged less by their cell than by composing them.
            # In other units the whole choice counts, and sparse vector's is not the same each time.
            if ranking and (ranking[0] == 1 if accountant.is_pure else len(group.blocks) == 1):
                settled[group] = ranking[1].cost
            elif group.shown or group.cell.rests_on_a_shown_sum:
                # That sum could lie anywhere, so the cell is charged as if it were far out.
                settled[group] = _pure(_far_loss(group))
        far = _replaced(measurement, {g: _pure(_far_loss(g)) for g in groups} | settled).costs
        measurement = attrs.evolve(measurement, far_costs=far)
        for spacing in SPACINGS:
            bounds = [(0.0, 0.0) if g in settled else loss_bounds(g.trees, spacing) for g in groups]
            lower, upper = (
                _replaced(
                    measurement,
                    {g: _pure(b[end] + g.shown) for g, b in zip(groups, bounds, strict=True)}
                    | settled,
                )
                for end in (0, 1)
            )
            gap = max((1 - low / high for low, high in bounds if low < high), default=0.0)
            is_precise = gap <= _PRECISION or accountant.loss(upper.costs) <= self._highest
            is_decided = self.refuted_at is not None or accountant.fits(upper.costs)
            if is_precise and (is_decided or not accountant.fits(lower.costs)):
                return upper
        return lower if gap <= TIGHT else upper


def _joined(groups: list[_Group]) -> Cell:
    hidden = [entry for group in groups for entry in group.cell.hidden]
    return Cell(hidden, [face for group in groups for face in group.cell.faces])


def _tested(
    sums: Sums, blocks: list[Block], cell: Cell, random: Random, *, is_recalled: bool
) -> _Group | None:
    hidden = set(cell.hidden)
    shown = [
        sums.laws[e] for b in blocks for e in b.entries if e not in hidden and sums.has_moved(e)
    ]
    if any(not law.family.endswith("laplace") for law, _ in shown):
        return None
    rounds = _ROUNDS_IF_KNOWN if is_recalled else _ROUNDS_IF_NEW
    if (trees := cell.trees(sums)) is None or not cell.passes(sums, random, rounds):
        return None
    loss = math.fsum(abs(one.centre - other.centre) / one.scale for one, other in shown)
    return _Group(blocks, cell, trees, loss, is_recalled)


def _far_loss(group: _Group) -> float:
    """Return the bound of a textbook proof, which depends on the shifts and not on the values."""
    ways = (sum(shift_cost(tree, dataset) for tree in group.trees) for dataset in (0, 1))
    return max(ways) + group.shown


def _pure(epsilon: float) -> costs.Cost | None:
    """A group is one ε-DP step, since its cell also decides which of its entries show."""
    return costs.DiscreteLaplace(np.ones(1), np.array([epsilon])) if epsilon else None


def _replaced(measurement: Measurement, charges: dict[_Group, costs.Cost | None]) -> Measurement:
    """Put each group's cost on the last of its steps that moved, and none on the others."""
    steps, relied_on = list(measurement.steps), list(measurement.relied_on)
    for group, charge in charges.items():
        places = [at for block in group.blocks for at in block.steps]
        moved = [at for at in places if steps[at].measured.cost is not None]
        for at in places:
            cost = charge if [at] == moved[-1:] else None
            measured = attrs.evolve(steps[at].measured, cost=cost, is_compared=True)
            steps[at] = attrs.evolve(steps[at], measured=measured)
            step = measurement.second.run.steps[at]
            if (law := sum_of(step)) is not None:
                relied_on.append((step, np.ones(law.value.shape, bool)))
    return attrs.evolve(measurement, steps=steps, relied_on=relied_on)
