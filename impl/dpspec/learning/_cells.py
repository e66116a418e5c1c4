"""The repaired filter's table of cells and owners, which is built from F alone, without data.

It takes the place of FilterStep (Golowich 2021, Algorithm 1), whose Lemma 14 fails as printed. The
repair is this project's own.
"""

from collections.abc import Iterator

from dpspec.definitions import InputError
from dpspec.dimension._irreducibility.levels import LabelClass, Leaf
from dpspec.dimension._irreducibility.subclasses import Labels, Mask

# Owners are found by comparing every two cells of one dimension.
MAX_CELLS = 20_000


class CellTable:
    """The cells of F in their order, each with its SOA, its representative and perhaps an owner.

    Cells are ordered by decreasing dimension d - t, then by decreasing level capped at l(d + 1, t),
    then by their sorted lists of members, lexicographically. SOA takes the smaller top label.
    """

    def __init__(self, space: LabelClass, lbar: int) -> None:
        self.space = space
        self.lbar = lbar
        self.dimension = space.dimension(space.everything)
        self.soa: dict[Mask, Labels] = {}
        self.owner: dict[Mask, Mask] = {}
        self.representative: dict[Mask, Mask] = {}
        self._leaves: dict[tuple[int, Mask], tuple[Leaf, ...]] = {}
        for r in range(self.dimension + 2):
            self._find_cells(r)
        self.cells = sorted(self.soa, key=self._rank)
        for dimension in range(self.dimension + 1):
            self._find_owners([cell for cell in self.cells if space.dimension(cell) == dimension])

    def required_level(self, r: int, dimension: int) -> int:
        """Return l(r, t) = lbar (r + 2)^t, for t = d - `dimension`."""
        return int(self.lbar * (r + 2) ** (self.dimension - dimension))

    def leaves(self, r: int, mask: Mask) -> tuple[Leaf, ...]:
        """Return the nonempty leaves of the decomposition of a subclass under l(r, .)."""
        if (r, mask) not in self._leaves:
            found = self.space.decompose(mask, lambda dimension: self.required_level(r, dimension))
            self._leaves[r, mask] = tuple(found)
        return self._leaves[r, mask]

    def meets(self, first: Mask, second: Mask) -> bool:
        """Return whether the two share an irreducible class that has the dimension of both."""
        if not (common := first & second):
            return False
        depth = max(map(self.space.dimension, (first, second)))
        return self.space.reaches(common, depth) and self.space.is_irreducible(common)

    def _find_cells(self, r: int) -> None:
        """Add the leaves of F, and for each cell B those of B|(x,y) where |y - SOA_B(x)| >= 2."""
        seen: set[Mask] = set()
        pending = [self.space.everything]
        while pending:
            for _, cell in self.leaves(r, pending.pop()):
                if cell not in seen:
                    seen.add(cell)
                    self._add(cell)
                    pending += self._departures(cell) if self.space.reaches(cell, 1) else ()

    def _add(self, cell: Mask) -> None:
        if cell not in self.soa:
            self.soa[cell] = self.space.soa(cell)
        if len(self.soa) > MAX_CELLS:
            raise InputError(
                f"The filter's table for this class has over {MAX_CELLS} cells. Use a class of "
                "lower dimension, or leave the filter out of RegLearn with rounds=0."
            )

    def _departures(self, cell: Mask) -> Iterator[Mask]:
        for x, label in enumerate(self.soa[cell]):
            yield from (part for y, part in self.space.branches(cell, x) if abs(y - label) >= 2)

    def _rank(self, cell: Mask) -> tuple[int, int, tuple[Labels, ...]]:
        dimension = self.space.dimension(cell)
        cap = self.required_level(self.dimension + 1, dimension)
        return -dimension, -self.space.capped_level(cell, cap), self.space.rows(cell)

    def _find_owners(self, cells: list[Mask]) -> None:
        """The owner of the first owned cell that H meets represents H; else H owns all it meets."""
        for cell in cells:
            met = [other for other in cells if cell & other and self.meets(cell, other)]
            owners = (self.owner[other] for other in met if other in self.owner)
            self.representative[cell] = next(owners, cell)
            if not any(other in self.owner for other in met):
                self.owner.update(dict.fromkeys(met, cell))
