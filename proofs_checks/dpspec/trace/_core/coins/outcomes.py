"""Listing every outcome of the chosen lanes of a run, with its chance and its output."""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from random import Random
from typing import Any

import attrs
import numpy as np

from dpspec._values.names import SUMMARIES
from dpspec.trace._core.calls import TracedCall
from dpspec.trace._core.following.comparisons import SUM_ROUNDING
from dpspec.trace._core.following.lanes import ENDS, Box, Lanes, Slot
from dpspec.trace._core.following.noise import Array
from dpspec.trace._core.following.outputs import Output
from dpspec.trace._core.following.run import Run
from dpspec.trace._core.following.sites import Site

_MOST_OUTCOMES = 128
_COMBINATIONS = 8
# With more groups than this, not every count of them is tried.
_MOST_COUNTS = 32
_PLAIN_TYPES = {repr(np.dtype(code)) for code in "?bBhHiIlLfd"}


class NotListed(Exception):
    """The outcomes are too many, or the code does not treat them as the listing assumes."""


class ReadAgain(NotListed):
    """A uniform drawn at `site` has an effect beside its comparisons, or two lanes interact."""

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        self.site = site


@attrs.frozen
class Leaf:
    """One outcome of a group of lanes: a `box` of their uniforms, and what is then `seen`."""

    box: Box
    seen: Hashable

    @property
    def chance(self) -> float:
        return math.prod(high - low for low, high in self.box.values())


Leaves = dict[int, list[Leaf]]
"""By the number of each group."""


class Listing:
    """The lanes form one group, or else one for each entry of the output that they set.

    Every run must agree with `model` in all else, and have `count` lanes if that is given.
    """

    def __init__(self, model: TracedCall, count: int | None, *, is_joint: bool) -> None:
        self._model, self._count, self._is_joint = model, count, is_joint
        self._entries: list[Hashable] = []
        if not is_joint:
            self._entries, self._frame = _entries(model.output)
        self._outputs: list[Output] = []
        self.sites: dict[Site, None] = {}
        if not is_joint and len(self._entries) <= 1:
            raise NotListed
        self._groups = sorted({self._group(slot) for slot in _lanes(model.run).points})

    def _group(self, slot: Slot) -> int:
        return 0 if self._is_joint else slot[0] % len(self._entries)

    def leaves(self, base: TracedCall, again: Callable[..., TracedCall]) -> Leaves:
        """Split the boxes at each cut that a run meets, until every box has been run."""
        found: Leaves = {group: [] for group in self._groups}
        waiting: dict[int, list[Box]] = {group: [] for group in self._groups}
        boxes: dict[int, Box] = {group: {} for group in self._groups}
        call = base
        for _ in range(_MOST_OUTCOMES):
            seen, splits = self._seen(call), self._splits(call, boxes)
            for group, (box, *others) in splits.items():
                found[group].append(Leaf(box, seen[group]))
                waiting[group] += others
                if len(found[group]) + len(waiting[group]) > _MOST_OUTCOMES:
                    raise NotListed
            boxes = {group: left.pop() for group, left in waiting.items() if left}
            if not boxes:
                return found
            call = again(box=_joined(boxes))
        raise NotListed

    def test(
        self, leaves: Leaves, again: Callable[..., TracedCall], random: Random, *, is_thorough: bool
    ) -> None:
        """Run outcomes at the ends of their boxes, and in new combinations."""
        turns = range(max(map(len, leaves.values())) * is_thorough)
        trials: list[tuple[dict[int, Leaf], dict[str, Any]]] = [
            ({group: own[turn % len(own)] for group, own in leaves.items()}, {"share": end})
            for turn in turns
            for end in ENDS
        ]
        trials += ((picked, {}) for picked in (_by_count(leaves, random) if is_thorough else ()))
        for _ in range(_COMBINATIONS if is_thorough else 1):
            picked = {group: random.choice(own) for group, own in leaves.items()}
            trials.append((picked, {"scatter": random.getrandbits(32)}))
        for picked, where in trials:
            boxes = {group: leaf.box for group, leaf in picked.items()}
            try:
                call = again(box=_joined(boxes), **where)
                seen, splits = self._seen(call), self._splits(call, boxes)
            except NotListed:
                raise ReadAgain(next(iter(self.sites))) from None
            if any(seen[g] != leaf.seen or len(splits[g]) > 1 for g, leaf in picked.items()):
                raise ReadAgain(next(iter(self.sites)))

    def log_chances(self, *sides: Leaves) -> list[Array]:
        """Return each side's distributions, with a row for each group."""
        width = max(sum(len(side[group]) for side in sides) for group in self._groups)
        chances = np.zeros((len(sides), len(self._groups), width))
        for row, group in enumerate(self._groups):
            columns: dict[Hashable, int] = {}
            for at, side in enumerate(sides):
                for leaf in side[group]:
                    chances[at, row, columns.setdefault(leaf.seen, len(columns))] += leaf.chance
        with np.errstate(divide="ignore"):
            return list(np.log(chances))

    def _splits(self, call: TracedCall, boxes: dict[int, Box]) -> dict[int, list[Box]]:
        """Return for each group the part of its box that the run was in, and then the others."""
        lanes = _lanes(call.run)
        own, others = {group: dict(box) for group, box in boxes.items()}, defaultdict(list)
        for slot, cut in lanes.cuts:
            if (box := own.get(group := self._group(slot))) is None:
                continue
            (low, high), point = box.get(slot, (0.0, 1.0)), lanes.points[slot]
            if not low <= point <= high or abs(point - cut) < SUM_ROUNDING * cut:
                raise NotListed
            if low * (1 + SUM_ROUNDING) < cut < high * (1 - SUM_ROUNDING):
                below, above = (low, cut), (cut, high)
                others[group].append(box | {slot: above if point < cut else below})
                box[slot] = below if point < cut else above
        return {group: [box, *others[group]] for group, box in own.items()}

    def _seen(self, call: TracedCall) -> dict[int, Hashable]:
        """Return what the output shows of each group."""
        lanes = _lanes(call.run)
        self.sites |= lanes.sites
        is_alike = self._count in (None, lanes.count) and _has_same_laws(self._model.run, call.run)
        if not is_alike or not {self._group(slot) for slot in lanes.points} <= {*self._groups}:
            raise NotListed
        if self._is_joint:
            alike = (
                at for at, each in enumerate(self._outputs) if not each.difference(call.output)
            )
            if (index := next(alike, len(self._outputs))) == len(self._outputs):
                self._outputs.append(call.output)
            return {0: index}
        entries, frame = _entries(call.output)
        if frame != self._frame:
            raise NotListed
        seen = {group: entries[group] for group in self._groups}
        for group in self._groups:
            entries[group] = self._entries[group]
        if entries != self._entries:
            raise NotListed
        return seen


def _by_count(leaves: Leaves, random: Random) -> Iterator[dict[int, Leaf]]:
    """Yield outcomes in which 0, 1, 2, ... groups show one extreme, and the rest the other.

    Chance seldom gives an empty report or a full one, and code is apt to treat those apart.
    """
    groups = random.sample(sorted(leaves), len(leaves)) if len(leaves) > 1 else []
    extremes = [sorted(leaves[group], key=lambda leaf: repr(leaf.seen)) for group in groups]
    counts = list(range(len(groups)))
    if len(counts) > _MOST_COUNTS:
        near = _MOST_COUNTS // 4
        counts = [*counts[:near], *random.sample(counts[near:-near], 2 * near), *counts[-near:]]
    for count, side in itertools.product(counts, (True, False)):
        yield {group: extremes[at][-((at < count) == side)] for at, group in enumerate(groups)}


def _lanes(run: Run) -> Lanes:
    assert run.lanes is not None
    return run.lanes


def _joined(boxes: dict[int, Box]) -> Box:
    return {slot: ends for box in boxes.values() for slot, ends in box.items()}


def _entries(output: Output) -> tuple[list[Hashable], Any]:
    """Return the numbers in an output's arrays, or else in its short lists, and all the rest."""
    shows, holds = output.shows, dict(output.holds)
    rest = {name: part for name, part in shows.parts.items() if name not in SUMMARIES}
    names = [] if shows.arrays else [n for n in rest if n.endswith("]") and type(rest[n]) is float]
    entries: list[Hashable] = [(repr(rest.pop(name)), holds.pop(name, None)) for name in names]
    entries += (repr(number) for array in shows.arrays for number in array.tolist())
    for name in [name for name in holds if f"len({name})" in rest]:
        # The hash of an array of numbers says no more than its entries do.
        if holds.get(f"{name}.dtype") in _PLAIN_TYPES:
            del holds[name]
    return entries, (rest, names, shows.places, holds)


def _has_same_laws(one: Run, other: Run) -> bool:
    """Whether the draws outside the chosen lanes are the same, with the same distributions."""
    ones, others = _lanes(one).others, _lanes(other).others
    if [(*each[:2], each[2].shape) for each in ones] != [(*e[:2], e[2].shape) for e in others]:
        return False
    cuts = [np.hstack([each[2] for each in side]) for side in (ones, others) if side]
    if cuts and not np.allclose(cuts[0], cuts[1], SUM_ROUNDING, 0, equal_nan=True):
        return False
    first, second = (
        [draw for key, draw in run.draws.items() if key not in _lanes(run).wholly_chosen]
        for run in (one, other)
    )
    return len(first) == len(second) and all(
        old.site is new.site
        and len(old.parameters) == len(new.parameters)
        and not any(a.difference(b) for a, b in zip(old.parameters, new.parameters, strict=True))
        for old, new in zip(first, second, strict=True)
        if not old.is_within_step
    )
