"""The values of a class table, batch by batch, as exact numbers."""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from dpspec._files import SUMMARY_LABEL, Row, TableFile, without_currency
from dpspec.definitions import InputError, rational
from dpspec.definitions._numbers import Exact, exact

from .._matrix import Matrix
from .layout import Layout, refuse_joined_rows
from .plain_numbers import plain_numbers

T = TypeVar("T")

_CELLS_PER_BATCH = 50_000
_MAYBE_THOUSANDS = re.compile(r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$", re.MULTILINE)


class Batch(NamedTuple):
    """Some rows, their names if they have any, and the line after them."""

    values: Matrix
    names: list[str]
    next_line: int


def read_batches(table: TableFile, layout: Layout) -> Iterator[Batch]:
    """Yield all the rows. Plain lines are read in bulk, and from the first other one, by cell."""
    size, line = max(1, _CELLS_PER_BATCH // layout.points), layout.first_line
    for lines in _in_batches(itertools.islice(table.lines(), line - 1, None), size):
        if (batch := _plain_lines(lines, line, table, layout)) is None:
            break
        yield batch
        line = batch.next_line
    else:
        return
    for rows in _in_batches((row for row in table.rows() if row.line >= line), size):
        yield _any_rows(rows, table, layout)


def lines_from(line: int, table: TableFile) -> int:
    """Return how many lines the table has from this one on."""
    return max(0, sum(1 for _ in table.lines()) - line + 1)


def _in_batches(items: Iterator[T], size: int) -> Iterator[list[T]]:
    while batch := list(itertools.islice(items, size)):
        yield batch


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
