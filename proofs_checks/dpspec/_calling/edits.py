"""Noticing and undoing edits to the user's own objects."""

import copy
import functools
import gc
import io
import itertools
import operator
import pickle
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

from dpspec._values.objects import (
    DEFINITIONS,
    PICKLE_PROTOCOL,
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


class _StatePickler(pickle.Pickler):
    """Pickles an object with hidden state. Parts whose identity matters go in `held` instead."""

    def __init__(self, value: object, known: Collection[int] = ()) -> None:
        self._known = known
        self.stream = io.BytesIO()
        self.held: list[Any] = []
        super().__init__(self.stream, PICKLE_PROTOCOL)
        self.dump(value)

    def persistent_id(self, part: object) -> int | None:
        if is_a(part, DEFINITIONS):
            return 0
        is_sentinel = id(part) in self._known or (bool(self._known) and is_nan(part))
        if is_sentinel or (compared_by_identity(part) and is_transparent(part)):
            self.held.append(part)
            return id(part)
        return None


def inner_objects(value: Any, known: Collection[int]) -> list[Any]:
    """Return the parts of an object such as an array that are `known` or compared by identity."""
    if _is_numeric_array(value):
        return []
    try:
        return _StatePickler(value, known).held
    except Exception:  # It may still know how to copy itself.
        return []


def _walk(roots: Iterable[Any], parts_of: Callable[[Any], list[Any]]) -> Iterator[Any]:
    """Yield the roots and each object in them once, but no scalar or definition."""
    waiting, met = list(roots), {}
    while waiting:
        value = waiting.pop()
        if type(value) not in SCALARS and not is_a(value, DEFINITIONS) and id(value) not in met:
            met[id(value)] = value
            waiting += parts_of(value)
            yield value


def objects_in(record: Any, stop: Callable[[Any], bool]) -> Iterator[Any]:
    """Yield the record and each object in it once, without looking inside those that `stop`."""
    return _walk([record], lambda part: [] if stop(part) else _parts_of(part))


def _parts_of(value: Any) -> list[Any]:
    """Return what an object holds, or if it has hidden state, the parts whose identity matters."""
    if is_transparent(value):
        return [*members(value), *attributes(value).values()]
    return inner_objects(value, ())


def _is_numeric_array(value: Any) -> bool:
    numpy = sys.modules.get("numpy")
    return numpy is not None and type(value) is numpy.ndarray and not value.dtype.hasobject


class SavedState:
    """The state of some objects and of all that they hold. It is false if none can change."""

    def __init__(self, roots: Iterable[Any]) -> None:
        self._transparent: list[tuple[Any, list[Any], dict[str, Any]]] = []
        self._opaque: list[tuple[Any, bytes, Any]] = []
        self._seen = {id(value): value for value in _walk(roots, self._keep)}
        objects = [value for value, _, _ in self._transparent]
        spaces = [space for value in objects if (space := namespace(value)) is not None]
        self._holders = [each for holder in objects + spaces for each in (holder, [holder])]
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
        pickled = _StatePickler(value)
        if (backup := copy.deepcopy(value, {id(part): part for part in pickled.held})) is not value:
            self._opaque.append((value, pickled.stream.getvalue(), backup))
        return pickled.held

    def _current_references(self) -> list[Any]:
        # This runs after every call, so it uses the garbage collector's fast walk, which skips keys
        # that are text. Each holder is listed after its parts, so that a move between two shows.
        keys = itertools.chain.from_iterable(self._dicts)
        return [*gc.get_referents(*self._holders), *keys]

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
        for value, _, backup in changed:
            if _is_numeric_array(value) and value.shape == backup.shape and value.flags.writeable:
                value[...] = backup
        self._references = self._current_references()
        lost = [value for value, content, _ in changed if _differs(value, content)]
        return edited + [value for value, _, _ in changed], lost


def _same(first: list[Any], second: list[Any]) -> bool:
    return len(first) == len(second) and all(map(operator.is_, first, second))


def _differs(value: object, content: bytes) -> bool:
    try:
        return _StatePickler(value).stream.getvalue() != content
    except Exception:
        return True


def _uncached(value: object, named: dict[str, Any]) -> dict[str, Any]:
    """Leave out cached properties, since reading one is no edit."""
    return {
        name: part
        for name, part in named.items()
        if not isinstance(getattr(type(value), name, None), functools.cached_property)
    }
