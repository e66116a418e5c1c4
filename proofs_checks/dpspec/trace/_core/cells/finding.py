"""Guessing the cell of a path, by moving one sum at a time. Every guess is tested afterwards."""

import bisect
import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import attrs
import numpy as np

from dpspec.trace._core.following.noise import Array
from dpspec.trace._core.following.sites import Site

from .cell import ZERO, Cell, Face
from .sums import Block, Sums

# If this many entries in a row are bounded on both sides, the rest are taken to show as well.
_SHOWN_SAMPLE = 12
_MAX_PARTNERS_TRIED, _MAX_LIMITS_KEPT, _MAX_CELLS_KEPT, _MAX_RANKED = 32, 4, 256, 32
# Noisy counts are often clamped at 0 or 1, perhaps after rounding.
_USUAL_LIMITS = [(True, 0.0), (True, 0.5), (True, 1.0)]
# Entries that are moved out of the way end up this many margins apart, or more.
_APART = 8


@attrs.frozen(eq=False)
class _Known:
    """A cell over the places in some blocks, with the order of the values that it was found at."""

    cell: Cell
    ranking: Array
    faces: Array


class CellFinder:
    """Remembers what the code compares, so that most cells need no search."""

    def __init__(self) -> None:
        self._links: dict[Site, set[Site]] = defaultdict(set)
        self._known: dict[tuple[tuple[Site, int], ...], list[_Known]] = defaultdict(list)
        self._limits: dict[Site, list[tuple[bool, float]]] = defaultdict(_USUAL_LIMITS.copy)
        """Recent limits of a site's faces: constants, and offsets from another sum."""

    @property
    def has_links(self) -> bool:
        return any(self._links.values())

    def linked(self, sums: Sums, block: Block) -> list[Block]:
        """Return the block, and those that its site has been compared with."""
        sites, occurrences = self._links[block.site] - {block.site}, (0, block.occurrence)
        return [
            b
            for b in sums.blocks
            if b is block or (b.site in sites and b.occurrence in occurrences)
        ]

    def recalled(self, sums: Sums, blocks: list[Block]) -> Iterator[Cell]:
        """Yield earlier cells that hold this path, as they are or with entries matched by rank."""
        entries, ranking = _entries(blocks), _ranking(sums, blocks)
        for known in reversed(self._known[_shape(blocks)]):
            by_rank = entries[ranking[np.argsort(known.ranking)]]
            lower, upper, limits = known.faces
            for names in (by_rank, entries):
                values = np.append(sums.point[names], 0.0)
                if (values[lower.astype(int)] - values[upper.astype(int)] <= limits).all():
                    yield known.cell.renamed(dict(enumerate(names.tolist())))

    def remember(self, sums: Sums, blocks: list[Block], cell: Cell) -> None:
        places = {entry: at for at, entry in enumerate(_entries(blocks).tolist())}
        is_within = all(end in places or end == ZERO for face in cell.faces for end in face[:2])
        if self._links[blocks[0].site] and is_within:
            cell = cell.renamed(places)
            faces = np.array([face[:3] for face in cell.faces], dtype=float).reshape(-1, 3).T
            known = self._known[_shape(blocks)]
            known[:] = [*known[-_MAX_CELLS_KEPT:], _Known(cell, _ranking(sums, blocks), faces)]

    def found(self, sums: Sums, block: Block) -> tuple[list[Block], Iterator[Cell]]:
        """Return the blocks that turn out to be compared with this, and guesses at their cell."""
        blocks, tries_all = self.linked(sums, block), bool(self._links[block.site])
        while True:
            entries = [e for e in _entries(blocks).tolist() if tries_all or sums.has_moved(e)]
            search = _Search(sums, entries, self._limits)
            cell = search.cell()
            ends = {entry for face in cell.faces if ZERO not in face[:2] for entry in face[:2]}
            wider = {*blocks, *(sums.block_of[entry] for entry in ends)}
            for each in wider if ends else ():
                self._links[each.site] |= {other.site for other in wider}
            # What moved may lie between two entries that did not, as a runner-up does.
            if len(wider) == len(blocks) and (tries_all or not (ends or search.may_be_inner())):
                guesses = self._guesses(sums, block, cell) if search.has_open_side else ()
                return blocks, iter(guesses)
            tries_all = True
            blocks = [each for each in sums.blocks if each in wider]

    def _guesses(self, sums: Sums, block: Block, cell: Cell) -> Iterator[Cell]:
        if cell.hidden:
            yield cell
        for side in (1, -1):
            if ranked := _Search(sums, block.entries, self._limits).ranked(side):
                self._links[block.site].add(block.site)
                yield ranked


def _entries(blocks: Sequence[Block]) -> Array:
    return np.array([entry for block in blocks for entry in block.entries])


def _shape(blocks: Sequence[Block]) -> tuple[tuple[Site, int], ...]:
    return tuple((block.site, len(block.entries)) for block in blocks)


def _ranking(sums: Sums, blocks: Sequence[Block]) -> Array:
    """Return the places in the blocks, from the least value to the greatest within each."""
    owners = [at for at, block in enumerate(blocks) for _ in block.entries]
    return np.lexsort([sums.point[_entries(blocks)], np.array(owners)])


class _Search:
    def __init__(
        self, sums: Sums, entries: list[int], limits: dict[Site, list[tuple[bool, float]]]
    ) -> None:
        self._sums, self._entries, self._limits = sums, entries, limits
        self._box = box = sums.box(entries)
        self._ends = {-1: box.low, 1: box.high}
        self._point = np.append(sums.point, 0.0)
        self._sides: dict[int, list[int]] = {}
        """The sides on which each entry is bounded."""
        self._last: dict[int, tuple[int, float]] = {}
        self._faces: list[Face] = []

    def _allows(self, moves: dict[int, float]) -> bool:
        point = self._point.copy()
        point[list(moves)] = list(moves.values())
        return self._sums.is_same(point[:-1])

    @property
    def has_open_side(self) -> bool:
        return any(len(sides) < 2 for sides in self._sides.values())

    def may_be_inner(self) -> bool:
        """Whether no entry is bounded, or the first with two bounds does not show."""
        inner = [entry for entry, sides in self._sides.items() if len(sides) == 2]
        return self._is_hidden(inner[0]) if inner else not any(self._sides.values())

    def _is_hidden(self, entry: int) -> bool:
        step = self._box.margin
        return any(self._allows({entry: self._point[entry] + side * step}) for side in (-1, 1))

    def cell(self) -> Cell:
        sides = self._sides
        for entry in self._entries:
            sides[entry] = [s for s, end in self._ends.items() if not self._allows({entry: end})]
            if len(sides) >= _SHOWN_SAMPLE and all(len(each) == 2 for each in sides.values()):
                break
        hidden = [entry for entry in sides if len(sides[entry]) < 2]
        leaves = [entry for entry in hidden if sides[entry]]
        if not hidden or not self._spread(leaves):
            return Cell([], [])
        # The more common side first. Its faces are usually those of the few on the other, too.
        common = 1 if sum(sides[entry][0] for entry in leaves) >= 0 else -1
        waiting = sorted(leaves, key=lambda entry: sides[entry] != [common])
        for entry in waiting:
            if len(sides[entry]) == 2:
                if not self._is_hidden(entry):
                    continue
                hidden.append(entry)
            for side in sides[entry]:
                other = self._bound(entry, side)
                if other in sides and len(sides[other]) == 2 and other not in waiting:
                    waiting.append(other)
        return Cell(hidden, self._faces)

    def _spread(self, leaves: list[int]) -> bool:
        """Move them far out on their open sides, so that none hides another's face."""
        box = self._box
        apart = max(_APART * box.margin, 0 if box.grid else (box.high - box.low) / len(self._point))
        for at, entry in enumerate(leaves, 1):
            [side] = self._sides[entry]
            self._point[entry] = self._ends[-side] - side * at * apart
        return not leaves or self._allows({})

    def _bound(self, entry: int, side: int) -> int | None:
        """Note the nearest face on one side of an entry, and return what it is compared with."""
        is_known = any(face[side < 0] == entry for face in self._faces)
        if is_known and self._allows({entry: self._ends[side]}):
            return None
        other, offset = self._last[side] = self._nearest(entry, side)
        face = Face(entry, other, offset) if side > 0 else Face(other, entry, -offset)
        if all(face[:2] != each[:2] for each in self._faces):
            self._faces.append(face)
        limits = self._limits[self._sums.block_of[entry].site]
        if (limit := (other == ZERO, offset)) not in [*limits, (False, 0.0)]:
            limits[:] = [limit, *limits[:_MAX_LIMITS_KEPT]]
        return other

    def _nearest(self, entry: int, side: int) -> tuple[int, float]:
        """Return the other entry and the offset from it at which the code does something else."""
        point, box = self._point, self._box
        short = 0.0 if box.grid else box.margin

        def ends_at(other: int, offset: float) -> bool:
            at = point[other] + offset
            return not self._allows({entry: at + side * box.margin}) and (
                not box.grid or other == ZERO or self._gives_way(entry, side, at, other)
            )

        def reaches(other: int, offset: float) -> bool:
            return self._allows({entry: point[other] + offset - side * short})

        def distance(guess: tuple[int, float]) -> float:
            return float(side * (point[guess[0]] + guess[1] - point[entry]))

        last = self._last.get(side)
        if last and last[0] != entry and distance(last) >= 0 and reaches(*last) and ends_at(*last):
            return last
        # An entry that is bounded on the same side alone cannot be what bounds this one.
        others = [e for e in range(len(point) - 1) if self._sides.get(e) not in ([side], [])]
        others = sorted(set(others) - {entry}, key=lambda e: (e not in self._sides, e))
        limits = self._limits[self._sums.block_of[entry].site]
        offsets = {0.0, -side * box.grid, *(each for is_fixed, each in limits if not is_fixed)}
        guesses = [
            *itertools.product(others, offsets),
            *((ZERO, c) for fixed, c in limits if fixed),
        ]
        guesses = [g for g in guesses if not (box.grid and g[0] == ZERO and distance(g) % box.grid)]
        furthest = 2 * (box.high - box.low) + _APART * box.margin * len(point)
        guesses = sorted((g for g in guesses if 0 <= distance(g) <= 2 * furthest), key=distance)
        reached = bisect.bisect_left(guesses, True, key=lambda guess: not reaches(*guess))
        if reached and ends_at(*guesses[reached - 1]):
            return guesses[reached - 1]
        near = distance(guesses[reached - 1]) - short if reached else 0.0
        far = distance(guesses[reached]) if reached < len(guesses) else 2 * furthest
        start, step = float(point[entry] + side * near), side * box.margin
        ahead = range(1, math.ceil((far - near) / box.margin))
        inside = bisect.bisect_left(
            ahead, True, key=lambda n: not self._allows({entry: start + n * step})
        )
        at = start + inside * step + side * short / 2
        tried = others[:_MAX_PARTNERS_TRIED]
        other = next((e for e in tried if self._gives_way(entry, side, at, e)), ZERO)
        return other, at - float(point[other])

    def _gives_way(self, entry: int, side: int, at: float, other: int) -> bool:
        """Whether the face at `at` moves when the other entry does."""
        step = side * self._box.margin
        return self._allows({entry: at + step, other: self._point[other] + 3 * step})

    def ranked(self, side: int) -> Cell | None:
        """Return the cell of the fewest top entries, in their order, that fix what the code does.

        It is for code that does the same for several winners. Such cells cannot overlap, since
        each is a leaf of one decision tree. On side -1 the top entries are the lowest.
        """
        values, grid = self._sums.point, self._box.grid
        order = sorted(self._entries, key=lambda entry: -side * values[entry])
        for count in range(1, min(len(order), _MAX_RANKED)):
            last, rest = order[count - 1], order[count:]
            step = side * self._box.margin
            if not self._allows(
                {e: values[last] - at * step for at, e in enumerate(rest[::-1], 1)}
            ):
                continue
            self._sides = {entry: [side] for entry in rest}
            if not self._spread(rest):
                return None
            # Of equal integers, the first is taken to win.
            links = [*itertools.pairwise(order[:count]), *((last, entry) for entry in rest)]
            self._faces = [
                Face(*((b, a) if side > 0 else (a, b)), -grid * (b < a), is_real=False)
                for a, b in links
            ]
            self._bound(last, -side)
            return Cell(order, [face._replace(is_real=False) for face in self._faces])
        return None
