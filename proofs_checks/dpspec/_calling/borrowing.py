"""Handing a dataset to a mechanism, call after call.

A copy protects a record from edits, but it is the same record only if nothing compares it by
identity. So values are copied, and the mechanism borrows the rest: it gets the user's own objects,
and its edits to them are undone.
"""

import contextlib
import copy
import io
import pickle
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from functools import partial
from typing import Any

from dpspec._values.objects import (
    CONTAINERS,
    DEFINITIONS,
    SCALARS,
    attributes,
    compared_by_identity,
    is_a,
    is_library,
    is_transparent,
    members,
)

from .edits import SavedState, inner_objects


class RecordError(Exception):
    """The mechanism cannot be given the same records call after call."""


class RepeatedRecordEdited(RecordError):
    """The mechanism edited an object that stands for several records. The edit has been undone."""


class BorrowedInput:
    """One dataset. `known` has the ids of objects that the mechanism could test for with `is`.

    Call `fresh` before each call. If `may_be_edited`, call `undo_edits` after it. Used in a `with`
    statement, it undoes the last call's edits, however that call ends.
    """

    fresh: Callable[[], list[Any]]

    def __init__(self, data: list[Any], known: Collection[int]) -> None:
        self.may_be_edited = False
        self.is_constant = True
        self.fresh = data.copy
        if _holds_only_scalars(data):
            return
        self._data, self._known = data, known
        self._borrowed: dict[int, Any] = {}
        self._shared: dict[int, Any] = {}
        self._may_pickle = True
        try:
            records = {id(record): record for record in data}
            self._shared_in = {key: self._shared_parts(record) for key, record in records.items()}
            self._saved = SavedState(self._borrowed.values())
            if not records.keys() <= self._shared.keys():
                self.fresh, self.is_constant = self._copier(records.values()), False
        except Exception as error:
            raise RecordError(
                f"A record cannot be copied for each call: {error}. Keep only data in records, "
                "and no file, lock or generator."
            ) from None
        self.may_be_edited = bool(self._saved)
        self.is_constant &= not self.may_be_edited

    def __enter__(self) -> "BorrowedInput":
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure is None:
            self.undo_edits()
        elif self.may_be_edited:
            self._saved.restore()

    def undo_edits(self) -> None:
        """Undo the mechanism's edits, and raise RecordError if the call cannot be trusted."""
        if not self.may_be_edited or self._saved.are_intact():
            return
        edited, beyond_repair = self._saved.restore()
        if beyond_repair:
            raise RecordError(_edit_message(beyond_repair[0], "and the edit cannot be undone"))
        # An object that is listed twice may stand for two people, yet an edit would change both.
        for key, count in Counter(map(id, self._data)).items():
            borrowed = [
                part for part in self._shared_in[key].values() if id(part) in self._borrowed
            ]
            if count > 1 and (twice := SavedState(borrowed).among(edited)):
                why = "of a record that the dataset holds more than once"
                raise RepeatedRecordEdited(_edit_message(twice[0], why))

    def _shared_parts(self, record: Any) -> dict[int, Any]:
        found: dict[int, Any] = {}
        self._is_shared(record, found, {})
        self._shared.update(found)
        return found

    def _is_shared(self, value: Any, found: dict[int, Any], seen: dict[int, Any]) -> bool:
        """Whether `value` is handed over uncopied. Add to `found` all in it that is."""
        if id(value) in seen:
            return id(value) in found
        seen[id(value)] = value
        if type(value) in SCALARS or is_a(value, DEFINITIONS):
            shared = True
        elif compared_by_identity(value) or id(value) in self._known or _copies_badly(value):
            shared, self._borrowed[id(value)] = True, value
        elif is_transparent(value):
            parts = [*members(value), *attributes(value).values()]
            shared = all([self._is_shared(part, found, seen) for part in parts])  # noqa: C419
            shared &= _is_frozen(value)
        else:
            for part in inner_objects(value, self._known):
                self._is_shared(part, found, seen)
            shared = False
            # Pickle drops the attributes of a subclass of an array, where a copy keeps them.
            self._may_pickle &= not (hasattr(value, "__array_finalize__") and attributes(value))
        if shared:
            found[id(value)] = value
        return shared

    def _copier(self, records: Iterable[Any]) -> Callable[[], list[Any]]:
        """Return a function that copies the data. No two records share a part that was copied."""
        data = self._data
        if all(map(self._is_flat, records)):
            return lambda: [record.copy() for record in data]

        def copied() -> list[Any]:
            return [copy.deepcopy(record, dict(self._shared_in[id(record)])) for record in data]

        separate = copied()
        if not self._may_pickle:
            return copied
        # Unpickling is several times faster than deepcopy.
        stream = io.BytesIO()
        try:
            _Pickler(stream, self._shared).dump(separate)
            unpickled = partial(_unpickled, stream.getvalue(), self._shared)
            unpickled()
        except Exception:
            return copied
        return unpickled

    def _is_flat(self, record: Any) -> bool:
        if type(record) not in (list, dict) or id(record) in self._shared:
            return False
        return all(id(part) in self._shared for part in members(record))


def _holds_only_scalars(parts: list[Any]) -> bool:
    """Whether these are scalars or tuples of such, found level by level since most data is."""
    while (others := set(map(type, parts)) - SCALARS) == {tuple}:
        parts = [member for part in parts if type(part) is tuple for member in part]
    return not others


def _copies_badly(value: Any) -> bool:
    """Whether a copy would lack an attribute, or is unequal by the user's own `__eq__`."""
    if type(value) in CONTAINERS:
        return False
    public = {name for name in attributes(value) if name[:1] != "_"}
    # A dataclass's generated __eq__ compares values, though a NaN in it is unequal to its copy.
    file = getattr(getattr(type(value).__eq__, "__code__", None), "co_filename", "<")
    is_own = not file.startswith("<") and not is_library(type(value).__module__)
    if not (public or is_own):
        return False
    copied = copy.copy(value)
    if not public <= attributes(copied).keys():
        return True
    with contextlib.suppress(Exception):
        return is_own and (copied == value) is False and (value == value) is True
    return False


def _is_frozen(value: object) -> bool:
    return is_a(value, (tuple, frozenset)) and not hasattr(value, "__dict__")


def _edit_message(part: object, why: str) -> str:
    return (
        f"The mechanism edits a {type(part).__name__} in its data, {why}. dpspec cannot hand it "
        "a copy, since the record may be compared by identity. Let the mechanism edit a copy of "
        "its own, or make the records values, such as dataclasses, that it does not also name."
    )


class _Pickler(pickle.Pickler):
    def __init__(self, stream: io.BytesIO, shared: dict[int, Any]) -> None:
        super().__init__(stream)
        self._shared = shared

    def persistent_id(self, value: object) -> int | None:
        return id(value) if id(value) in self._shared else None


class _Unpickler(pickle.Unpickler):
    """Unlike its base, it can be given a `persistent_load` in every release of Python."""


def _unpickled(content: bytes, shared: dict[int, Any]) -> list[Any]:
    unpickler: Any = _Unpickler(io.BytesIO(content))
    unpickler.persistent_load = shared.__getitem__
    records: list[Any] = unpickler.load()
    return records
