"""The repaired filter, read off its definition. The repair is this project's own."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property

import attrs

from ._irreducibility import LabelledClass, Labelling, agrees, distance
from ._printed_filter import Filter, as_labelling
from ._reducing_trees import Path, TreeChoice, decompose, leaves, shallowest_tree


def meets(h: LabelledClass, b: LabelledClass) -> bool:
    """Return whether H, B and their intersection have one dimension, the last being irreducible."""
    common = h & b
    return h.dimension == b.dimension == common.dimension >= 0 and common.is_irreducible()


def _least_soa(labelled: LabelledClass) -> Labelling:
    return labelled.least_soa


@attrs.frozen(slots=False)
class RepairedFilter(Filter):
    """The repaired filter of F, with l(r, t) = l-bar (r + 2)^t.

    Its guarantee holds for any fixed `soa` that picks a top label at each point, and any fixed
    `choose_tree`.
    """

    soa: Callable[[LabelledClass], Labelling] = attrs.field(default=_least_soa, kw_only=True)
    choose_tree: TreeChoice = attrs.field(default=shallowest_tree, kw_only=True)

    @cached_property
    def cells(self) -> frozenset[LabelledClass]:
        """The nonempty cells of all r = 0, ..., d + 1.

        Under l(r, .), the leaves of F's decomposition are cells. So are those of B|(x, y), for each
        cell B found under this r, each x, and each y at least 2 from SOA_B(x).
        """
        pooled: set[LabelledClass] = set()
        for r in range(self.labelled.dimension + 2):
            found = [cell for _, cell in self._decomposed(self.labelled, r)]
            for cell in found:
                for x, label in enumerate(self.soa(cell)):
                    far = [part for y, part in cell.parts(x).items() if abs(y - label) >= 2]
                    found += {b for part in far for _, b in self._decomposed(part, r)} - {*found}
            pooled.update(found)
        return frozenset(pooled)

    @cached_property
    def representatives(self) -> Mapping[LabelledClass, LabelledClass]:
        """The kept cell that represents each cell. The kept cells are those that it fixes."""
        return self._assignment[0]

    @cached_property
    def owners(self) -> Mapping[LabelledClass, LabelledClass]:
        """For each cell that meets a kept cell, that cell."""
        return self._assignment[1]

    @cached_property
    def _assignment(
        self,
    ) -> tuple[dict[LabelledClass, LabelledClass], dict[LabelledClass, LabelledClass]]:
        """Go through the cells by decreasing level, capped at l(d + 1, t); ties by their members.

        If H meets a cell that has an owner, the first such cell's owner represents H. Otherwise H
        is kept, and owns every cell that it meets.
        """
        d = self.labelled.dimension
        caps = self._levels(d + 1)

        def capped_level(h: LabelledClass) -> float:
            cap = caps[d - h.dimension]
            return cap if h.is_irreducible(cap) else h.level

        ordered = sorted(self.cells, key=lambda h: (-capped_level(h), list(h)))
        representatives: dict[LabelledClass, LabelledClass] = {}
        owners: dict[LabelledClass, LabelledClass] = {}
        for h in ordered:
            met = [b for b in ordered if meets(h, b)]
            representatives[h] = next((owners[b] for b in met if b in owners), h)
            if representatives[h] == h:
                owners |= dict.fromkeys(met, h)
        return representatives, owners

    def __call__(self, g: Iterable[int]) -> frozenset[LabelledClass]:
        """Return the kept cells output in the rounds j = 0, ..., d.

        Round j has r = d - j and τ = 6 + χ + j (4 + 2χ).
        """
        target, d = as_labelling(g, self.labelled.points), self.labelled.dimension
        rounds = ((d - j, 6 + self.chi + j * (4 + 2 * self.chi)) for j in range(d + 1))
        return frozenset(
            owner for r, tau in rounds for owner in self._walk(self.labelled, target, r, tau)
        )

    def _walk(self, part: LabelledClass, g: Labelling, r: int, tau: int) -> Iterator[LabelledClass]:
        """Visit the leaves of the decomposition of `part` whose pairs are within τ - 1 of g."""
        for path, cell in self._decomposed(part, r):
            if not agrees(g, path, within=tau - 1):
                continue
            far = [x for x, label in enumerate(self.soa(cell)) if abs(label - g[x]) > tau]
            if far:
                for y, below in cell.parts(far[0]).items():
                    if abs(y - g[far[0]]) <= tau - 1:
                        yield from self._walk(below, g, r, tau)
            elif cell in self.owners and distance(self.soa(self.owners[cell]), g) <= tau - 1:
                yield self.owners[cell]

    def _decomposed(self, part: LabelledClass, r: int) -> Iterator[tuple[Path, LabelledClass]]:
        return leaves(decompose(part, self._levels(r), choose=self.choose_tree), part)
