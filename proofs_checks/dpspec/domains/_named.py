"""Neighbours that the user names, as lists or as frames of one type."""

from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from typing import Any

import attrs

from dpspec._values.frames import Column, FrameType, Library
from dpspec._values.identity import identity
from dpspec.definitions._errors import InputError, brief

from ._base import Domain, Listed, Pair, refuse_frame
from ._columns import distinct
from ._dtypes import check_buildable, columns_of, held_by, inferred, library_of


def pairs(neighbours: Iterable[tuple[Iterable[Any], Iterable[Any]]]) -> Domain:
    """Return the domain of exactly these neighbours. Each pair is tried in both orders.

    The sides are lists of records, or else all DataFrames, which the mechanism then gets.
    """
    listed = _listed(neighbours, "a list of pairs")
    sides = [_listed(pair, "a pair of datasets") for pair in listed]
    frames = [side for pair in sides for side in pair]
    if not any(map(library_of, frames)):
        return Named(sides)
    frame, rows, caveats = _as_one_type(frames)
    in_order = iter(rows)
    return Named([[next(in_order) for _ in pair] for pair in sides], frame, caveats)


def _listed(value: Any, what: str) -> list[Any]:
    refuse_frame(value, what)
    if isinstance(value, str | bytes | Mapping | Set) or not isinstance(value, Iterable):
        raise InputError(
            f"{brief(value)} is not {what}. Pass pairs of lists, as in pairs([([0], [0, 1])])."
        )
    return list(value)


class Named(Listed):
    relation = "named pairs"

    def __init__(
        self, neighbours: Any, frame: FrameType | None = None, caveats: tuple[str, ...] = ()
    ) -> None:
        inputs: list[list[Any]] = []
        keys: dict[Hashable, int] = {}
        named: dict[Pair, None] = {}

        def add(data: list[Any]) -> int:
            key = keys.setdefault(tuple(map(identity, data)), len(inputs))
            if key == len(inputs):
                inputs.append(data)
            return key

        for pair in neighbours:
            if len(pair) != 2:
                raise InputError(f"{brief(pair)} is not a pair. Pass exactly two datasets in each.")
            first, second = (add(_listed(side, "a dataset")) for side in pair)
            if first == second:
                raise InputError(f"Both sides of {brief(pair)} are the same. Change one record.")
            named[first, second] = None
        if not named:
            raise InputError("pairs() got no pair. Pass some, as in pairs([([0], [0, 1])]).")
        if frame is not None:
            check_buildable(frame, [row for rows in inputs for row in rows])
        super().__init__(inputs, named)
        self._frame, self._caveats = frame, caveats

    def __str__(self) -> str:
        return "1 named pair" if len(self._pairs) == 1 else f"{len(self._pairs):,} named pairs"

    @property
    def frame(self) -> FrameType | None:
        return self._frame

    def caveats(self) -> tuple[str, ...]:
        return self._caveats


def _as_one_type(frames: Sequence[Any]) -> tuple[FrameType, list[list[Any]], tuple[str, ...]]:
    """Return the type, each frame's rows, and what a report should say of dtypes that differed."""
    library = library_of(frames[0])
    if library is None or any(library_of(frame) != library for frame in frames):
        raise InputError(
            "pairs() got a DataFrame beside another kind of dataset. Pass only pandas frames, "
            "only polars frames, or only lists."
        )
    read = [{each.name: (each, cells) for each, cells in columns_of(frame)} for frame in frames]
    if other := next((each for each in read if each.keys() != read[0].keys()), None):
        raise InputError(
            f"One frame has the columns {brief(list(read[0]))}, and another {brief(list(other))}. "
            "Neighbours differ only in their rows, so give all the same columns."
        )
    columns, caveats = [], []
    for name in read[0]:
        versions = [each[name] for each in read]
        columns.append(column := _common(versions, library))
        if any(cells and own != column for own, cells in versions):
            caveats.append(
                f"The frames differed in the dtype of {name!r}. All were handed over with the "
                f"same, {column.dtype}, so a leak through the dtype would not have shown."
            )
    rows = [_rows(columns, [each[c.name][1] for c in columns], library) for each in read]
    return FrameType(library, tuple(columns)), rows, tuple(caveats)


def _common(versions: list[tuple[Column, list[Any]]], library: Library) -> Column:
    # The dtype of an empty column is mostly an accident.
    first, *others = [column for column, cells in versions if cells] or [versions[0][0]]
    if all(column == first for column in others):
        return first
    if all(column.categories is not None for column in (first, *others)):
        listed = [value for column in (first, *others) for value in column.categories or ()]
        dtype = first.dtype if all(each.dtype == first.dtype for each in others) else "category"
        return attrs.evolve(first, dtype=dtype, categories=distinct(listed))
    return inferred(first.name, [cell for _, cells in versions for cell in cells], library)


def _rows(columns: list[Column], cells: list[list[Any]], library: Library) -> list[Any]:
    held = [held_by(column, own, library) for column, own in zip(columns, cells, strict=True)]
    for column, kept, own in zip(columns, held, cells, strict=True):
        if len(kept) < len(own):
            raise InputError(
                f"The frames' values of {column.name!r} do not all fit the dtype {column.dtype}. "
                "Give that column one dtype in all of them."
            )
    names = [column.name for column in columns]
    return [dict(zip(names, row, strict=True)) for row in zip(*held, strict=True)]
