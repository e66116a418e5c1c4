"""Telling whether two outputs are the same, and if not, where they first differ."""

import contextlib
import os
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from dpspec.audit._internal import SUMMARIES, Flat, flat_of, raised

from .contents import Contents, Reader, digest

_LONGEST_VALUE, _LONGEST_FILE_NAME = 80, 1000


@attrs.frozen
class Difference:
    """The `part` of an output, such as `output['mean']`, and what it is on either side."""

    part: str
    first: str
    second: str


@attrs.frozen(eq=False)
class Output:
    """The values that an output `shows`, and all else that its receiver can find in it."""

    shows: Flat
    holds: Contents
    scalars: list[Any]

    @classmethod
    def returned(cls, output: Any) -> "Output":
        flat = flat_of(output)
        reader = Reader(shown=flat.visited)
        holds = reader.read(output, "output")
        paths = [each for each in flat.visited.values() if isinstance(each, os.PathLike)]
        for name in [*paths, *reader.texts]:
            if (content := _file_named(name)) is not None:
                holds[f"the file {os.fspath(name)}"] = content
        return cls(flat, holds, reader.texts)

    @classmethod
    def raised(cls, error: BaseException) -> "Output":
        return cls(raised(error), Reader().read(error, "the exception"), [])

    def difference(self, other: "Output") -> Difference | None:
        return _difference(self.shows, other.shows) or first_difference(self.holds, other.holds)


def _file_named(name: Any) -> str | None:
    """A file whose name is returned is released with it."""
    is_name = isinstance(name, str) and len(name) < _LONGEST_FILE_NAME and {".", os.sep} & {*name}
    with contextlib.suppress(OSError, ValueError):
        if (is_name or isinstance(name, os.PathLike)) and Path(name).is_file():
            return digest(Path(name).read_bytes())
    return None


def first_difference(first: Contents, second: Contents) -> Difference | None:
    for part in () if first == second else first | second:
        if (one := first.get(part, "absent")) != (other := second.get(part, "absent")):
            return Difference(part, one, other)
    return None


def _difference(first: Flat, second: Flat) -> Difference | None:
    """Return the first part that is not exactly the same. After equal steps, nothing may differ."""
    for name in {**first.parts, **second.parts}:
        one, other = first.parts.get(name, "absent"), second.parts.get(name, "absent")
        if one != other and name not in SUMMARIES:
            return Difference(name.strip("<>"), _shown(one), _shown(other))
    if first.places != second.places:
        place = next(iter(set(first.places) ^ set(second.places)), first.places[0])
        return Difference(place.path, "of one shape", "of another")
    for place, ones, others in zip(first.places, first.arrays, second.arrays, strict=True):
        if not np.array_equal(ones, others, equal_nan=True):
            at = int(np.argmax((ones != others) & ~(np.isnan(ones) & np.isnan(others))))
            index = [place.keys[at]] if place.keys else map(int, np.unravel_index(at, place.shape))
            part = place.path + "".join(f"[{each!r}]" for each in index)
            return Difference(part, _shown(float(ones[at])), _shown(float(others[at])))
    return None


def _shown(value: float | str) -> str:
    return value[:_LONGEST_VALUE] if isinstance(value, str) else repr(value).removesuffix(".0")
