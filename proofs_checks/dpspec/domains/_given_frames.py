"""The frames of named pairs, as rows and the one type of frame that holds them all."""

from collections.abc import Sequence
from typing import Any

import attrs

from dpspec._values.frames import Column, FrameType, Library
from dpspec.definitions import InputError
from dpspec.definitions._errors import brief

from ._columns import distinct
from ._dtypes import columns_of, held_by, inferred, library_of


def as_one_type(frames: Sequence[Any]) -> tuple[FrameType, list[list[Any]], tuple[str, ...]]:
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
