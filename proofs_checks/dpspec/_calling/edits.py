"""Noticing and undoing edits to the user's own objects."""

import copy
import functools
import gc
import io
import itertools
import operator
import pickle
import sys
from collections.abc import Collection, Iterable
from typing import Any

from dpspec._values.objects import (
    DEFINITIONS,
    SCALARS,
    attributes,
    compared_by_identity,
    is_a,
    is_nan,
    is_transparent,
    members,
    namespace,
    set_attributes,
    set_members,
)

# The last protocol in which an array's memory is not wrapped in an object of its own.
_PROTOCOL = 4


class _Probe(pickle.Pickler):
    """Pickles an object that is not transparent, less the parts that a copy would falsify."""

    def __init__(self, value: object, known: Collection[int] = ()) -> None:
        self._known = known
        self.stream = io.BytesIO()
        self.held: list[Any] = []
        super().__init__(self.stream, _PROTOCOL)
        self.dump(value)

    def persistent_id(self, part: object) -> int | None:
        if is_a(part, DEFINITIONS):
            return 0
        is_sentinel = id(part) in self._known or (bool(self._known) and is_nan(part))
        if is_sentinel or (compared_by_identity(part) and is_transparent(part)):
            self.held.append(part)
            return id(part)
        return None


def held_by(value: Any, known: Collection[int]) -> list[Any]:
    """Return the parts of an object such as an array that are `known` or compared by identity."""
    if _is_numeric(value):
        return []
    try:
        return _Probe(value, known).held
    except Exception:  # It may still know how to copy itself.
        return []


def parts_of(value: Any) -> list[Any]:
    """Return what an object holds, or if it is not transparent, what a copy would falsify."""
    if is_transparent(value):
        return [*members(value), *attributes(value).values()]
    return held_by(value, ())


def _is_numeric(value: Any) -> bool:
    numpy = sys.modules.get("numpy")
    return numpy is not None and type(value) is numpy.ndarray and not value.dtype.hasobject


class Originals:
    """The state of some objects and of all that they hold. It is false if none can change."""

    def __init__(self, roots: Iterable[Any]) -> None:
        self._transparent: list[tuple[Any, list[Any], dict[str, Any]]] = []
        self._opaque: list[tuple[Any, bytes, Any]] = []
        self._seen: dict[int, Any] = {}
        waiting = list(roots)
        while waiting:
            value = waiting.pop()
            if type(value) in SCALARS or is_a(value, DEFINITIONS) or id(value) in self._seen:
                continue
            self._seen[id(value)] = value
            waiting += self._keep(value)
        objects = [value for value, _, _ in self._transparent]
        spaces = [space for value in objects if (space := namespace(value)) is not None]
        self._spaced = [each for holder in objects + spaces for each in (holder, [holder])]
        self._dicts = [holder for holder in objects + spaces if is_a(holder, dict)]
        self._references = self._current_references()

    def __bool__(self) -> bool:
        return bool(self._transparent or self._opaque)

    def _keep(self, value: Any) -> list[Any]:
        if is_transparent(value):
            parts, named = members(value), attributes(value)
            if type(value) not in (object, tuple, frozenset):
                self._transparent.append((value, parts, named))
            return [*parts, *named.values()]
        probe = _Probe(value)
        if (spare := copy.deepcopy(value, {id(part): part for part in probe.held})) is not value:
            self._opaque.append((value, probe.stream.getvalue(), spare))
        return probe.held

    def _current_references(self) -> list[Any]:
        # This runs after every call, so it stays in C. The collector skips keys that are text.
        # The holders come between their parts, so that a move from one to the next shows.
        keys = itertools.chain.from_iterable(self._dicts)
        return [*gc.get_referents(*self._spaced), *keys]

    def are_intact(self) -> bool:
        return _same(self._current_references(), self._references) and not any(
            _differs(value, content) for value, content, _ in self._opaque
        )

    def among(self, objects: list[Any]) -> list[Any]:
        """Return those of `objects` whose state is kept here."""
        return [value for value in objects if id(value) in self._seen]

    def restore(self) -> tuple[list[Any], list[Any]]:
        """Undo the edits. Return the objects that had some, and those that still do."""
        edited = []
        for value, parts, named in self._transparent:
            now = attributes(value)
            if not _same(members(value), parts):
                edited.append(value)
                set_members(value, parts)
            if not _same(members(now), members(named)):
                set_attributes(value, named)
                if not _same(members(_uncached(value, now)), members(_uncached(value, named))):
                    edited.append(value)
        changed = [entry for entry in self._opaque if _differs(*entry[:2])]
        for value, _, spare in changed:
            if _is_numeric(value) and value.shape == spare.shape and value.flags.writeable:
                value[...] = spare
        self._references = self._current_references()
        lost = [value for value, content, _ in changed if _differs(value, content)]
        return edited + [value for value, _, _ in changed], lost


def _same(first: list[Any], second: list[Any]) -> bool:
    return len(first) == len(second) and all(map(operator.is_, first, second))


def _differs(value: object, content: bytes) -> bool:
    try:
        return _Probe(value).stream.getvalue() != content
    except Exception:
        return True


def _uncached(value: object, named: dict[str, Any]) -> dict[str, Any]:
    """Leave out cached properties, since reading one is no edit."""
    return {
        name: part
        for name, part in named.items()
        if not isinstance(getattr(type(value), name, None), functools.cached_property)
    }
