"""What the cells of a class table look like: values, words or headings of names."""

import re

from dpspec._files._numbers import is_number_like, without_currency
from dpspec._files._table import Row

# What stands where a number was meant. It is refused later, and never taken for a name.
_BROKEN_VALUE = re.compile(
    r"[\d.,/+\-−]+|[+-]?(nan|inf|infinity)|n/?a|null|true|false|yes|no|#\w.*[!?a]|\?", re.IGNORECASE
)
_SAYS_NAMES = r"((hypothesis|function|row)[ _-]?)?names?|hypothes[ie]s|functions?"
_SURELY_HEADS_NAMES = re.compile(_SAYS_NAMES, re.IGNORECASE)
# The last form is a corner such as f\x. TeX and paths have backslashes too.
HEADS_NAMES = re.compile(
    _SAYS_NAMES + r"|((hypothesis|function|row)[ _-]?)?ids?|members?|models?"
    r"|index|row|#|unnamed: 0(\.\d+)?|level_0|\.\.\.1|[^$:\\]+\\[^$]+",
    re.IGNORECASE,
)
# What R calls a column of row numbers that was saved, and read back.
HEADS_AN_INDEX_IN_R = re.compile(r"X(\.\d+)?")


def is_value(cell: str) -> bool:
    """Return whether `cell` is a number, or stands for one that is missing or mistyped."""
    return bool(_BROKEN_VALUE.fullmatch(cell)) or is_number_like(without_currency(cell))


def is_price(cell: str) -> bool:
    """Return whether `cell` is a number with the sign of a currency."""
    return is_value(cell) and without_currency(cell) != cell


def is_text(rows: list[Row], column: int) -> bool:
    """Return whether most of the column is words."""
    cells = [row.cells[column] for row in rows]
    return 2 * sum(bool(cell) and not is_value(cell) for cell in cells) > len(cells)


def counts_up(cells: list[str]) -> bool:
    """Return whether the cells run 0, 1, 2, ... or 1, 2, 3, ..."""
    return any(cells == list(map(str, range(first, first + len(cells)))) for first in (0, 1))


def holds_labels(head: Row, body: list[Row], column: int) -> bool:
    """Return whether a column is words, or whole numbers under a heading such as `index`."""
    heading = head.cells[column]
    if is_text(body, column) or _SURELY_HEADS_NAMES.fullmatch(heading):
        return True
    is_whole = all(row.cells[column].isdecimal() for row in body)
    return is_whole and bool(HEADS_NAMES.fullmatch(heading))
