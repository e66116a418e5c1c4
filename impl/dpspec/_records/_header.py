"""Finding the header of a table of records."""

import difflib
import itertools
from collections.abc import Iterator
from pathlib import Path

import attrs

from dpspec._files._structure import loosely
from dpspec._files._table import SEPARATORS, is_comment, likeliest_separator
from dpspec._files._text import line_error
from dpspec.definitions import InputError

from ._quoting import Quoting

_QUOTINGS = [Quoting(separator) for separator in SEPARATORS]
MOST_LINES = 200
_WORDS_OF_A_PHRASE = 3
_NEAR_MISS = 0.7


@attrs.frozen
class Header:
    """A record that may be the header. `text` has its line end, and `line` is its last line."""

    text: str
    line: int
    quoting: Quoting
    cells: list[str]

    @property
    def names(self) -> list[str]:
        """The cells, in the form in which names are compared."""
        return list(map(loosely, self.cells))

    def signs_of_a_remark(self, wanted: list[str]) -> int:
        """Count two signs that it only mentions the `wanted` names: a leading #, and prose."""
        if self.names[0] in wanted or self.text.startswith('"'):
            return 0
        if self.names[0].startswith("#_of_"):  # As in "# of visits".
            return 1
        opening = self.cells[0].lstrip("# ")
        is_list = ", " in self.text and self.quoting.separator == ","
        is_prose = ": " in opening or (is_list and len(opening.split()) >= _WORDS_OF_A_PHRASE)
        return is_comment(self.text) + is_prose


def find_header(
    lines: Iterator[str], names: list[str], path: Path, *, private: bool, multiline: bool | None
) -> Header:
    """Return the first record that holds all `names`, and leave `lines` just after it.

    If there is none, any line may be a person's. So the error is the same for all `private` tables.
    """
    wanted = list(map(loosely, names))
    nearest, most_found, remark = None, 0, None
    if private and not multiline:
        lines = _refusing_an_open_header(lines, wanted, path)
    for header in _candidates(lines):
        present = header.names
        found = sum(name in present for name in wanted)
        if found > most_found and found < len(wanted):
            nearest, most_found = header, found
        if found < len(wanted):
            continue
        if header.signs_of_a_remark(wanted) == 2:
            remark = header
            continue
        if twice := [name for name in wanted if present.count(name) > 1]:
            raise line_error(path, header.line, f"two columns are called {twice[0]!r}. Rename one.")
        return header
    if remark and not private:
        raise InputError(
            f"{path}, line {remark.line}: this holds every name, but reads as a comment. If it is "
            "the header, delete its #."
        )
    if private or nearest is None:
        hint = " --check tells what is wrong." if private else ""
        raise InputError(
            f"{path} has no header with the columns {', '.join(map(repr, names))} in its first "
            f"{MOST_LINES} lines, comments apart. Add one, mend its spelling, or save the file "
            f"as CSV if it is not.{hint}"
        )
    raise _missing_column(nearest, names, path)


def _refusing_an_open_header(lines: Iterator[str], wanted: list[str], path: Path) -> Iterator[str]:
    """Yield the lines. A record's quote could close a stray one in the header, and hide others."""
    for number, line in enumerate(lines, start=1):
        bare = line.rstrip("\r\n")
        for quoting in _QUOTINGS:
            if quoting.is_open(bare) and set(wanted) <= set(map(loosely, quoting.cells(bare))):
                raise InputError(
                    f"{path}, line {number}: a quote in the header does not close on its line. "
                    "Close it, or set `multiline = true` if the cell goes on."
                )
        yield line


def find_any_header(lines: list[str], path: Path) -> Header:
    """Return the header of a public table whose names are unknown: its first row of several cells.

    A title above it fills only one cell.
    """
    rows = [row for row in _candidates(iter(lines)) if any(row.cells) and not is_comment(row.text)]
    if not rows:
        raise InputError(f"{path} is empty. Give it a header and rows.")
    separator = likeliest_separator((row.quoting.separator, len(row.cells)) for row in rows)
    rows = [row for row in rows if row.quoting.separator == separator] or rows
    wide = [row for row in rows if any(row.cells[1:])]
    return wide[0] if 2 * len(wide) >= len(rows) else rows[0]


def _candidates(lines: Iterator[str]) -> Iterator[Header]:
    """Yield the records that end on each line in turn: the longest first, and then the widest.

    A title may hold a stray quote, so a record may start on any line. Taking them in the order of
    their ends lets no line below the header have a say.
    """
    unclosed: dict[Quoting, str] = {}
    for number, line in enumerate(itertools.islice(lines, MOST_LINES), start=1):
        bare, ending = line.rstrip("\r\n"), []
        for quoting in _QUOTINGS:
            start = unclosed.pop(quoting, "")
            if start and quoting.is_closed('"' + bare):
                ending.append((start + line, quoting))
            if start and quoting.is_open('"' + bare):
                unclosed[quoting] = start + line
            if quoting.is_open(bare):
                unclosed.setdefault(quoting, line)
            else:
                ending.append((line, quoting))
        headers = [
            Header(text, number, quoting, list(map(str.strip, quoting.cells(text.rstrip("\r\n")))))
            for text, quoting in ending
        ]
        yield from sorted(headers, key=lambda header: (-len(header.text), -len(header.cells)))


def _missing_column(nearest: Header, names: list[str], path: Path) -> InputError:
    present = nearest.names
    absent = next(name for name in names if loosely(name) not in present)
    near = difflib.get_close_matches(loosely(absent), present, n=1, cutoff=_NEAR_MISS)
    remedy = f"Is it column {present.index(near[0]) + 1}, misspelt?" if near else "Add it."
    return line_error(path, nearest.line, f"there is no column {absent!r}. {remedy}")
