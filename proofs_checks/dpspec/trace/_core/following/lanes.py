"""Runs in which the discrete draws of some lanes are set, so that their outcomes can be listed.

A discrete draw is a uniform that is compared, a random integer, or a weighted choice. Each is made
from one uniform, and its outcome turns at some `cuts` of that. A lane is one entry of a vector, or
one round of a loop. The uniforms follow from their lane, so a round that takes one more draw leaves
all later rounds as they were.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from random import Random
from typing import Literal

import attrs
import numpy as np

from .noise import Array
from .sites import Site

Slot = tuple[int, int]
"""A lane, and how many draws came before in it."""
Box = Mapping[Slot, tuple[float, float]]
"""The interval that each uniform lies in, if that is not all of (0, 1)."""

# No common cut lies at this share of an interval.
USUAL_SHARE = 0.3819660112501051
# The shares of an interval that stand for its two ends.
ENDS = (2.0**-100, 1.0)
# A uniform keeps clear of a cut by this share of its size, or else by a few of its last digits.
_CLEARANCE, _LAST_DIGITS = 1e-9, 8
_DOUBLES = 2**53


@attrs.frozen(eq=False)
class LaneScript:
    """A draw at one of the `anchors` begins a round. With "every", each discrete draw does.

    The uniforms of the `chosen` lanes lie in the `box`, at this `share` of each interval. With a
    `scatter`, which is a seed, each lies at an end or at a place of its own.
    """

    origin: Site
    anchors: frozenset[Site] | Literal["every"]
    chosen: range | frozenset[int]
    box: Box = attrs.field(factory=dict)
    share: float = USUAL_SHARE
    scatter: int | None = None


class Lanes:
    """What one run did with its discrete draws."""

    def __init__(self, script: LaneScript) -> None:
        self.script = script
        self.drawn: list[tuple[Site, int]] = []
        """The site and the size of each."""
        self.count = 0
        """One more than the last lane."""
        self.points: dict[Slot, float] = {}
        self.cuts: list[tuple[Slot, float]] = []
        self.sites: dict[Site, None] = {}
        """Where the chosen lanes drew."""
        self.wholly_chosen: set[Hashable] = set()
        self.others: list[tuple[Site, int, Array]] = []
        """The site, the first lane and the cuts of each outcome that is left to chance."""
        self._round = 0
        self._counts = Counter[Hashable]()
        self._slots: dict[Hashable, tuple[Site, int, Array]] = {}

    def uniforms(self, site: Site, size: int, seed_for: Callable[..., int]) -> tuple[Array, int]:
        """Begin a draw. Return its uniforms, and how many such draws came before it."""
        anchors, counts = self.script.anchors, self._counts
        named = self.script.origin if anchors == "every" else site
        if anchors == "every" or site in anchors:
            self._round = counts[named]
            counts[named] += 1
        earlier = counts[named, self._round]
        counts[named, self._round] += 1
        self.drawn.append((site, size))
        self.count = max(self.count, (self._round + 1) * size)
        seed = seed_for(named, "lane", self._round, earlier)
        if size == 1:
            return np.array([seed % _DOUBLES / _DOUBLES]), max(self._round, earlier)
        return np.random.default_rng(seed).random(size), max(self._round, earlier)

    def chosen(self, key: tuple[Site, int], values: Array) -> Array:
        """Return the uniforms of the draw that was begun last, with the chosen lanes' set."""
        first, chosen = self._round * values.size, self.script.chosen
        lanes = range(first, first + values.size)
        if len(chosen) < len(lanes):
            lanes_set = sorted(lane for lane in chosen if lane in lanes)
        else:
            lanes_set = [lane for lane in lanes if lane in chosen]
        turns, values = np.full(values.size, -1), values.copy()
        for lane in lanes_set:
            slot = lane, self._counts["lane", lane]
            self._counts["lane", lane] += 1
            self.sites[key[0]], turns[lane - first] = None, slot[1]
            values.flat[lane - first] = self._point(slot, float(np.finfo(values.dtype).eps))
            self.points[slot] = float(values.flat[lane - first])
        if len(lanes_set) == values.size:
            self.wholly_chosen.add(key)
        self._slots[key] = key[0], first, turns
        return values

    def _point(self, slot: Slot, digit: float) -> float:
        low, high = self.script.box.get(slot, (0.0, 1.0))
        clearance, most = max(_CLEARANCE, _LAST_DIGITS * digit), (high - low) / 4
        share = self.script.share
        if self.script.scatter is not None:
            random = Random(hash((self.script.scatter, slot)))
            share = random.choice([*ENDS, random.random(), random.random()])
        point = low + share * (high - low)
        return min(max(point, low + min(clearance * low, most)), high - min(clearance * high, most))

    def note(self, key: Hashable, places: Array, cuts: Array) -> None:
        """Note that the entries at these `places` of a draw turn at these `cuts`."""
        if key not in self._slots:
            return
        site, first, turns = self._slots[key]
        if places.size == cuts.size == 1 and turns[places.item()] < 0:  # by far the commonest
            self.others.append((site, first, np.array([[places.item()], [cuts.item()]])))
            return
        places, cuts = (part.ravel() for part in np.broadcast_arrays(places, cuts))
        is_chosen = turns[places] >= 0
        for place, cut in zip(places[is_chosen].tolist(), cuts[is_chosen].tolist(), strict=True):
            self.cuts.append(((first + place, int(turns[place])), cut))
        if not is_chosen.all():
            self.others.append((site, first, np.stack([places, cuts])[:, ~is_chosen]))
