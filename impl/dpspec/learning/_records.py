"""Reading a CSV of private records.

`open_table` settles the encoding, separator and decimal mark from all rows, and refuses a bad one.
With private rows either would leak. So here they follow from the header alone, each record is read
on its own, and nothing below the header can cause an error.
"""

import csv
import difflib
import io
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

from dpspec._files import MAX_TABLE_BYTES, is_comment, loosely, marked_encoding, read_bytes
from dpspec.definitions import InputError

from ._columns import Column, Numeric
from ._values import Notation

_SEPARATORS = "\t;|,"
_USUAL_MARKS = {",": ".", ";": ","}
_MOST_TITLE_LINES = 200
_BATCH = 20_000


class Records:
    """The records below the first line that holds all of `names`. They can be read once."""

    def __init__(self, path: Path, names: list[str], decimal_mark: str | None) -> None:
        self._lines = _decoded_lines(path)
        self._returned: list[str] = []
        self.separator, self.header = self._find_header(path, names)
        self._positions = [list(map(loosely, self.header)).index(loosely(name)) for name in names]
        mark = decimal_mark or _USUAL_MARKS.get(self.separator)
        self.notation = Notation(mark and ".,".strip(mark), declared=decimal_mark is not None)

    def doubt(self, columns: Iterable[Column], remedy: str) -> str:
        """Return a warning if a decimal mark may be misread, judging by the header and bounds."""
        bounds = [bound for c in columns if isinstance(c, Numeric) for bound in (c.min, c.max)]
        small = all(abs(bound) < 1000 for bound in bounds)
        if self.notation.declared or self.separator == "," or small:
            return ""
        point, comma = map(self.notation.number, ("1.234", "1,234"))
        return f"Note: 1.234 would be read as {point:g}, and 1,234 as {comma:g}. {remedy}"

    def _find_header(self, path: Path, names: list[str]) -> tuple[str, list[str]]:
        wanted = list(map(loosely, names))
        nearest: list[str] = []
        most_found = -1
        for number, line in enumerate(itertools.islice(self._lines, _MOST_TITLE_LINES), start=1):
            splits = [(separator, _loose_cells(line, separator)) for separator in _SEPARATORS]
            for separator, cells in sorted(splits, key=lambda split: -len(split[1])):
                header = list(map(loosely, cells))
                found = sum(name in header for name in wanted)
                if found < len(wanted):
                    if found > most_found:
                        most_found, nearest = found, cells
                elif twice := [name for name in wanted if header.count(name) > 1]:
                    raise InputError(
                        f"{path}, line {number}: two columns are called {twice[0]!r}. Rename one."
                    )
                else:
                    return separator, [cell.strip() for cell in cells]
        raise _no_header(path, names, nearest)

    def __iter__(self) -> Iterator[list[str]]:
        """Yield the cells of each record. Only an empty line is no record.

        A row of empty cells and a comment count, with no values: skipping them would let one
        record's values change the number of records.
        """
        while line := self._next_line():
            if is_comment(line):
                yield []
            elif '"' in line:
                yield self._quoted(line)
            elif self.separator in line or line.strip():
                yield line.rstrip("\n").split(self.separator)

    def _next_line(self) -> str:
        return self._returned.pop() if self._returned else next(self._lines, "")

    def _quoted(self, line: str) -> list[str]:
        """Return the record that starts on `line`. If its quotes do not close, it ends there."""
        taken: list[str] = []

        def following() -> Iterator[str]:
            yield line
            while more := self._next_line():
                taken.append(more)
                yield more

        try:
            return _first_row(following(), self.separator, strict=True)
        except csv.Error:
            self._returned += reversed(taken)
            return _loose_cells(line, self.separator)

    def columns(self, rows: list[list[str]]) -> list[list[str]]:
        """Return the named columns of these rows. A short row has empty cells."""
        return [[row[at] if at < len(row) else "" for row in rows] for at in self._positions]

    def batches(self) -> Iterator[list[list[str]]]:
        """Yield the rows, some thousands at a time."""
        rows = iter(self)
        while batch := list(itertools.islice(rows, _BATCH)):
            yield batch


def _no_header(path: Path, names: list[str], nearest: list[str]) -> InputError:
    """The `nearest` line may be a private record, so only a near miss of a name is quoted."""
    cells = {loosely(cell): cell.strip() for cell in nearest}
    absent = next(name for name in names if loosely(name) not in cells)
    near = difflib.get_close_matches(loosely(absent), cells, n=1, cutoff=0.7)
    remedy = (
        f"Did you mean {cells[near[0]]!r}?"
        if near
        else f"Give it a header with {', '.join(names)}."
    )
    return InputError(f"{path} has no column {absent!r}. {remedy}")


def _first_row(lines: Iterator[str], separator: str, *, strict: bool) -> list[str]:
    usual_limit = csv.field_size_limit(MAX_TABLE_BYTES)
    try:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
        return next(reader, [])
    finally:
        csv.field_size_limit(usual_limit)


def _loose_cells(line: str, separator: str) -> list[str]:
    return _first_row(iter([line.rstrip("\n")]), separator, strict=False)


def _decoded_lines(path: Path) -> Iterator[str]:
    """Decode by the first bytes. In an 8-bit file, a line that is not UTF-8 is Windows text."""
    content = read_bytes(path, MAX_TABLE_BYTES)
    encoding = marked_encoding(content, path) or "utf-8"
    if encoding == "utf-8" and 0 in content[:2]:
        encoding = "utf-16-be" if content[0] == 0 else "utf-16-le"
    if not encoding.startswith("utf-8"):
        return io.TextIOWrapper(io.BytesIO(content), encoding, errors="replace")
    return map(_mended, io.TextIOWrapper(io.BytesIO(content), encoding, errors="surrogateescape"))


def _mended(line: str) -> str:
    try:
        line.encode()
    except UnicodeEncodeError:
        return line.encode(errors="surrogateescape").decode("cp1252", errors="replace")
    return line
