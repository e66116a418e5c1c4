"""Telling a class table's title, header and name column from its values."""

import itertools
import re
from collections import Counter

import attrs

from dpspec._files import Row, TableFile, is_number_like
from dpspec.definitions import InputError
from dpspec.definitions._internal import brief

_SAMPLED_ROWS = 100
# What stands where a number was meant. It is refused later, and never taken for a name.
_BROKEN_VALUE = re.compile(
    r"[\d.,/+\-−]+|[+-]?(nan|inf|infinity)|n/?a|null|true|false|yes|no|#\w.*[!?a]|\?", re.IGNORECASE
)
_NAMES_A_NAME_COLUMN = re.compile(
    r"((hypothesis|function|row)[ _-]?)?(names?|ids?)|hypothes[ie]s|functions?|members?|models?"
    r"|index|row|#|unnamed: 0|.+\\.+",
    re.IGNORECASE,
)
_MAY_NAME_THE_POINTS = re.compile(r"x|points?", re.IGNORECASE)


@attrs.frozen
class Layout:
    """Where the hypotheses start, and which columns hold what."""

    first_line: int
    used_columns: range
    value_columns: range
    name_column: int | None
    point_names: tuple[str, ...] | None
    doubt: str

    @property
    def points(self) -> int:
        """The number of columns of values."""
        return len(self.value_columns)


def find_layout(table: TableFile, header: bool | None, names: bool | None) -> Layout:
    """Return the layout that the first rows show. `header` and `names` overrule them."""
    sample = _sample(table)
    used = _used_columns(sample)
    rows = [Row(line, _fitted(cells, used)) for line, cells in sample]
    rows = rows[_title_rows(rows, sample, table) :]
    has_header = _is_header(rows, table, names) if header is None else header
    head, body = (rows[0], rows[1:]) if has_header else (None, rows)
    if not body:
        raise InputError(f"{table.path} has no row of numbers. Give one hypothesis per row.")
    if head and len(used) > 1 and head.cells[0] and not head.cells[-1] and _is_text(body, 0):
        head = Row(head.line, ["", *head.cells[:-1]])  # R leaves out the corner cell.
    column = _name_column(head, body, table) if names is None else 0 if names else None
    values = slice(1 if column == 0 else 0, -1 if column else None)
    if not used[values]:
        raise InputError(f"{table.path} has names but no values. Give a column for each point.")
    return Layout(
        first_line=body[0].line,
        used_columns=used,
        value_columns=used[values],
        name_column=None if column is None else used[column],
        point_names=_point_names(head, values, table),
        doubt="" if head or header is not None else _doubt(body, values, table),
    )


def _is_value(cell: str) -> bool:
    return bool(_BROKEN_VALUE.fullmatch(cell)) or is_number_like(cell)


def _is_text(rows: list[Row], column: int) -> bool:
    """Return whether most of the column is words."""
    cells = [row.cells[column] for row in rows]
    return 2 * sum(bool(cell) and not _is_value(cell) for cell in cells) > len(cells)


def _sample(table: TableFile) -> list[Row]:
    sample = list(itertools.islice(table.rows(), _SAMPLED_ROWS))
    if not sample:
        raise InputError(f"{table.path} is empty. Give one hypothesis per row.")
    last = sample[-1].cells
    if len(last) == 1 and not is_number_like(last[0]):
        words = last[0].split(" ")
        if len(words) > 1 and all(is_number_like(word) for word in words[1:] if word):
            table.separator = " "
            return list(itertools.islice(table.rows(), _SAMPLED_ROWS))
    return sample


def _used_columns(sample: list[Row]) -> range:
    """Return the columns that most rows of numbers fill, or that the header does if it has more."""

    def extent(row: Row) -> tuple[int, int]:
        filled = [column for column, cell in enumerate(row.cells) if cell]
        return filled[0], filled[-1] + 1

    numeric = [row for row in sample if any(map(_is_value, row.cells))] or sample
    extents = Counter(map(extent, numeric))
    start, stop = max(extents, key=lambda found: (extents[found], found[1] - found[0]))
    return range(start, stop)


def _fitted(cells: list[str], used: range) -> list[str]:
    return [*cells, *[""] * used.stop][used.start : used.stop]


def _title_rows(rows: list[Row], sample: list[Row], table: TableFile) -> int:
    """Return how many rows stand above the header, or above the values if there is none."""
    width = len(rows[0].cells)
    count = 0
    for index, (row, below) in enumerate(itertools.pairwise(rows)):
        filled = [cell for cell in sample[index].cells if cell]
        words = not any(map(_is_value, filled))
        if width == 1:
            name = below.cells[0]
            is_title = words and not _is_value(name) and not re.search(r"\b\d", name)
        else:
            lacks_a_corner = len(filled) == width - 1 and (
                not row.cells[0] or (words and width > 2)
            )
            is_title = len(filled) < width and not lacks_a_corner and not _is_value(filled[0])
        if not is_title:
            # A short row with a number in it is a title only if a header follows.
            count = index if words else count
            break
        count = index + 1 if words else count
    _refuse_stray_cells(rows[count], sample[count], table)
    if count and table.separator == "," and width == 2:
        _refuse_decimal_commas(rows[count:], table)
    return count


def _refuse_stray_cells(row: Row, whole: Row, table: TableFile) -> None:
    if (filled := sum(map(bool, whole.cells))) > len(row.cells):
        raise table.error(
            row.line,
            f"the row fills {filled} cells, and most rows fill {len(row.cells)}. "
            "Give every row one value for each point.",
        )


def _refuse_decimal_commas(rows: list[Row], table: TableFile) -> None:
    if all(re.fullmatch(r"[+\-−]?\d+,\d*", ",".join(row.cells)) for row in rows):
        raise table.error(
            rows[0].line,
            f"{','.join(rows[0].cells)} could be two values, or one with a decimal comma. "
            "Name both columns in a header, or write a decimal point.",
        )


def _is_header(rows: list[Row], table: TableFile, names: bool | None) -> bool:
    corner, *others = rows[0].cells
    if not any(map(_is_value, rows[0].cells)):
        return True
    if not others or not all(others) or names is False:
        return False
    if not corner:
        # pandas writes ",0,1,2". Any other row of numbers with no corner may just lack a value.
        if _counts_up(others) or _is_text(rows[1:], 0):
            return True
        raise _in_doubt(rows[0], table)
    if _NAMES_A_NAME_COLUMN.fullmatch(corner):
        return True
    numbered = len(rows) > 1 and re.fullmatch(rf"{re.escape(corner)}_?\d+", rows[1].cells[0])
    if not _is_value(corner) and (numbered or _MAY_NAME_THE_POINTS.fullmatch(corner)):
        raise _in_doubt(rows[0], table)
    return False


def _in_doubt(row: Row, table: TableFile) -> InputError:
    return table.error(
        row.line,
        f"the row {brief(table.separator.join(row.cells))} could be a header or a hypothesis. "
        "Pass --header or --no-header.",
    )


def _counts_up(cells: list[str]) -> bool:
    return any(cells == list(map(str, range(first, first + len(cells)))) for first in (0, 1))


def _name_column(head: Row | None, body: list[Row], table: TableFile) -> int | None:
    for column in (0, -1):
        named = head and _NAMES_A_NAME_COLUMN.fullmatch(head.cells[column])
        if named or (head and column == 0 and not head.cells[0] and len(head.cells) > 1):
            return column
    return next((column for column in (0, -1) if _is_text(body, column)), None)


def _point_names(head: Row | None, values: slice, table: TableFile) -> tuple[str, ...] | None:
    if head is None:
        return None
    names = tuple(head.cells[values])
    if not all(names):
        raise table.error(
            head.line,
            f"the header names {sum(map(bool, names))} of the {len(names)} columns of values. "
            "Name them all; call a column of row numbers 'name'.",
        )
    return names


def _doubt(body: list[Row], values: slice, table: TableFile) -> str:
    """Warn of a first row or column that counts 0, 1, 2, ... past every other value."""
    grid = [row.cells[values] for row in body]
    for what, option, lines in (
        ("row", "header", grid),
        ("column", "names", zip(*grid, strict=True)),
    ):
        first, *others = map(list, lines)
        if (
            len(first) > 2
            and others
            and _counts_up(first)
            and all(first[-1] not in o for o in others)
        ):
            return (
                f"Warning: {table.path}: the first {what} counts {first[0]}, {first[1]}, ... "
                f"and is read as values. Pass --{option} if it holds names."
            )
    return ""
