"""Telling a class table's title, header and name column from its values."""

import itertools
import re
from collections import Counter

import attrs

from dpspec._files._numbers import is_number_like
from dpspec._files._table import Row, TableFile
from dpspec.definitions._errors import InputError, brief

from . import doubts
from .cells import (
    HEADS_AN_INDEX_IN_R,
    HEADS_NAMES,
    counts_up,
    holds_labels,
    is_price,
    is_text,
    is_value,
)

_SAMPLED_ROWS = 100
_POINTS_AFTER_X = ("Y", "Z", "X2")
_MAY_NAME_THE_POINTS = re.compile(r"x|points?", re.IGNORECASE)


@attrs.frozen
class Layout:
    """Where the hypotheses start, and which columns hold what."""

    first_line: int
    used_columns: range
    value_columns: range
    name_column: int | None
    point_names: tuple[str, ...] | None
    heading_of_names: str | None

    @property
    def points(self) -> int:
        """The number of columns of values."""
        return len(self.value_columns)

    @property
    def has_index(self) -> bool:
        """Whether some column holds neither the values nor the names."""
        return len(self.used_columns) - self.points > 1


def find_layout(table: TableFile, header: bool | None, names: bool | None) -> Layout:
    """Return the layout that the first rows show. `header` and `names` overrule them."""
    sample = _sample(table)
    used = _used_columns(sample)
    rows = [Row(line, _fitted(cells, used)) for line, cells in sample]
    start = _title_rows(rows, sample, table)
    titles, rows = rows[:start], rows[start:]
    has_header = _is_header(rows, table, names) if header is None else header
    head, body = (rows[0], rows[1:]) if has_header else (None, rows)
    if not body:
        raise InputError(f"{table.path} has no row of numbers. Give one hypothesis per row.")
    lacks_a_corner = head and len(used) > 1 and head.cells[0] and not head.cells[-1]
    if head and lacks_a_corner and (is_text(body, 0) or is_text(body, 1)):
        head = Row(head.line, ["", *head.cells[:-1]])  # R leaves out the corner cell.
    values, column = _columns(head, body, names)
    if not used[values]:
        raise InputError(f"{table.path} has names but no values. Give a column for each point.")
    refuse_joined_rows(sample, len(used[values]), table)
    point_names = _point_names(head, values, table)
    found = [*doubts.summing_column(point_names or ())]
    if column is not None and used[column] == 0:
        found += doubts.skipped_comments(len(used[values]), table)
    if titles and head is None:
        found += doubts.skipped_title(titles[-1])
    if header is None:
        found += doubts.doubtful_first_row(head, body, values)
    if names is None:
        found += doubts.doubtful_first_column(head, body, values)
    if names is None and column is not None:
        found += doubts.doubtful_names(head, body, column)
    doubts.refuse_any(found, table)
    # A second header could pass for a hypothesis only if the points are named by numbers.
    is_numeric = all(map(is_value, point_names or ()))
    heading = head.cells[column] if head and column is not None and is_numeric else None
    return Layout(
        first_line=body[0].line,
        used_columns=used,
        value_columns=used[values],
        name_column=None if column is None else used[column],
        point_names=point_names,
        heading_of_names=None if heading and is_value(heading) else heading,
    )


def refuse_joined_rows(rows: list[Row], points: int, table: TableFile) -> None:
    """Refuse a cell that spans lines and holds a hypothesis, as two stray quotes make one."""
    for row in rows:
        if "\n" not in "".join(row.cells):
            continue
        for line in (line for cell in row.cells if "\n" in cell for line in cell.split("\n")):
            pieces = [piece.strip() for piece in line.split(table.separator)]
            if len(pieces) > 1 and sum(map(is_value, pieces)) >= points:
                raise table.error(
                    row.line,
                    "a quote opens here and closes on a later line, which joins the rows between. "
                    "Delete the stray quotes.",
                )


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

    numeric = [row for row in sample if any(map(is_value, row.cells))] or sample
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
        words = not any(map(is_value, filled))
        if width == 1:
            name = below.cells[0]
            is_title = words and not is_value(name) and not re.search(r"\b\d", name)
        else:
            lacks_a_corner = len(filled) == width - 1 and (
                not row.cells[0] or (words and width > 2)
            )
            is_title = len(filled) < width and not lacks_a_corner and not is_value(filled[0])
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
    if not any(map(is_value, rows[0].cells)) or _are_points_priced(rows):
        return True
    if not others or not all(others) or names is False:
        return False
    if not corner:
        # pandas writes ",0,1,2". Any other row of numbers with no corner may just lack a value.
        is_labelled = is_text(rows[1:], 0) or HEADS_NAMES.fullmatch(others[0])
        if counts_up(others) or is_labelled:
            return True
        raise _in_doubt(rows[0], table)
    if HEADS_NAMES.fullmatch(corner):
        return True
    numbered = len(rows) > 1 and re.fullmatch(rf"{re.escape(corner)}_?\d+", rows[1].cells[0])
    if not is_value(corner) and (numbered or _MAY_NAME_THE_POINTS.fullmatch(corner)):
        raise _in_doubt(rows[0], table)
    return False


def _are_points_priced(rows: list[Row]) -> bool:
    """Return whether the first row's numbers are all prices, and no other row has one."""
    first, *others = rows
    if not others or not all(is_price(cell) for cell in first.cells if is_value(cell)):
        return False
    return not any(is_price(cell) for row in others for cell in row.cells)


def _in_doubt(row: Row, table: TableFile) -> InputError:
    return table.error(
        row.line,
        f"the row {brief(table.separator.join(row.cells))} could be a header or a hypothesis. "
        "Pass --header or --no-header.",
    )


def _columns(head: Row | None, body: list[Row], names: bool | None) -> tuple[slice, int | None]:
    """Return the columns of values, and that of names. An index before the names is neither."""
    width = len(body[0].cells)
    column = _name_column(head, body) if names is None else 0 if names else None
    if column != 0:
        return slice(0, column), column
    if head is None:
        return slice(1, None), 0

    while column + 1 < width and not is_text(body, column) and holds_labels(head, body, column + 1):
        column += 1
    if column + 1 < width and not is_text(body, column) and is_text(body, -1):
        return slice(column + 1, -1), -1
    return slice(column + 1, None), column


def _name_column(head: Row | None, body: list[Row]) -> int | None:
    if head and len(head.cells) > 1:
        corner = head.cells[0]
        counts = len(body) > 1 and counts_up([row.cells[0] for row in body])
        in_r = HEADS_AN_INDEX_IN_R.fullmatch(corner) and head.cells[1] not in _POINTS_AFTER_X
        if not corner or (counts and in_r):
            return 0
    for column in (0, -1):
        if head and HEADS_NAMES.fullmatch(head.cells[column]):
            return column
    return next((column for column in (0, -1) if is_text(body, column)), None)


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
