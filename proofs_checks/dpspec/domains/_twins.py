"""Repeating a record that a strategy builds anew for each draw.

Such a strategy never gives one object twice, so a dataset that repeats the record holds twins of
it: other objects with the same contents. What the strategy only hands on is never copied.
"""

import contextlib
import copy
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from dpspec._calling.edits import parts_of
from dpspec._values.objects import DEFINITIONS, SCALARS, compared_by_identity, is_a


class Twins:
    """Tells from the records `drawn`, and from some of the same draws made again, what is new."""

    def __init__(self, drawn: list[Any], draw_again: Callable[[], list[Any]]) -> None:
        self._seen: dict[int, Any] = {}
        self._repeated: dict[int, Any] = {}
        self._built: set[type] = set()
        self._kept: dict[int, dict[int, Any] | None] = {}
        if self._new_kinds(drawn):
            # Judged by type, since one of many lasting objects may be drawn only once.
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

    def apart(self, records: Iterable[Any], named: Iterable[Any]) -> list[Any]:
        """Return the records, with a twin for each repeat of a built one that is not `named`."""
        listed = list(records)
        if not self._built:
            return listed
        met, own = set(), set(map(id, named))
        for place, record in enumerate(listed):
            if id(record) in met and id(record) not in own:
                listed[place] = self._twin(record)
            met.add(id(record))
        return listed

    def _twin(self, record: Any) -> Any:
        if id(record) not in self._kept:
            parts = list(_parts(record, stop=self._lasts))
            kept = {id(part): part for part in parts if self._lasts(part)}
            self._kept[id(record)] = kept if self._built & set(map(type, parts)) else None
        if (memo := self._kept[id(record)]) is not None:
            with contextlib.suppress(Exception):  # Lending it will say why it has no copy.
                return copy.deepcopy(record, dict(memo))
        return record

    def _lasts(self, part: Any) -> bool:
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
