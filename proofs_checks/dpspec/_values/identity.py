"""When two records are the same, and which record a stored one stands for.

Neither ==, hash nor repr is trusted, since each may overlook a field that the mechanism reads.
In doubt two records are distinct, which costs only a few draws.
"""

import datetime
import enum
import types
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import Any

import attrs
import numpy as np

from .objects import ByIdentity, compared_by_identity, pickled_parts

_SINGLETONS = (enum.Enum, type, types.FunctionType, types.ModuleType)


@attrs.frozen
class Opaque:
    """A stored record that cannot be rebuilt; `text` is its repr."""

    text: str

    def __repr__(self) -> str:
        return self.text


def identity(record: Any) -> Hashable:
    """Return a value that two records share only if a mechanism cannot tell them apart.

    Unlike ==, it takes NaN for itself, and tells 0.0 from -0.0 and 1 from True.
    """
    return _described(record, _address_or_state)


def contents(record: Any) -> Hashable:
    """Return what `identity` does, but the same for objects that differ only in their address."""
    return _described(record, _state)


def shown(value: Any) -> str:
    """Return the repr, or a stand-in where that fails, as it does for a very long integer."""
    try:
        return repr(value)
    except Exception:
        return object.__repr__(value)


def _described(record: Any, of_object: Callable[[Any], Hashable]) -> Hashable:
    """Walk a record, but compare by identity what holds itself or cannot be looked into."""

    def guarded(value: Any) -> Hashable:
        try:
            return of_object(value)
        except Exception:
            return ByIdentity(value)

    try:
        return _walk(record, guarded)
    except RecursionError:
        return ByIdentity(record)


def _walk(value: Any, of_object: Callable[[Any], Hashable]) -> Hashable:
    """Describe built-in values and numeric arrays, and leave all else to `of_object`."""
    kind: Any = type(value)
    if value is None or kind in (bool, int, str, bytes):
        return kind, value
    if kind is float:
        return kind, repr(value)
    if kind in (list, tuple, dict):
        parts = value.items() if kind is dict else value
        return kind, tuple(_walk(part, of_object) for part in parts)
    if kind in (set, frozenset):
        return kind, frozenset(Counter(_walk(part, of_object) for part in value).items())
    if (kind is np.ndarray or isinstance(value, np.generic)) and value.dtype.kind in "biuf":
        # A report does not keep which of the many NaNs an entry was.
        entries = np.where(np.isnan(value), np.nan, value) if value.dtype.kind == "f" else value
        return kind, value.dtype.name, value.shape, entries.astype(value.dtype.name).tobytes()
    return of_object(value)


def _address_or_state(value: Any) -> Hashable:
    if compared_by_identity(value):
        return ByIdentity(value)
    return _described_object(value, _address_or_state, attributes=not hasattr(value, "__array__"))


def _state(value: Any) -> Hashable:
    # What arrays and frames keep from pickle are caches, which change as they are used.
    if hasattr(value, "__array__"):
        return _pickled_state(value)
    return _described_object(value, _state, attributes=True)


def _pickled_state(value: Any) -> Hashable:
    return _described_object(value, _pickled_state, attributes=False)


def _described_object(
    value: Any, of_object: Callable[[Any], Hashable], *, attributes: bool
) -> Hashable:
    """Describe what pickle would save of an object, and with `attributes` what it would omit."""
    # dateutil keeps one object for each zone, and to walk its hundreds of transitions is slow.
    if isinstance(value, _SINGLETONS) or (
        isinstance(value, datetime.tzinfo) and type(value).__name__ == "tzfile"
    ):
        return ByIdentity(value)
    try:
        saved = pickled_parts(value)
    except TypeError:
        return ByIdentity(value)
    if isinstance(saved, str):
        return ByIdentity(value)
    held = object.__getstate__(value) if attributes else None
    if not any(part is held for part in saved):
        saved.append(held)
    return ByIdentity(type(value)), _walk(saved, of_object)


def _as_stored(record: Any) -> Hashable:
    # Earlier reports kept a datetime's offset, but neither its zone nor its fold.
    return _described(record, lambda v: (str(v),) if type(v) is datetime.datetime else shown(v))


def _objects_in(record: Any) -> list[Any]:
    found: list[Any] = []
    _described(record, found.append)
    return found


class Index:
    """Finds the position of a saved record among distinct `records`.

    `built` has the positions of those that a strategy builds anew for each draw, so that any
    object with the same contents is as good.
    """

    def __init__(self, records: list[Any], built: Iterable[int] = ()) -> None:
        self._records = records
        self._built = set(built)
        self._by_address = {id(record): position for position, record in enumerate(records)}
        self._groups: dict[object, dict[Hashable, list[int]]] = {}

    def position(self, saved: Any) -> int | None:
        """Return None if `saved` is none of the records, or could be more than one."""
        if id(saved) in self._by_address:
            return self._by_address[id(saved)]
        if same := self._like(saved, identity):
            return same[0]
        objects = _objects_in(saved)
        # By now another object may have the address that a default repr gives.
        if any(isinstance(part, Opaque) and " at 0x" in part.text for part in objects):
            return None
        kinds = set(map(type, objects))
        if Opaque in kinds or kinds == {datetime.datetime}:
            return self._unambiguous(self._like(saved, _as_stored))
        alike = self._like(saved, contents)
        return self._unambiguous(alike) if self._built.issuperset(alike) else None

    def _unambiguous(self, positions: list[int]) -> int | None:
        if len(positions) > 1 and self._built.issuperset(positions):
            alike = self._like(self._records[positions[0]], contents)
            return positions[0] if set(positions) <= set(alike) else None
        return positions[0] if len(positions) == 1 else None

    def _like(self, record: Any, describe: Callable[[Any], Hashable]) -> list[int]:
        """Return the positions of the records that have the same description."""
        if describe not in self._groups:
            groups = defaultdict(list)
            for position, each in enumerate(self._records):
                groups[describe(each)].append(position)
            self._groups[describe] = groups
        return self._groups[describe].get(describe(record), [])
