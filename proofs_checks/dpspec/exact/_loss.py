"""Rigorous bounds on the privacy loss between two distributions that may be known only in part."""

import math
from collections.abc import Collection, Hashable, Iterable
from fractions import Fraction
from itertools import accumulate
from typing import NamedTuple, TypeAlias

Ratio: TypeAlias = Fraction | float
"""A rational, or math.inf."""
_Row: TypeAlias = tuple[Hashable, int, int]


class Law(NamedTuple):
    """Output o has probability at least masses[o] / scale; leftover / scale is unexplored."""

    masses: dict[Hashable, int]
    leftover: int
    scale: int

    @property
    def leftover_mass(self) -> Fraction:
        """The probability of the paths not yet finished."""
        return Fraction(self.leftover, self.scale)


class Loss:
    """How much likelier an event E can be under P than under Q.

    With p, q the masses found and L_p, L_q the leftovers, p(E) <= P(E) <= p(E) + L_p, and likewise
    for Q. For any r >= 1, the E that maximises p(E) - r q(E) holds the outputs with the largest
    p/q, or is one output if none has p > r q. So only those events need trying. Unless the
    `possible` outputs are listed, one of them is an output never seen, with p = q = 0.
    """

    def __init__(self, first: Law, second: Law, possible: Collection[Hashable] | None) -> None:
        self._scale = math.lcm(first.scale, second.scale)
        up_p, up_q = self._scale // first.scale, self._scale // second.scale
        self._left_p, self._left_q = first.leftover * up_p, second.leftover * up_q
        self._rows = [
            (key, first.masses.get(key, 0) * up_p, second.masses.get(key, 0) * up_q)
            for key in (first.masses if possible is None else possible)
        ]
        self._likelier = self._by_ratio(row for row in self._rows if row[1] > row[2])
        self._is_listed = possible is not None
        sums = (accumulate([row[side] for row in self._likelier]) for side in (1, 2))
        prefixes = list(zip(*sums, strict=True))
        singles = [(p, q) for _, p, q in self._rows] if possible is not None else [(0, 0)]
        tried = prefixes + singles if self._left_p else prefixes
        self._lower_events = [(p, q + self._left_q) for p, q in prefixes]
        self._upper_events = [(p + self._left_p, q) for p, q in tried]

    def _by_ratio(self, rows: Iterable[_Row]) -> list[_Row]:
        # Two fractions with denominators below 2^n differ by more than 2^-2n, if at all.
        places = 2 * self._scale.bit_length()
        return sorted(rows, key=lambda row: (row[2] << places) // row[1] if row[1] else math.inf)

    def ratio_lower(self, delta: Fraction) -> tuple[Ratio, int]:
        """Bound the least r >= 1 with P(E) <= r Q(E) + δ from below; give the event's size too."""
        return self._largest_ratio(self._lower_events, delta)

    def ratio_upper(self, delta: Fraction) -> Ratio:
        """Bound the least r >= 1 with P(E) <= r Q(E) + δ from above."""
        return self._largest_ratio(self._upper_events, delta)[0]

    def _largest_ratio(self, events: list[tuple[int, int]], delta: Fraction) -> tuple[Ratio, int]:
        top, bottom, size = 1, 1, 0
        allowed = delta.numerator * self._scale
        for count, (p, q) in enumerate(events, start=1):
            excess, base = p * delta.denominator - allowed, q * delta.denominator
            # Of equally bad events the larger is kept: it is the likelier one to be seen.
            if excess > base and excess * bottom >= top * base:
                top, bottom, size = excess, base, count
        return (Fraction(top, bottom) if bottom else math.inf), size

    def delta_lower(self, ratio: Fraction) -> Fraction:
        """Bound the least δ with P(E) <= ratio Q(E) + δ from below."""
        return self._largest_excess(self._lower_events, ratio)

    def delta_upper(self, ratio: Fraction) -> Fraction:
        """Bound the least δ with P(E) <= ratio Q(E) + δ from above."""
        return self._largest_excess(self._upper_events, ratio)

    def _largest_excess(self, events: list[tuple[int, int]], ratio: Fraction) -> Fraction:
        top, bottom = ratio.as_integer_ratio()
        excess = max((p * bottom - q * top for p, q in events), default=0)
        return Fraction(max(0, excess), bottom * self._scale)

    @property
    def found(self) -> tuple[list[tuple[int, int]], int, int]:
        """Each output's p and q, in decreasing order of p/q; L_q; and their common denominator."""
        return [(p, q) for _, p, q in self._by_ratio(self._rows)], self._left_q, self._scale

    @property
    def at_worst(self) -> tuple[list[tuple[int, int]], int]:
        """For each output, P from above and Q from below; and their common denominator."""
        rows = [(p + self._left_p, q) for _, p, q in self._rows]
        return (rows if self._is_listed else [*rows, (self._left_p, 0)]), self._scale

    def event(self, size: int) -> tuple[list[Hashable], Fraction, Fraction]:
        """Return the worst `size` outputs, a bound on P of them from below and on Q from above."""
        p, q = self._lower_events[size - 1]
        keys = [key for key, _, _ in self._likelier[:size]]
        return keys, Fraction(p, self._scale), Fraction(q, self._scale)
