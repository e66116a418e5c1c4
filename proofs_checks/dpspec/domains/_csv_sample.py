"""A sample table in a CSV file, with the types that its cells show."""

import contextlib
import datetime
import math
import re
from collections import Counter
from pathlib import Path
from typing import Any

from dpspec._files._numbers import Numbers, is_number_like, number_readings, without_currency
from dpspec._files._table import Row
from dpspec._files._text import StrPath, line_error
from dpspec._records._reader import NamedRow, RecordReader, is_empty, summary_label
from dpspec.definitions._errors import InputError, brief

MAX_SAMPLE_CELLS = 1_000_000
# As pandas and spreadsheets write a missing value.
_MISSING = {"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "NULL", "null", "None"}
_BOOLEANS = {"true": True, "false": False}
_INFINITIES = {"inf": math.inf, "+inf": math.inf, "-inf": -math.inf}
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_DATE_FORMS = [
    *["%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%y/%m/%d", "%d-%m-%Y", "%m-%d-%Y"],
    *["%d.%m.%Y", "%Y/%m/%d", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y"],
]
_IN_BRACKETS = re.compile(r"\((.+)\)")
# Such as a postcode, whose zero a number would lose.
_PADDED = re.compile(r"0\d+")


def read_sample(path: StrPath) -> dict[str, list[Any]]:
    """Return the cells of each column."""
    remedy = "If the quotes are right, pass the sample as a DataFrame. If not, delete them."
    reader = RecordReader(Path(path), [], multiline=None, private=False, remedy=remedy)
    # A spreadsheet pads rows with empty cells, and pandas saves its index with no name.
    width = max(place for place, name in enumerate(reader.header, start=1) if name)
    names = reader.header[:width]
    rows = _rows(reader, width, path)
    places = range(next(place for place, name in enumerate(names) if name), width)
    uses = Counter(names)
    for place in places:
        if not names[place] or uses[names[place]] > 1 or is_number_like(names[place]):
            raise line_error(
                path,
                reader.header_line,
                f"column {place + 1} is called {brief(names[place])}. Start the file with a "
                "header that gives each column a name of its own.",
            )
    numbers = Numbers(path, reader.separator, lambda: (row.cells for row in rows))
    return {names[place]: _typed(rows, place, numbers, path) for place in places}


def _rows(reader: RecordReader, width: int, path: StrPath) -> list[Row]:
    rows: list[Row] = []
    named: list[int] = []
    for line, cells in reader.rows({}):
        is_whole = len(cells) >= width and is_empty(cells[width:])
        comments = reader.oddities["comment"]
        if comments and comments[-1][1] >= line:
            if is_whole and not is_empty(cells[1:]):
                raise line_error(
                    path,
                    line,
                    "it could be a comment or a row. Delete it, or quote its first cell.",
                )
            continue
        if is_empty(cells):
            continue
        if not is_whole:
            raise _wrong_width(path, line, len(cells), width)
        named += [line] * isinstance(cells, NamedRow)
        rows.append(Row(line, [cell.strip() for cell in cells[:width]]))
        if len(rows) * width > MAX_SAMPLE_CELLS:
            raise InputError(
                f"{path} has over {MAX_SAMPLE_CELLS:,} cells. A sample needs only the rows that "
                "show each column's range and categories."
            )
    if not rows:
        raise InputError(f"{path} has no rows below a header. Give it both.")
    if 0 < len(named) < len(rows):  # R names every row or none.
        raise _wrong_width(path, named[0], width + 1, width)
    # Other summary words, such as "average", may well be categories.
    at = summary_label(last := rows[-1].cells)
    if at is not None and last[at].lower().rstrip("s:").endswith("total"):
        raise line_error(
            path, rows[-1].line, "it seems to sum up the rows above. Delete or move it."
        )
    return rows


def _wrong_width(path: StrPath, line: int, cells: int, width: int) -> InputError:
    cause = f"it has {cells} cells, and the header {width}. Check its separators and quotes."
    return line_error(path, line, cause)


def _amount(cell: str) -> str:
    """Return a cell without its currency. In accounts, (5), ($5) and $(5) are -5."""
    owed = _IN_BRACKETS.fullmatch(cell := without_currency(cell))
    return "-" + without_currency(owed[1]) if owed else cell


def _typed(rows: list[Row], place: int, numbers: Numbers, path: StrPath) -> list[Any]:
    lines = {row.cells[place]: row.line for row in rows if row.cells[place] not in _MISSING}
    values: dict[str, Any]
    finite = [cell for cell in lines if cell.lower() not in _INFINITIES]
    words = [cell for cell in finite if not is_number_like(_amount(cell))]
    if all(cell.lower() in _BOOLEANS for cell in lines):
        values = {cell: _BOOLEANS[cell.lower()] for cell in lines}
    elif not words and not any(map(_is_code, finite)):
        values = {cell: _INFINITIES.get(cell.lower()) for cell in lines}
        values |= _numbers({cell: lines[cell] for cell in finite}, numbers, path)
    elif 0 < len(words) < len(finite) / 2:
        raise line_error(
            path,
            lines[words[0]],
            f"{brief(words[0])} is no number, unlike most of its column. Fix or empty the cell, "
            "or pass the sample as a DataFrame to have the column tried as text.",
        )
    else:
        values, *others = _as_dates(list(lines)) or [{cell: cell for cell in lines}]
        if doubtful := [cell for cell in lines for other in others if other[cell] != values[cell]]:
            raise line_error(
                path,
                lines[doubtful[0]],
                f"{brief(doubtful[0])} could be read as more than one date. Write the dates as "
                "2024-12-31, or pass the sample as a DataFrame.",
            )
    return [values.get(row.cells[place]) for row in rows]


def _is_code(cell: str) -> bool:
    return bool(_PADDED.fullmatch(cell)) or "/" in cell


def _numbers(lines: dict[str, int], numbers: Numbers, path: StrPath) -> dict[str, Any]:
    """Return ints if every cell is written as one, and otherwise floats."""
    exact = {cell: numbers.read(_amount(cell), line) for cell, line in lines.items()}
    if all(
        any(
            text.lstrip("+-−") == str(abs(number))
            for text in number_readings(_amount(cell)).values()
        )
        for cell, number in exact.items()
    ):
        return {cell: int(number) for cell, number in exact.items()}
    try:
        return {cell: float(number) for cell, number in exact.items()}
    except OverflowError:
        cell = max(exact, key=lambda cell: abs(exact[cell]))
        raise line_error(path, lines[cell], f"{brief(cell)} is too large. Write inf.") from None


def _as_dates(cells: list[str]) -> list[dict[str, Any]]:
    """Return the cells as dates or times, in each form that fits them all."""
    readings = []
    for form in ["ISO"] if all(map(_ISO_DATE.match, cells)) else _DATE_FORMS:
        with contextlib.suppress(ValueError):
            readings.append({cell: _date_in(form, cell) for cell in cells})
    if not any(":" in cell or _ISO_DATE.match(cell[:-1]) for cell in cells):
        return [{cell: time.date() for cell, time in reading.items()} for reading in readings]
    return readings


def _date_in(form: str, cell: str) -> datetime.datetime:
    if form == "ISO":
        return datetime.datetime.fromisoformat(cell)
    clock = ("", " %H:%M", " %H:%M:%S")[min(cell.count(":"), 2)]
    return datetime.datetime.strptime(cell, form + clock)
