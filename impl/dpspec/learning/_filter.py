"""The repaired filter, which is strongly stable.

It takes the place of SOAFilter (Golowich 2021, Algorithm 2), whose Lemma 18 fails as printed. The
repair is this project's own.
"""

import bisect
from collections.abc import Iterable, Iterator

from dpspec.definitions._errors import InputError, brief
from dpspec.definitions._numbers import whole
from dpspec.dimension._irreducibility.levels import LabelClass, Leaf
from dpspec.dimension._irreducibility.subclasses import Labels, Mask, Rows

from ._cells import CellTable

# RegLearn's groups ask about the same few functions again and again.
_MOST_REMEMBERED = 10_000


class StabilityFilter:
    """Map a function g to a few SOAs, so that all g near one SOA_G get one of them in common.

    If G ⊆ F is nonempty with level >= lbar (d + 4)^(d - dim G), one class, which depends on G
    alone, is output for every g within `chi` of SOA_G. Every output is lbar-irreducible, with SOA
    within 5 + chi + d (4 + 2 chi) of g, and there are at most (d + 1) K^(lbar (d + 3)^d). This is
    Theorem R, the project's own repair of Lemma 18 of Golowich (2021).

    Round j = 0, ..., d works at the radius tau = 6 + chi + j (4 + 2 chi). Fewer `rounds`, or
    another first `radius` than 6 + chi, give the guarantee up.
    """

    def __init__(
        self,
        functions: Rows,
        *,
        chi: int,
        lbar: int,
        rounds: int | None = None,
        radius: int | None = None,
    ) -> None:
        chi, lbar = whole(chi, "chi", least=1), whole(lbar, "lbar", least=1)
        first = 6 + chi if radius is None else whole(radius, "radius", least=1)
        most = None if rounds is None else whole(rounds, "rounds", least=1)
        self._table = CellTable(LabelClass(functions), lbar)
        self._radii = [first + j * (4 + 2 * chi) for j in range(self._table.dimension + 1)][:most]
        self._outputs: dict[Labels, list[Labels]] = {}

    def __call__(self, g: Iterable[int]) -> list[Labels]:
        """Return the SOAs of the classes that are output for g, sorted and without repeats."""
        if (key := self._checked(g)) not in self._outputs:
            if len(self._outputs) > _MOST_REMEMBERED:
                self._outputs.clear()
            self._outputs[key] = sorted({self._table.soa[owner] for owner in self._classes(key)})
        return list(self._outputs[key])

    def _checked(self, g: Iterable[int]) -> Labels:
        space = self._table.space
        values = tuple(whole(k, "g(x)", least=None) for k in g) if isinstance(g, Iterable) else ()
        if space.members and len(values) != len(space.points):
            raise InputError(
                f"g={brief(g)} does not fit the class. Pass {len(space.points)} labels, one for "
                "each point."
            )
        return values

    def _classes(self, g: Labels) -> set[Mask]:
        top = self._table.dimension
        return {found for j, tau in enumerate(self._radii) for found in self._walk(g, top - j, tau)}

    def _walk(self, g: Labels, r: int, tau: int) -> Iterator[Mask]:
        """Yield the outputs of one round, starting from the near leaves of F.

        At a cell B whose SOA is within tau of g, output B's owner if its SOA is within tau - 1 of
        g. At another, take the first x where they differ by more than tau, and go on with the near
        leaves of B|(x,y) for each y within tau - 1 of g(x).
        """
        table = self._table
        pending = self._near_leaves(table.space.everything, g, r, tau)
        seen = set(pending)
        while pending:
            cell = pending.pop()
            x = _first_gap(table.soa[cell], g, tau)
            if x is None:
                owner = table.owner.get(cell)
                if owner is not None and _first_gap(table.soa[owner], g, tau - 1) is None:
                    yield owner
                continue
            for y, part in table.space.branches(cell, x):
                if abs(y - g[x]) <= tau - 1:
                    fresh = self._near_leaves(part, g, r, tau) - seen
                    pending |= fresh
                    seen |= fresh

    def _near_leaves(self, mask: Mask, g: Labels, r: int, tau: int) -> set[Mask]:
        """Return the leaves of a decomposition whose pairs are all within tau - 1 of g."""
        leaves = self._table.leaves(r, mask)
        if leaves and leaves[0].path:  # They are in the order of their labels at the root's point.
            centre = g[leaves[0].path[0][0]]
            start = bisect.bisect_right(leaves, centre - tau, key=_first_label)
            leaves = leaves[start : bisect.bisect_left(leaves, centre + tau, key=_first_label)]
        return {cell for path, cell in leaves if all(abs(y - g[x]) <= tau - 1 for x, y in path)}


def _first_label(leaf: Leaf) -> int:
    return leaf.path[0][1]


def _first_gap(f: Labels, g: Labels, radius: int) -> int | None:
    """Return the first point at which f and g differ by more than `radius`, if there is one."""
    return next((x for x, label in enumerate(f) if abs(label - g[x]) > radius), None)
