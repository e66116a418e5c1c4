"""The two infinite classes of the talk on Golowich (2021), bounded without enumerating them."""

import math
from fractions import Fraction
from functools import cached_property

import attrs

from dpspec.definitions import Node
from dpspec.definitions._classes import Function
from dpspec.definitions._shattering import scale

from .._solver.subclass import floor_log2


@attrs.frozen
class Lines:
    """The lines x -> (a x + b)/2 with |a|, |b|, |x| <= 1.

    A line is fixed by its ends u = h(-1) and v = h(1), which range over |u| + |v| <= 1. The tree
    bisects 2^i values of u, spaced α apart around 0, and then 2^j values of v. They fit while
    (2^i - 1) α/2 + (2^j - 1) α/2 <= 1.
    """

    alpha: Fraction = attrs.field(converter=scale)

    argument = (
        "Two lines whose ends both differ by less than alpha differ by less than alpha everywhere, "
        "so no node separates them. Each square of side alpha in the plane of the two ends "
        "therefore holds at most one leaf, and about 2/alpha^2 squares cover all the lines."
    )

    @cached_property
    def _levels(self) -> tuple[int, int]:
        room = math.floor(2 / self.alpha) + 2
        second = floor_log2(room) - 1
        return floor_log2(room - 2**second), second

    @property
    def lower(self) -> int:
        """The depth of the tree."""
        return sum(self._levels)

    @property
    def squares(self) -> int:
        """The size of a cover by half-open squares of side α.

        For each sign of u and each i <= 1/α, the strip i α <= |u| < (i + 1) α has |v| <= 1 - i α,
        and takes floor(2/α) - 2 i + 1 squares.
        """
        last_strip = math.floor(1 / self.alpha)
        return 2 * (last_strip + 1) * (math.floor(2 / self.alpha) + 1 - last_strip)

    def square_of(self, u: Fraction, v: Fraction) -> int:
        """Return the number, from 0, of the square that holds the line with these ends."""
        strip = math.floor(abs(u) / self.alpha)
        in_earlier_strips = strip * (math.floor(2 / self.alpha) + 2 - strip)
        return 2 * (in_earlier_strips + math.floor((v + 1) / self.alpha) - strip) + (u < 0)

    @property
    def upper(self) -> int:
        """log2 of the size of the cover. No two values in [-1, 1] are over 2 apart."""
        return floor_log2(self.squares) if self.alpha <= 2 else 0

    def node(self, level: int, place: int) -> Node:
        """Return the node that halves the values still open at one end."""
        first, second = self._levels
        point, done, levels = (0, level, first) if level < first else (1, level - first, second)
        width = 1 << (levels - done)
        start = place % (1 << done) * width
        return Node(point, self._value(2 * start + width - 1, levels))

    def leaf(self, place: int) -> Function:
        """Return the ends (u, v) of the line at a leaf."""
        first, second = self._levels
        u, v = divmod(place, 1 << second)
        return self._value(2 * u, first), self._value(2 * v, second)

    def _value(self, half_steps: int, levels: int) -> Fraction:
        return (half_steps - (1 << levels) + 1) * self.alpha / 2

    def has_member(self, values: Function) -> bool:
        """Return whether the line with these ends has |a|, |b| <= 1."""
        u, v = values
        return -1 <= v - u <= 1 and -1 <= v + u <= 1

    def point_name(self, point: int) -> str:
        """Return which end a point is."""
        return ("-1", "1")[point]


@attrs.frozen
class L2Ball:
    """The maps x -> <w, x> with w and x in the unit ball of l2. Its sfat is floor(4/α²).

    Level t of the tree asks about the unit vector e_t, with witness 0. The leaf with edges k_t has
    w = (α/2) Σ k_t e_t, which is in the ball while d α²/4 <= 1.
    """

    alpha: Fraction = attrs.field(converter=scale)

    argument = (
        "Walk a shattered tree of depth d by fair coins k_t and add up the margins. The witnesses "
        "cancel on average, so d alpha/2 <= E <w, sum of k_t x_t> <= E |sum of k_t x_t|. Each coin "
        "is independent of the points up to its own, so that is at most sqrt(d): d <= 4/alpha^2."
    )

    @property
    def lower(self) -> int:
        """The depth of the tree."""
        return math.floor(4 / self.alpha**2)

    @property
    def upper(self) -> int:
        """The same: the tree is as deep as any."""
        return self.lower

    def node(self, level: int, place: int) -> Node:
        """Return the node that asks for the sign of one coordinate."""
        return Node(level, 0)

    def leaf(self, place: int) -> Function:
        """Return the coordinates of the w at a leaf."""
        if not self.lower:
            return (0,)
        entry = {"0": -self.alpha / 2, "1": self.alpha / 2}
        return tuple(entry[bit] for bit in f"{place:0{self.lower}b}")

    def has_member(self, values: Function) -> bool:
        """Return whether the vector with these coordinates is in the ball."""
        return sum(value * value for value in values) <= 1

    def point_name(self, point: int) -> str:
        """Return which unit vector a point is."""
        return f"e{point + 1}"
