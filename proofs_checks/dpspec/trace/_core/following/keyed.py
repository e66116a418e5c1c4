"""Matching the steps of two runs by name, where each has keys that the other lacks.

A step, or a row of one, that only one run has is held at a value that should have no effect.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from types import FrameType
from typing import Any, Literal

import attrs
import numpy as np

from .loops import loop_keys
from .noise import Array
from .paths import MAX_FORCED_PER_SITE
from .sites import Site
from .steps import Measured, Mismatch, NoisySum, TakenStep, WeightedChoice
from .sums import each_entry, holding, law_of, numbers_in

# A site's steps in turn, or with a number the rows of that one of them.
Stream = tuple[Site, int | None]
# A step's name, and that of one of its rows.
Name = tuple[Hashable, Hashable]

# In scales: below any threshold, and above any.
_LOW, _HIGH = 60, 1000


@attrs.frozen(eq=False)
class Own:
    """A name that nothing in the other run has."""


@attrs.frozen(eq=False)
class Matching:
    """How to name steps and rows: by their labels, or as `names` says for each dataset's id.

    The recorded run holds what is `absent` from the other. With `is_raised` it lifts all the rest
    of the named streams over any threshold, to values that tell them apart.
    """

    names: Mapping[int, Mapping[Stream, Sequence[Hashable]]] | None = None
    absent: frozenset[Name] = frozenset()
    hold: Literal["centre", "low"] = "centre"
    is_raised: bool = False


class KeyedSteps:
    """One run's steps by name. `steps` is the run's own list."""

    def __init__(
        self,
        matching: Matching,
        data: object,
        steps: list[TakenStep],
        recorded: "KeyedSteps | None",
    ) -> None:
        self.matching, self.data, self._steps, self._recorded = matching, data, steps, recorded
        self.held: dict[int, Array] = {}
        """By a step's place, which of its entries the other run lacks."""
        self.sources: dict[int, tuple[int, Array | None]] = {}
        """By a step's place, that of the recorded step, and there of each entry or else -1."""
        self.library_key: Hashable = None
        """The key that an adapter says the next steps are for, as a library's loops are hidden."""
        self._named: dict[Hashable, tuple[int, dict[Hashable, int]]] = {}
        self._turns: Counter[Hashable] = Counter()
        self._extras: Counter[Site] = Counter()
        self._raised = 0

    @property
    def is_in_step(self) -> bool:
        """Whether the runs took the same steps in the same order after all."""
        is_ordered = all(at == old and rows is None for at, (old, rows) in self.sources.items())
        return is_ordered and not self.held and not (self._recorded and self._recorded.held)

    def unmatched(self) -> dict[Name, TakenStep]:
        """Return what the recorded run has, and did not hold, though this run lacks it."""
        recorded, missing = self._recorded, dict[Name, TakenStep]()
        for name, (at, rows) in recorded._named.items() if recorded else ():
            assert recorded is not None
            own = self._named.get(name, (0, {}))[1]
            is_held = at in recorded.held
            missing |= {
                (name, row): recorded._steps[at]
                for row in rows
                if row not in own and not (is_held and self._is_absent(name, row))
            }
        return missing

    def _is_absent(self, name: Hashable, row: Hashable) -> bool:
        is_own = isinstance(row, Own) or (isinstance(name, tuple) and isinstance(name[1], Own))
        return is_own or (name, row) in self.matching.absent

    def _name(
        self, taken: TakenStep, labels: Callable[[], Sequence[Any]] | None, frame: FrameType | None
    ) -> tuple[Hashable, list[Hashable], bool]:
        """Return the names of a step and of its rows, and whether they are in a named stream."""
        law, site = law_of(taken), taken.site
        is_vector = isinstance(law, NoisySum) and law.value.ndim > 0
        rows: Sequence[Hashable] = range(len(law.value) if is_vector else 1)  # type: ignore[union-attr]
        if self.matching.names is None:
            key = site, loop_keys(frame), self.library_key
            if is_vector and labels is not None and len(given := labels()) == len(rows):
                rows = _distinct(list(map(repr, given)))
            self._turns[key] += 1
            return (key, self._turns[key]), list(rows), False
        streams, turn = self.matching.names.get(id(self.data), {}), self._turns[site]
        self._turns[site] += 1
        steps, named_rows = streams.get((site, None), ()), streams.get((site, turn), ())
        name = steps[turn] if turn < len(steps) else turn
        is_named = len(named_rows) == len(rows)
        return (site, name), list(named_rows if is_named else rows), is_named or turn < len(steps)

    def take(
        self,
        taken: TakenStep,
        result: Any,
        labels: Callable[[], Sequence[Any]] | None,
        frame: FrameType | None,
    ) -> tuple[Any, Callable[[], Measured]]:
        """Return the step's result, and how to measure it in a replay. That may raise Mismatch."""
        at, law, recorded = len(self._steps), law_of(taken), self._recorded
        name, rows, is_named = self._name(taken, labels, frame)
        self._named[name] = at, {row: place for place, row in enumerate(rows)}
        if recorded is None:
            if self.matching.is_raised and is_named:
                result = self._lifted(law, result)
            is_own = np.array([self._is_absent(name, row) for row in rows], bool)
            return self._with_held(law, result, is_own), lambda: _unmoved(law)
        old_at, old_rows = recorded._named.get(name, (None, {}))
        self._extras[taken.site] += old_at is None and not is_named
        if old_at is None and self._extras[taken.site] > MAX_FORCED_PER_SITE:
            return result, lambda: _unmoved(None)
        places = np.array([old_rows.get(row, -1) for row in rows], int)
        result = self._with_held(law, result, places < 0)
        if old_at is None:
            return result, lambda: _unmoved(law)
        old = recorded._steps[old_at]
        if type(old.given) is not type(taken.given):
            return result, lambda: _unmoved(None)
        if rows == list(old_rows):
            self.sources[at] = old_at, None
            return old.result, lambda: taken.given.against(old.given, old.result)
        old_law = law_of(old)
        if not (isinstance(law, NoisySum) and isinstance(old_law, NoisySum)):
            return result, lambda: _unmoved(None)
        if law.value.shape[1:] != old_law.value.shape[1:] or law.value.ndim != old_law.value.ndim:
            return result, lambda: _unmoved(None)
        width = int(np.prod(law.value.shape[1:]))
        entries = np.where(places[:, None] < 0, -1, places[:, None] * width + np.arange(width))
        self.sources[at] = old_at, (entries := entries.ravel())
        numbers = numbers_in(result)
        numbers[entries >= 0] = numbers_in(old.result)[entries[entries >= 0]]
        return holding(result, numbers), lambda: _shared_part(taken, old, entries)

    def _with_held(self, law: Any, result: Any, rows: Array) -> Any:
        if not rows.any() or not _can_be_held(law):
            return result
        is_low = self.matching.hold == "low"
        if isinstance(law, WeightedChoice):
            self.held[len(self._steps)] = rows
            return law.outcome(result, 0 if is_low else int(np.argmax(law.logs[0])))
        self.held[len(self._steps)] = is_held = np.repeat(rows, law.value.size // len(rows))
        values = numbers_in(law.value)
        if is_low:
            values = values - _on_grid(
                np.maximum(values, 0) + _LOW * each_entry(law.scale, law), law
            )
        return holding(result, np.where(is_held, values, numbers_in(result)))

    def _lifted(self, law: Any, result: Any) -> Any:
        if not isinstance(law, NoisySum):
            return result if law is None else law.outcome(result, law.logs.shape[1] - 1)
        turns = np.arange(self._raised, self._raised + law.value.size)
        self._raised += law.value.size
        way = _on_grid((_HIGH + turns) * (1 + each_entry(law.scale, law)), law)
        return holding(result, numbers_in(law.value) + way)


def _on_grid(way: Array, law: NoisySum) -> Array:
    grid = each_entry(law.grid, law)
    return np.ceil(way / grid) * grid if grid.all() else way


def _distinct(labels: list[str]) -> list[Hashable]:
    seen: Counter[str] = Counter()
    return [(label, seen.update([label]) or seen[label]) for label in labels]


def _can_be_held(law: NoisySum | WeightedChoice | None) -> bool:
    if isinstance(law, WeightedChoice):
        return law.times * len(law.logs) == 1
    return law is not None and law.value.size > 0


def _unmoved(law: NoisySum | WeightedChoice | None) -> Measured:
    """Measure a step that only one run has. Only a known law can be held."""
    if isinstance(law, NoisySum):
        return law.against(law, None)
    if not _can_be_held(law):
        raise Mismatch("step-added", "")
    return Measured("choice", 1, None)


def _shared_part(new: TakenStep, old: TakenStep, entries: Array) -> Measured:
    """Measure the entries that both steps have. `entries` gives their places in the old one."""
    is_shared = entries >= 0

    def part(step: TakenStep, kept: Array) -> Any:
        law: Any = law_of(step)
        fields = {name: getattr(law, name) for name in ("value", "scale", "grid", "sign")}
        picked = {
            name: np.broadcast_to(each, law.value.shape).ravel()[kept] if each.ndim else each
            for name, each in fields.items()
        }
        law, given = attrs.evolve(law, **picked), step.given
        return law if isinstance(given, NoisySum) else given.with_law(law)  # type: ignore[attr-defined]

    measured: Measured = part(new, is_shared).against(part(old, entries[is_shared]), None)
    if measured.moved is None:
        return attrs.evolve(measured, size=len(entries))
    moved = np.zeros(len(entries), bool)
    moved[is_shared] = measured.moved
    return attrs.evolve(measured, size=len(entries), moved=moved.reshape(np.shape(new.result)))
