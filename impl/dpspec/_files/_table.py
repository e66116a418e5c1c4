"""Tables as people and spreadsheets save them."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple, TypeVar

from dpspec.definitions import InputError

from ._numbers import Numbers
from ._text import MEGABYTE, StrPath, line_error, read_bytes, text_of

T = TypeVar("T")

MAX_TABLE_BYTES = 1024 * MEGABYTE

# A comma may be a decimal mark, so it comes last, and loses a tie.
SEPARATORS = "\t;|,"
# How a spreadsheet labels a row that sums up the others.
SUMMARY_LABEL = re.compile(
    r"\W*+(?:(?P<total>(?:\w++ )*?(?:sub-?)?totals?)|sum|average|avg|mean|median)\b:?",
    re.IGNORECASE,
)
_SAMPLED_LINES = 200
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)


class Row(NamedTuple):
    """The cells of one row, stripped of spaces, and the line on which it starts."""

    line: int
    cells: list[str]


def open_table(path: StrPath) -> "TableFile":
    """Return the table in a CSV-like file, whatever its encoding, separator and decimal mark."""
    return TableFile(path, read_bytes(path, MAX_TABLE_BYTES))


class TableFile:
    """A table whose rows can be read again and again, in constant memory beyond the file's bytes.

    Blank rows and `#` comment lines are skipped. A title above the header is left among the rows:
    only the caller knows what a header looks like.
    """

    def __init__(self, path: StrPath, content: bytes) -> None:
        self.path = path
        self._content = text_of(content, path).encode()
        self.separator = self._find_separator()

    @cached_property
    def numbers(self) -> Numbers:
        """The reader of this table's numbers."""
        return Numbers(self.path, self.separator, lambda: (row.cells for row in self.rows()))

    def lines(self) -> Iterator[str]:
        """Yield every line of the file, decoded."""
        return io.TextIOWrapper(io.BytesIO(self._content), "utf-8", newline=None)

    def _find_separator(self) -> str:
        sample = list(itertools.islice(filter(str.strip, self.lines()), _SAMPLED_LINES))
        if sample and (declared := _SEPARATOR_LINE.fullmatch(sample[0])):
            return declared[1]
        sample = [line for line in sample if not is_comment(line)]
        return likeliest_separator(
            (separator, width) for separator in SEPARATORS for width in _widths(sample, separator)
        )

    def rows(self) -> Iterator[Row]:
        """Yield the rows that hold something. Empty cells at the end of a row are kept."""
        line = 1
        # Inside quotes, a line that looks like a comment is part of a cell.
        numbered = enumerate(self.lines(), start=1)
        lines = ("\n" if at == line and is_comment(text) else text for at, text in numbered)
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True)
        try:
            for raw in reader:
                if reader.line_num > line and self._has_a_lone_quote:
                    raise csv.Error("a quote is opened and never closed")
                cells = [cell.strip() for cell in raw]
                if any(cells):
                    yield Row(line, cells)
                line = reader.line_num + 1
        except csv.Error as error:
            raise self.error(line, f"{error}. Check the quotes and separators.") from None

    def comments(self) -> Iterator[Row]:
        """Yield the comments, parted as if they were rows."""
        if b"# " in self._content:
            quoted = {
                row.line + 1 + more
                for row in (self.rows() if b'"' in self._content else ())
                for more in range("".join(row.cells).count("\n"))
            }
            for line, text in enumerate(self.lines(), start=1):
                if is_comment(text) and line not in quoted:
                    yield Row(line, [cell.strip() for cell in text.split(self.separator)])

    @cached_property
    def _has_a_lone_quote(self) -> bool:
        return sum(line.count('"') for line in self.lines()) % 2 == 1

    def error(self, line: int, message: str) -> InputError:
        """Return the error for something wrong on `line`."""
        return line_error(self.path, line, message)


def in_batches(rows: Iterator[T], size: int = 20_000) -> Iterator[list[T]]:
    """Yield the rows, `size` at a time."""
    while batch := list(itertools.islice(rows, size)):
        yield batch


def is_comment(line: str) -> bool:
    """Return whether `line` is a remark, or a spreadsheet's declaration of the separator."""
    # "#N/A" and a column called "#" are cells, so a comment's hash is followed by a space.
    return line.startswith(("# ", "#\n", "## ")) or bool(_SEPARATOR_LINE.fullmatch(line))


def likeliest_separator(splits: Iterable[tuple[str, int]]) -> str:
    """Return the separator that splits the most rows into one same number of cells, above 1.

    Each of `splits` is a separator, and the number of cells into which it splits one row.
    """
    rows = Counter(split for split in splits if split[1] > 1)
    ranked = sorted(rows, key=lambda split: (-rows[split], SEPARATORS.index(split[0])))
    return ranked[0][0] if ranked else ","


def _widths(lines: list[str], separator: str) -> list[int]:
    try:
        return list(map(len, csv.reader(lines, delimiter=separator, skipinitialspace=True)))
    except csv.Error:
        return []
