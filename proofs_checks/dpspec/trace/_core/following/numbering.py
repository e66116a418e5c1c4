"""Ids for the random numbers of a run, and which of them a step has used up."""

import bisect
from functools import partial
from typing import Generic, TypeVar

import numpy as np

from .noise import NO_NOISE, Array

D = TypeVar("D")

# A trace keeps several runs, at some 15 bytes a number each.
MOST_NUMBERS = 30_000_000


class IdRange:
    """0, 1, 2, ... for all the runs of a trace. A draw's ids are a view, and cost nothing."""

    def __init__(self) -> None:
        self._numbers = np.zeros(0, np.int32)

    def between(self, start: int, stop: int) -> Array:
        if stop > len(self._numbers):
            self._numbers = np.arange(2 * stop, dtype=np.int32)
            self._numbers.flags.writeable = False
        return self._numbers[start:stop]


def selector(ids: Array) -> slice | Array:
    """Return an index for those of the ids that name a draw: a slice, if they are consecutive."""
    source = ids.base
    is_view = source is not None and not source.flags.writeable and ids.flags.c_contiguous
    if is_view and ids.size and ids.flat[0] != NO_NOISE:
        return slice(int(ids.flat[0]), int(ids.flat[0]) + ids.size)
    return np.asarray(ids[ids != NO_NOISE])


class Numbering(Generic[D]):
    def __init__(self, id_range: IdRange) -> None:
        self._id_range = id_range
        self.next_id = NO_NOISE + 1
        self._draws: list[D] = []
        self._first_ids: list[int] = []
        self._spent = np.zeros(self.next_id, bool)

    def add(self, draw: D, size: int) -> Array:
        """Return new ids for the entries of a draw."""
        first, self.next_id = self.next_id, self.next_id + size
        self._draws.append(draw)
        self._first_ids.append(first)
        if self.next_id > len(self._spent):
            self._spent = np.concatenate([self._spent, np.zeros(self.next_id, bool)])
        return self._id_range.between(first, self.next_id)

    def draws_of(self, ids: Array) -> list[D]:
        picked, place = selector(ids), partial(bisect.bisect_right, self._first_ids)
        if isinstance(picked, slice):
            return [self._draws[place(picked.start) - 1]]
        if picked.size > 1 and place(int(picked.min())) == place(int(picked.max())):
            picked = picked[:1]  # They all come from one draw.
        return [self._draws[at - 1] for at in sorted(set(map(place, picked.tolist())))]

    def use_up(self, ids: tuple[Array, ...]) -> bool:
        """Spend the draws with these ids, unless one is spent already or is named twice."""
        picked = selector(ids[0] if len(ids) == 1 else np.concatenate(ids, axis=None))
        if self._spent[picked].any():
            return False
        if not isinstance(picked, slice) and len(np.unique(picked)) < len(picked):
            return False
        self._spent[picked] = True
        return True

    def is_spent(self, ids: Array) -> bool:
        return not ids.size or bool(self._spent[ids.flat[-1]] and self._spent[ids].all())

    def unused_draws(self) -> list[D]:
        """Return the draws whose first entry no step has used."""
        ends = [*self._first_ids[1:], self.next_id]
        spans = zip(self._draws, self._first_ids, ends, strict=False)
        return [draw for draw, first, end in spans if first < end and not self._spent[first]]
