"""A sample table in a CSV file, with the types that its cells show."""

import datetime
import math
import re
from collections.abc import Callable
from typing import Any

from dpspec._files import Row, StrPath, TableFile, is_number_like, number_readings, open_table
from dpspec.definitions import InputError
from dpspec.definitions._internal import brief

MAX_SAMPLE_CELLS = 1_000_000
# As pandas and spreadsheets write a gap.
_MISSING = {"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "NULL", "null", "None"}
_BOOLEANS = {"true": True, "false": False}
_INFINITIES = {"inf": math.inf, "+inf": math.inf, "-inf": -math.inf}
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
# Such as a postcode, whose zero a number would lose.
_PADDED = re.compile(r"0\d+")
_ROWS_FOR_WIDTH = 200


def read_sample(path: StrPath) -> dict[str, list[Any]]:
    """Return the cells of each column."""
    table = open_table(path)
    header, *rows = _from_the_header(table)
    width = max(_filled(row) for row in (header, *rows))
    names = header.cells[:width]
    for row in rows:
        if _filled(row) > _filled(header) or len(row.cells) < _filled(header):
            raise table.error(
                row.line,
                f"it has {len(row.cells)} cells, and the header {_filled(header)}. "
                "Check its separators and quotes.",
            )
    # pandas saves its index as a first column with no name.
    places = range(0 if names[0] else 1, width)
    for place in places:
        if not names[place] or names.count(names[place]) > 1 or is_number_like(names[place]):
            raise table.error(
                header.line,
                f"column {place + 1} is called {brief(names[place])}. Start the file with a "
                "header that gives each column a name of its own.",
            )
    return {names[place]: _typed(table, rows, place) for place in places}


def _filled(row: Row) -> int:
    return max(place for place, cell in enumerate(row.cells, start=1) if cell)


def _from_the_header(table: TableFile) -> list[Row]:
    """Return the rows without a title above them, which fills one cell of several."""
    rows, cells = [], 0
    for row in table.rows():
        rows.append(row)
        if (cells := cells + len(row.cells)) > MAX_SAMPLE_CELLS:
            raise InputError(
                f"{table.path} has over {MAX_SAMPLE_CELLS:,} cells. A sample needs only the rows "
                "that show each column's range and categories."
            )
    widths = [_filled(row) for row in rows[:_ROWS_FOR_WIDTH]]
    if 2 * sum(width > 1 for width in widths) >= len(widths) > 0:
        rows = rows[next(place for place, width in enumerate(widths) if width > 1) :]
    if len(rows) < 2:
        raise InputError(f"{table.path} has no rows below a header. Give it both.")
    return rows


def _typed(table: TableFile, rows: list[Row], place: int) -> list[Any]:
    lines = {row.cells[place]: row.line for row in rows if row.cells[place] not in _MISSING}
    values: dict[str, Any] = {cell: cell for cell in lines}
    finite = [cell for cell in lines if cell.lower() not in _INFINITIES]
    words = [cell for cell in finite if not is_number_like(cell)]
    if all(cell.lower() in _BOOLEANS for cell in lines):
        values = {cell: _BOOLEANS[cell.lower()] for cell in lines}
    elif all(is_number_like(cell) and not _is_code(cell) for cell in finite):
        values = {cell: _INFINITIES.get(cell.lower()) for cell in lines}
        values |= _numbers(table, {cell: lines[cell] for cell in finite})
    elif 0 < len(words) < len(finite) / 2:
        raise table.error(
            lines[words[0]],
            f"{brief(words[0])} is no number, unlike most of its column. Mend or empty the cell, "
            "or pass the sample as a DataFrame to have the column tried as text.",
        )
    elif all(map(_DATE.fullmatch, lines)):
        values = _parsed(datetime.date.fromisoformat, values)
    elif all(map(_DATE.match, lines)):
        values = _parsed(datetime.datetime.fromisoformat, values)
    return [values.get(row.cells[place]) for row in rows]


def _is_code(cell: str) -> bool:
    return bool(_PADDED.fullmatch(cell)) or "/" in cell


def _numbers(table: TableFile, lines: dict[str, int]) -> dict[str, Any]:
    """Return ints if every cell is written as one, and otherwise floats."""
    exact = {cell: table.number(cell, line) for cell, line in lines.items()}
    if all(
        any(text.lstrip("+-−") == str(abs(number)) for text in number_readings(cell).values())
        for cell, number in exact.items()
    ):
        return {cell: int(number) for cell, number in exact.items()}
    try:
        return {cell: float(number) for cell, number in exact.items()}
    except OverflowError:
        cell = max(exact, key=lambda cell: abs(exact[cell]))
        raise table.error(lines[cell], f"{brief(cell)} is too large. Write inf.") from None


def _parsed(parse: Callable[[str], Any], texts: dict[str, Any]) -> dict[str, Any]:
    try:
        return {text: parse(text) for text in texts}
    except ValueError:
        return texts
