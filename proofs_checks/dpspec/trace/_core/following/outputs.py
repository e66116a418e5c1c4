"""Telling whether two outputs are the same, and if not, where they first differ."""

import contextlib
import itertools
import os
import stat
import time
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from dpspec._values.names import SUMMARIES
from dpspec._values.outputs import FlatOutput, flat_of, raised

from .contents import Contents, Reader, digest

_LONGEST_VALUE, _LONGEST_NAME, _MOST_FILES = 80, 1000, 200
# Some file systems round the time of a change down to 2 s.
_LOADED_AT = time.time() - 2


@attrs.frozen
class Difference:
    """The `part` of an output, such as `output['mean']`, and what it is on either side."""

    part: str
    first: str
    second: str


@attrs.frozen(eq=False)
class Output:
    """The values that an output `shows`, and all else that its receiver can find in it."""

    shows: FlatOutput
    holds: Contents
    reader: Reader

    @classmethod
    def returned(cls, output: Any) -> "Output":
        return cls._of(flat_of(output), output, "output")

    @classmethod
    def raised(cls, error: BaseException) -> "Output":
        return cls._of(raised(error), error, "the exception")

    @classmethod
    def _of(cls, shows: FlatOutput, output: Any, name: str) -> "Output":
        reader = Reader(shown=shows.visited)
        return cls(shows, reader.read(output, name) | files_named(reader), reader)

    def texts(self) -> list[str]:
        """Return the texts and the integers in it, as text."""
        labels = (each for each in self.shows.parts.values() if isinstance(each, str))
        held = [*labels, *self.reader.texts]
        whole = (hex(each) for each in held if isinstance(each, int | np.integer))
        binary = (each.hex() for each in held if isinstance(each, bytes))
        return [*(each for each in held if isinstance(each, str)), *whole, *binary]

    def difference(self, other: "Output") -> Difference | None:
        return _difference(self.shows, other.shows) or first_difference(self.holds, other.holds)


def files_named(reader: Reader) -> Contents:
    """Return a hash of each file that a value names, since its receiver can read those too."""
    names = {os.fspath(each) for each in reader.texts if isinstance(each, str | os.PathLike)}
    files = (file for name in names if 0 < len(name) < _LONGEST_NAME for file in _files(name))
    return {f"the file {file}": digest(file.read_bytes()) for file in sorted(files)}


def _files(name: Any) -> list[Path]:
    """Return the file of this name, or the new files in the folder."""
    with contextlib.suppress(OSError, ValueError):
        if stat.S_ISREG(mode := os.stat(name).st_mode):  # noqa: PTH116 (for speed)
            return [Path(name)]
        inside = Path(name).rglob("*") if stat.S_ISDIR(mode) else ()
        # A larger folder is the system's, which a label such as "/tmp" names by chance.
        if len(entries := sorted(itertools.islice(inside, _MOST_FILES))) < _MOST_FILES:
            return [e for e in entries if e.is_file() and e.stat().st_mtime > _LOADED_AT]
    return []


def first_difference(first: Contents, second: Contents) -> Difference | None:
    for part in () if first == second else first | second:
        if (one := first.get(part, "absent")) != (other := second.get(part, "absent")):
            return Difference(part, one, other)
    return None


def _difference(first: FlatOutput, second: FlatOutput) -> Difference | None:
    """Return the first part that is not exactly the same. After equal steps, nothing may differ."""
    for name in {**first.parts, **second.parts}:
        one, other = first.parts.get(name, "absent"), second.parts.get(name, "absent")
        if one != other and name not in SUMMARIES:
            return Difference(name.strip("<>"), _as_text(one), _as_text(other))
    if first.places != second.places:
        place = next(iter(set(first.places) ^ set(second.places)), first.places[0])
        return Difference(place.path, "of one shape", "of another")
    for place, ones, others in zip(first.places, first.arrays, second.arrays, strict=True):
        if not np.array_equal(ones, others, equal_nan=True):
            at = int(np.argmax((ones != others) & ~(np.isnan(ones) & np.isnan(others))))
            index = [place.keys[at]] if place.keys else map(int, np.unravel_index(at, place.shape))
            part = place.path + "".join(f"[{each!r}]" for each in index)
            return Difference(part, _as_text(float(ones[at])), _as_text(float(others[at])))
    return None


def _as_text(value: float | str) -> str:
    return value[:_LONGEST_VALUE] if isinstance(value, str) else repr(value).removesuffix(".0")
