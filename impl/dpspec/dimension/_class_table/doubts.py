"""Rows and columns of a class table that could be read in two ways, and how to settle each."""

import re
from collections.abc import Iterable, Iterator, Sequence

from dpspec._files._numbers import is_number_like
from dpspec._files._table import SUMMARY_LABEL, Row, TableFile
from dpspec.definitions._errors import InputError, brief

from .cells import (
    HEADS_AN_INDEX_IN_R,
    HEADS_NAMES,
    counts_up,
    holds_labels,
    is_price,
    is_text,
    is_value,
)

_LONG_COUNT = 5
_MAY_HEAD_AN_INDEX = re.compile(r"(no|nr|num|number|idx|ix|hyp|h|f)\.?", re.IGNORECASE)
_HEADS_A_SUM = re.compile(r"((grand|row) )?totals?|sum|(?-i:All)", re.IGNORECASE)
# The start of 5 mg, <0.1, USD 5 and ½; a number as Python prints it, or after "name:"; no number.
_LIKE_A_VALUE = re.compile(
    r"(?:[A-Z]{3} |[A-Z]{1,2}\$)?[^\w#]*+[\d¼-¾⅐-⅞]"
    r"|(?:np\.\w+|tensor|array|Fraction|Decimal)\("
    r"|[^:]*+:\s+[+\-−]?[\d.]++$"
    r"|(?:None|<NA>|[Mm]issing)$"
)


def refuse_any(doubts: Iterable[str], table: TableFile) -> None:
    """Refuse the table if there is a doubt, since either reading could give a wrong answer."""
    if message := "\n".join(f"{table.path}: {doubt}" for doubt in doubts):
        raise InputError(message)


def skipped_comments(points: int, table: TableFile) -> Iterator[str]:
    """Tell of a comment that could be a hypothesis whose name starts with #."""
    for line, cells in table.comments():
        if len(values := list(filter(None, cells[1:]))) == points and all(
            is_value(value.strip('"')) for value in values
        ):
            yield (
                f"line {line} starts with #, and could be a comment or a hypothesis. Delete it, or "
                "put its name in quotes."
            )
            return


def skipped_title(title: Row) -> Iterator[str]:
    """Tell of a title that could be the header of an index of several columns, as in ,,a,b."""
    unnamed = title.cells.count("")
    if 0 < unnamed < len(title.cells) and all(title.cells[unnamed:]):
        yield (
            f"line {title.line} could be a title, or a header whose first {unnamed} columns hold "
            "names. Delete it, or merge those columns into one."
        )


def doubtful_first_row(head: Row | None, body: list[Row], values: slice) -> Iterator[str]:
    """Tell of a header that could be values, and of values that could be a header."""
    first, *others = (row.cells[values] for row in body)
    if head is None and _is_like_an_index(first, others):
        yield (
            f"the first row counts {first[0]}, {first[1]}, ..., and could be a header or a "
            "hypothesis. Pass --header or --no-header, or start the table with a header of words."
        )
    if head and all(map(is_price, head.cells[values])) and not HEADS_NAMES.fullmatch(head.cells[0]):
        yield (
            f"only line {head.line} holds prices, and it could be a header or a hypothesis. Pass "
            "--header or --no-header, or start the table with a header of words."
        )


def _is_like_an_index(first: list[str], others: list[list[str]]) -> bool:
    """Return whether `first` counts up for long, or to a number that stands out from the others."""
    if not (others and len(first) > 2 and counts_up(first)):
        return False
    if len(first) >= _LONG_COUNT and first not in others:
        return True
    cells = {cell for other in others for cell in other}
    if first[0] == "0":  # As pandas numbers rows and columns.
        return first[-1] not in cells
    return cells <= set(first[:-1]) | {"0", "-1"} or any(
        is_number_like(c) and "." in c for c in cells
    )


def doubtful_first_column(head: Row | None, body: list[Row], values: slice) -> Iterator[str]:
    """Tell of an index that is read as values, and of values that are read as R's index."""
    first, *others = map(list, zip(*(row.cells for row in body), strict=True))
    heading = head.cells[0] if head else ""
    in_r = bool(HEADS_AN_INDEX_IN_R.fullmatch(heading))
    if values.start == 0 and others and len(first) > 1:
        is_called_so = _MAY_HEAD_AN_INDEX.fullmatch(heading) and counts_up(first)
        is_key = in_r and 2 < len(set(first)) == len(first) and "".join(first).isdecimal()
        if is_called_so or is_key or _is_like_an_index(first, others):
            yield (
                f"the first column runs {first[0]}, {first[1]}, ... like an index, and could hold "
                "names or values. Pass --names or --no-names, or give it the header 'name' or add "
                "such a column."
            )
    elif values.start and in_r and counts_up(first):
        yield (
            "the first column could hold R's row numbers or values. Pass --names or --no-names, or "
            "rename it."
        )


def doubtful_names(head: Row | None, body: list[Row], column: int) -> Iterator[str]:
    """Tell of values that are read as names, for their heading or for their spelling."""
    cells = [row.cells[column] for row in body]
    if head and HEADS_NAMES.fullmatch(heading := head.cells[column]):
        if not holds_labels(head, body, column):
            yield (
                f"the column {brief(heading)} could hold names or values. If values, rename it; if "
                "names, call it 'name'."
            )
    elif is_text(body, column) and not (head and not head.cells[column]):
        is_like_values = 2 * sum(bool(_LIKE_A_VALUE.match(cell)) for cell in cells) > len(cells)
        if is_like_values or any(map(is_number_like, cells)):
            yield (
                f"the column that starts with {brief(cells[0])} could hold names or values. If "
                "values, write them as bare numbers, with no unit; if names, call it 'name'."
            )


def summing_column(point_names: Sequence[str]) -> Iterator[str]:
    """Tell of a last column that could sum up the others."""
    if len(point_names) > 2 and _HEADS_A_SUM.fullmatch(point_names[-1]):
        yield (
            f"the column {point_names[-1]!r} could sum up the others. If so, delete it; if it is a "
            "point, rename it."
        )


def doubtful_rows(names: Sequence[str], heading: str | None) -> Iterator[str]:
    """Tell of a row whose name is that of a second header, or of a row of sums."""
    odd = [names.index(name) for name in {"", heading or ""} if name in names and any(names)]
    if len(names) > 2 and SUMMARY_LABEL.fullmatch(names[-1]):
        odd.append(len(names) - 1)
    if odd:
        name = names[at := min(odd)]
        yield (
            f"hypothesis {at + 1} {f'is called {brief(name)}' if name else 'has no name'}. If it "
            "is a second header or a row of sums, delete it; if not, name it anew."
        )
