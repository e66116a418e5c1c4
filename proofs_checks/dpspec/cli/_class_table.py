"""Reading a class from a table: one hypothesis per row, one point per column."""

import itertools
from collections.abc import Iterator

import attrs

from dpspec._files import Row, StrPath, Table, loosely, open_table
from dpspec.dimension._matrix import Matrix

from ._class_layout import Layout, find_layout
from ._class_numbers import read_numbers

_CELLS_PER_BATCH = 200_000
_TOTALS = {loosely(word) for word in ("total", "totals", "grand total")}


@attrs.frozen
class ClassTable:
    """The rows of a class table in the file's order, and the names that the file gives.

    `doubt` is a warning about how the file was read, or empty.
    """

    matrix: Matrix
    point_names: tuple[str, ...] | None
    row_names: tuple[str, ...] | None
    doubt: str = ""

    def describe(self) -> str:
        """Return the size of the table and what was taken for names, in words."""
        rows, points = len(self.matrix), self.matrix.points
        hypotheses = "1 hypothesis" if rows == 1 else f"{rows:,} hypotheses"
        size = f"{hypotheses} on {points:,} point{'s' * (points != 1)}"
        extras = ["a header"] * bool(self.point_names) + ["a name column"] * bool(self.row_names)
        return f"{size}, with {' and '.join(extras)}" if extras else size


def read_class_table(
    path: StrPath, *, header: bool | None = None, names: bool | None = None
) -> ClassTable:
    """Return the class in a CSV-like file. docs/formats/classes.md gives the rules."""
    table = open_table(path)
    layout = find_layout(table, header, names)
    rows = (row for row in table.rows() if row.line >= layout.first_line)
    parts: list[Matrix] = []
    row_names: list[str] = []
    for batch in _batches(rows, max(1, _CELLS_PER_BATCH // layout.points)):
        values = [_values(row, layout, table) for row in batch]
        parts.append(read_numbers(values, table))
        if layout.name_column is not None:
            row_names += [_name(row, layout.name_column, table) for row in batch]
    return ClassTable(
        Matrix.stack(parts), layout.point_names, tuple(row_names) or None, layout.doubt
    )


def _batches(rows: Iterator[Row], size: int) -> Iterator[list[Row]]:
    while batch := list(itertools.islice(rows, size)):
        yield batch


def _values(row: Row, layout: Layout, table: Table) -> Row:
    cells, used = row.cells, layout.used_columns
    if len(cells) < layout.value_columns.stop or any(cells[: used.start] + cells[used.stop :]):
        raise table.error(
            row.line,
            f"the row fills {sum(map(bool, cells))} cells, and the table has {len(used)} columns. "
            "Give every row one value for each point.",
        )
    return Row(row.line, cells[layout.value_columns.start : layout.value_columns.stop])


def _name(row: Row, column: int, table: Table) -> str:
    name = row.cells[column] if column < len(row.cells) else ""
    if name[:1] in "TtGg" and loosely(name.rstrip(":")) in _TOTALS:
        raise table.error(
            row.line, f"the row {name!r} looks like a sum, not a hypothesis. Delete or rename it."
        )
    return name
