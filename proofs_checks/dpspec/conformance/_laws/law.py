"""A law on the integers, with bounds on the probability of a range or of a remainder."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from dpspec.definitions._enclosures import Enclosure

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]
Chances: TypeAlias = tuple[Floats, Floats]
"""A low and a high bound for each of some events, to the nearest float."""

# Cells hold about equal shares of the mass, and ever less of it in the tails.
_SHARES = [*(10.0**-k for k in (24, 18, 12, 9, 6, 5, 4, 3, 2)), *(k / 32 for k in range(1, 17))]
# Outcomes this near the likeliest one have a cell each.
_NEAR = 10


def _floats(chances: Sequence[Enclosure]) -> Chances:
    return np.array([float(c.low) for c in chances]), np.array([float(c.high) for c in chances])


@attrs.frozen(eq=False)
class ListedLaw:
    """A law whose `outcomes` are listed in rising order, but for some of mass at most `rest`."""

    outcomes: Integers
    low: Floats
    high: Floats
    rest: float = 0.0

    @classmethod
    def of(cls, masses: Mapping[int, Enclosure], rest: float = 0.0) -> "ListedLaw":
        """Return the law with these masses."""
        outcomes = sorted(masses)
        return cls(np.array(outcomes), *_floats([masses[z] for z in outcomes]), rest)

    @property
    def edges(self) -> list[int]:
        """Where to cut the integers into cells. Each edge is the least member of a cell."""
        z = self.outcomes
        likeliest = int(np.argmax(self.low))
        near = z[max(likeliest - _NEAR, 0) : likeliest + _NEAR + 1]
        rising = z[np.searchsorted(np.cumsum(self.low), _SHARES)]
        falling = z[::-1][np.searchsorted(np.cumsum(self.low[::-1]), _SHARES)]
        return sorted(set(map(int, (*near, *(near + 1), *rising, *(falling + 1)))))

    def cells(self) -> Chances:
        """Return the probability of each cell."""
        return self._totals(
            np.searchsorted(self.edges, self.outcomes, "right"), len(self.edges) + 1
        )

    def remainders(self, modulus: int) -> Chances:
        """Return the probability of each remainder."""
        return self._totals(self.outcomes % modulus, modulus)

    def _totals(self, groups: Integers, count: int) -> Chances:
        low, high = (np.bincount(groups, side, count) for side in (self.low, self.high))
        return low.astype(np.float64), (high + self.rest).astype(np.float64)

    def absolute(self) -> "ListedLaw | None":
        """Return the law of |z|, unless that is the same."""
        if self.outcomes[0] >= 0:
            return None
        sizes = np.abs(self.outcomes)
        low, high = self._totals(sizes, 0)
        return ListedLaw(np.arange(len(low)), low, high, self.rest)


@attrs.frozen
class TailLaw:
    """A law whose masses rise to at most `peak` and then fall. `tail(z)` encloses Pr[Z >= z].

    If it has an edge below 0, it is symmetric about 0.
    """

    edges: Sequence[int]
    tail: Callable[[int], Enclosure]
    peak: Fraction

    @classmethod
    def symmetric(cls, tail: Callable[[int], Enclosure], peak: Fraction, reach: int) -> "TailLaw":
        """Return the law with this `tail` above 0, which has next to no mass beyond `reach`."""
        steps = [k / 128 for k in range(1, 16)] + [k / 64 for k in range(8, 16)]
        steps += [k / 16 for k in (4, 5, 6, 8, 12, 16)]
        right = [1, *(math.ceil(step * reach) for step in steps)]
        edges = sorted({*right, *(1 - z for z in right)})
        return cls(edges, lambda z: tail(z) if z > 0 else 1 - tail(1 - z), peak)

    def cells(self) -> Chances:
        """Return the probability of each cell."""
        tails = [Enclosure.of(1), *map(self.tail, self.edges), Enclosure.of(0)]
        return _floats([(a - b).at_least(0) for a, b in itertools.pairwise(tails)])

    def remainders(self, modulus: int) -> Chances:
        """Return the probability of each remainder, which is within `peak` of an equal share."""
        return _floats([Enclosure(-self.peak, self.peak) + Fraction(1, modulus)] * modulus)

    def absolute(self) -> "TailLaw | None":
        """Return the law of |z|, unless that is the same."""
        if self.edges[0] >= 0:
            return None
        return TailLaw([z for z in self.edges if z > 0], lambda z: 2 * self.tail(z), 2 * self.peak)


Law: TypeAlias = ListedLaw | TailLaw
