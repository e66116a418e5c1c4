"""Reading a class from a table: one hypothesis per row, one point per column."""

import itertools
import math
import re
import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import attrs
import numpy as np

from dpspec._files._numbers import without_currency
from dpspec._files._table import SUMMARY_LABEL, Row, TableFile, in_batches, open_table
from dpspec._files._text import StrPath
from dpspec.definitions import InputError, rational
from dpspec.definitions._numbers import Exact, exact

from .._matrix import MACHINE_LIMIT, Array, Matrix
from .doubts import doubtful_rows, refuse_any
from .layout import Layout, find_layout, refuse_joined_rows

_BATCHES_ALWAYS_READ = 2
_CELLS_PER_BATCH = 50_000
_MAYBE_THOUSANDS = re.compile(r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$", re.MULTILINE)

# `plain_numbers` reads decimals such as -0.25 and 2.5e-01 exactly, at millions a second.
_DIGIT, _END, _SIGN, _DOT, _E, _EXPONENT_SIGN, _OTHER = range(7)
_KINDS = np.full(256, _OTHER, np.uint8)
for _letters, _kind in (
    (b"0123456789", _DIGIT),
    (b"\n", _END),
    (b"+-", _SIGN),
    (b".", _DOT),
    (b"eE", _E),
):
    _KINDS[list(_letters)] = _kind

_MOST_DIGITS, _MACHINE_DIGITS = 40, 18
# _LONGEST[a, b] is how many digits may stand between marks a and b: none if 0, else at least one.
_LONGEST = np.full((7, 7), -1)
_LONGEST[_END, _SIGN] = _LONGEST[_E, _EXPONENT_SIGN] = 0
_LONGEST[_END, [_DOT, _E, _END]] = _LONGEST[_SIGN, [_DOT, _E, _END]] = _MOST_DIGITS
_LONGEST[_DOT, [_E, _END]] = _MOST_DIGITS
_LONGEST[[_E, _EXPONENT_SIGN], _END] = 2


@attrs.frozen
class ClassTable:
    """The rows of a class table in the file's order, and the names that the file gives.

    `unread` counts the lines that there was no time to read.
    """

    matrix: Matrix
    point_names: tuple[str, ...] | None
    row_names: tuple[str, ...] | None
    unread: int = 0

    def describe(self) -> str:
        """Return the size of the table and what was taken for names, in words."""
        rows, points = len(self.matrix), self.matrix.points
        hypotheses = "1 hypothesis" if rows == 1 else f"{rows:,} hypotheses"
        size = f"{hypotheses} on 1 point" if points == 1 else f"{hypotheses} on {points:,} points"
        extras = []
        if self.point_names:
            extras.append("a header")
        if self.row_names:
            extras.append("a name column")
        return f"{size}, with {' and '.join(extras)}" if extras else size


def read_class_table(
    path: StrPath,
    *,
    header: bool | None = None,
    names: bool | None = None,
    max_seconds: float = math.inf,
) -> ClassTable:
    """Return the class in a CSV-like file. docs/formats/classes.md gives the rules.

    Past `max_seconds`, a large table is cut short.
    """
    deadline = time.monotonic() + max_seconds
    table = open_table(path)
    layout = find_layout(table, header, names)
    parts: list[Matrix] = []
    row_names: list[str] = []
    unread = 0
    for batch in _read_batches(table, layout):
        parts.append(batch.values)
        row_names += batch.names
        if len(parts) > _BATCHES_ALWAYS_READ and time.monotonic() > deadline:
            unread = max(0, sum(1 for _ in table.lines()) - batch.next_line + 1)
            break
    refuse_any(doubtful_rows(row_names, layout.heading_of_names), table)
    return ClassTable(Matrix.stack(parts), layout.point_names, tuple(row_names) or None, unread)


class Batch(NamedTuple):
    """Some rows, their names if they have any, and the line after them."""

    values: Matrix
    names: list[str]
    next_line: int


def _read_batches(table: TableFile, layout: Layout) -> Iterator[Batch]:
    """Yield all the rows. Plain lines are read in bulk, and from the first other one, by cell."""
    size, line = max(1, _CELLS_PER_BATCH // layout.points), layout.first_line
    for lines in in_batches(itertools.islice(table.lines(), line - 1, None), size):
        if (batch := _plain_lines(lines, line, table, layout)) is None:
            break
        yield batch
        line = batch.next_line
    else:
        return
    for rows in in_batches((row for row in table.rows() if row.line >= line), size):
        yield _any_rows(rows, table, layout)


def _plain_lines(lines: list[str], first: int, table: TableFile, layout: Layout) -> Batch | None:
    separator, names = table.separator, []
    rows = [row for line in lines if (row := line.rstrip("\n"))]
    if not rows or layout.used_columns.start or layout.name_column or layout.has_index:
        return None
    if layout.name_column == 0:
        names = [row.partition(separator)[0].strip() for row in rows]
        rows = [row.partition(separator)[2] for row in rows]
        if any('"' in name or name.startswith(("#", "sep=")) or _is_total(name) for name in names):
            return None
    if any(row.count(separator) != layout.points - 1 for row in rows):
        return None
    values = _in_bulk(separator.join(rows).replace(separator, "\n"), layout.points, table)
    return None if values is None else Batch(values, names, first + len(lines))


def _in_bulk(cells: str, points: int, table: TableFile) -> Matrix | None:
    """Read cells that stand one to a line, if all are plain and mean what they seem to."""
    column = plain_numbers((cells if "." in cells else cells.replace(",", ".")) + "\n")
    if column is None:
        return None
    may_group = "," in cells or (table.separator != "," and "." in cells)
    if may_group and (doubtful := _MAYBE_THOUSANDS.search(cells)):
        try:
            if table.numbers.read(doubtful[0], 0) != rational(doubtful[0].replace(",", ".")):
                return None
        except InputError:  # Reading by cell refuses it again, and knows the line.
            return None
    return Matrix(column.numerators.reshape(-1, points), column.denominator)


def _any_rows(rows: list[Row], table: TableFile, layout: Layout) -> Batch:
    refuse_joined_rows(rows, layout.points, table)
    column = layout.name_column
    names = [] if column is None else [_name(row, column, table) for row in rows]
    rows = [_values(row, table, layout) for row in rows]
    cells = list(itertools.chain.from_iterable(row.cells for row in rows))
    text = "\n".join(cells)
    values = _in_bulk(text, layout.points, table) if text.count("\n") < len(cells) else None
    if values is None:
        places, distinct = _distinct_numbers(rows, set(cells), table)
        found = np.fromiter(map(places.__getitem__, cells), np.intp, len(cells))
        values = Matrix(distinct.numerators[found].reshape(len(rows), -1), distinct.denominator)
    return Batch(values, names, rows[-1].line + 1)


def _distinct_numbers(
    rows: Iterable[Row], unread: set[str], table: TableFile
) -> tuple[dict[str, int], Matrix]:
    """Read each distinct cell once, by the table's own rules. Return its place in a column."""
    places: dict[str, int] = {}
    values: list[Exact] = []
    for row in itertools.takewhile(lambda _: unread, rows):
        for position, cell in enumerate(row.cells, start=1):
            if not cell:
                raise table.error(row.line, f"value {position} is missing. Fill it in.")
            if cell in unread:
                unread.remove(cell)
                places[cell] = len(values)
                values.append(exact(table.numbers.read(without_currency(cell), row.line)))
    return places, Matrix.of_values(values, 1)


def _values(row: Row, table: TableFile, layout: Layout) -> Row:
    cells, used = row.cells, layout.used_columns
    if len(cells) < layout.value_columns.stop or any(cells[: used.start] + cells[used.stop :]):
        raise table.error(
            row.line,
            f"the table has {len(used)} columns, and this row fills {sum(map(bool, cells))}. "
            "Give every row one value for each point.",
        )
    return Row(row.line, cells[layout.value_columns.start : layout.value_columns.stop])


def _name(row: Row, column: int, table: TableFile) -> str:
    name = row.cells[column] if column < len(row.cells) else ""
    if _is_total(name):
        raise table.error(
            row.line, f"the row {name!r} looks like a sum, not a hypothesis. Delete or rename it."
        )
    return name


def _is_total(name: str) -> bool:
    """A hypothesis may well be called "mean", so only a total is refused wherever it stands."""
    label = SUMMARY_LABEL.fullmatch(name)
    return bool(label and label["total"])


def plain_numbers(text: str) -> Matrix | None:
    """Return the numbers on these whole lines as a column; None if one is not a plain decimal."""
    data = text.encode()
    kinds = _KINDS.take(np.frombuffer(b"\n" + data, np.uint8))
    marks = kinds.nonzero()[0]
    kinds, digits = kinds[marks], np.diff(marks) - 1
    kinds[1:][(kinds[1:] == _SIGN) & (kinds[:-1] == _E)] = _EXPONENT_SIGN
    before, after = kinds[:-1], kinds[1:]
    longest = _LONGEST.take(before * len(_LONGEST) + after)
    if not ((digits <= longest) & ((digits > 0) | (longest == 0))).all():
        return None

    # Without its dot, each mantissa and each exponent is an integer word.
    ends = ((after == _END) | (after == _E)).nonzero()[0]
    words = _integers(data.translate(bytes.maketrans(b"eE", b"\n\n"), b"."), digits.cumsum()[ends])
    places = np.where(before[ends] == _DOT, digits[ends], 0)
    if len(exponents := (after[ends] == _E).nonzero()[0] + 1):
        places[exponents - 1] -= words[exponents].astype(np.int64)
        words, places = np.delete(words, exponents), np.delete(places, exponents)
    most = max(int(places.max()), 0)
    powers = [10**power for power in range(most - int(places.min()) + 1)]
    fits = int(np.abs(words).max(initial=1)) * powers[-1] < MACHINE_LIMIT
    kind = np.int64 if fits else object
    numerators = words.astype(kind, copy=False) * np.array(powers, kind)[most - places]
    return Matrix(numerators[:, None], 10**most)


def _integers(data: bytes, digits_so_far: Array) -> Array:
    if np.diff(digits_so_far, prepend=0).max() <= _MACHINE_DIGITS:
        return np.fromstring(data, np.int64, sep="\n")
    return Matrix.of_values(list(map(int, data.split())), 1).numerators.ravel()
