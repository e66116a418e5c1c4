"""Repeating a record that a strategy builds anew for each draw.

Such a strategy never gives one object twice, so a dataset that repeats the record holds copies of
it. An object that the strategy only passes on, as `sampled_from` does, is never copied.
"""

import contextlib
import copy
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from dpspec._calling.edits import parts_of
from dpspec._values.objects import DEFINITIONS, SCALARS, compared_by_identity, is_a


class RecordCopier:
    """Learns which types a strategy builds, by comparing `drawn` with the same draws made again."""

    def __init__(self, drawn: list[Any], draw_again: Callable[[], list[Any]]) -> None:
        self._seen: dict[int, Any] = {}
        self._repeated: dict[int, Any] = {}
        self._built: set[type] = set()
        self._kept: dict[int, dict[int, Any] | None] = {}
        if self._new_kinds(drawn):
            # Judged by type, since one of many reused objects may be drawn only once.
            self._built = self._new_kinds(draw_again()) - set(map(type, self._repeated.values()))

    def _new_kinds(self, records: list[Any]) -> set[type]:
        """Note the parts that come again, and return the types of the new ones without ==."""
        kinds = set()
        for record in records:
            for part in _parts(record, stop=lambda part: id(part) in self._seen):
                if id(part) in self._seen:
                    self._repeated[id(part)] = part
                elif compared_by_identity(part):
                    kinds.add(type(part))
                self._seen[id(part)] = part
        return kinds

    def with_copies(self, records: Iterable[Any], named: Iterable[Any]) -> list[Any]:
        """Return the records, with a copy for each repeat of a built one that is not `named`."""
        listed = list(records)
        if not self._built:
            return listed
        met, own = set(), set(map(id, named))
        for place, record in enumerate(listed):
            if id(record) in met and id(record) not in own:
                listed[place] = self._copy(record)
            met.add(id(record))
        return listed

    def _copy(self, record: Any) -> Any:
        if id(record) not in self._kept:
            parts = list(_parts(record, stop=self._is_reused))
            kept = {id(part): part for part in parts if self._is_reused(part)}
            self._kept[id(record)] = kept if self._built & set(map(type, parts)) else None
        if (memo := self._kept[id(record)]) is not None:
            with contextlib.suppress(Exception):  # The call that gets it reports this error.
                return copy.deepcopy(record, dict(memo))
        return record

    def _is_reused(self, part: Any) -> bool:
        is_unbuilt = compared_by_identity(part) and type(part) not in self._built
        return is_unbuilt or id(part) in self._repeated


def _parts(record: Any, stop: Callable[[Any], bool]) -> Iterator[Any]:
    """Yield the record and each object in it once, without looking inside those that `stop`."""
    waiting, met = [record], {}
    while waiting:
        part = waiting.pop()
        if type(part) not in SCALARS and not is_a(part, DEFINITIONS) and id(part) not in met:
            met[id(part)] = part
            if not stop(part):
                waiting += parts_of(part)
            yield part
