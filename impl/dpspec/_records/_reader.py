"""Reading a CSV of records, by the rules of docs/formats/records.md.

`open_table` settles the encoding and separator from all rows, and refuses a bad one. With private
rows either would leak. So here they follow from the header, and each record is read on its own.
"""

import codecs
import io
import itertools
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TypeAlias

from dpspec._files._numbers import is_number_like, without_currency
from dpspec._files._structure import loosely
from dpspec._files._table import MAX_TABLE_BYTES, SUMMARY_LABEL, is_comment
from dpspec._files._text import decode, read_bytes, refuse_binary, text_of
from dpspec.definitions import InputError

from ._header import MOST_LINES, Header, find_any_header, find_header

# What a table's owner may want to know of a record. Telling it is NOT private.
_ODDITIES = {
    "spans_lines": "one record runs over several lines",
    "stray_quote": "a quote is out of place, so the cells may be wrongly parted",
    "bare_line_end": "a line end unlike the header's is read as part of a cell",
    "row_name": "there is one cell more than in the header, so the first is taken for a row name",
    "long": "there are more cells than in the header, so the columns may be shifted",
    "short": "there are fewer cells than in the header, and the rest count as blank",
    "empty": "the row holds nothing",
    "empty_line": 'an empty line is no record. If it stands for a blank value, write ""',
    "comment": "this starts like a comment, and is read as a record",
    "total": "this may sum up the other records. If so, delete it",
    "header_again": "this holds the names of the columns, and is read as a record",
}
_MAX_SAMPLE_BYTES = MAX_TABLE_BYTES // 4

# For the columns at some positions, a test of whether a cell could belong there.
Fits: TypeAlias = Mapping[int, Callable[[str], bool]]

_ABSENT = ("", "na")
_QUOTED_CELL = re.compile(r'"(?:[^"]++|"")*+"')


class NamedRow(list[str]):
    """The cells of a record that began with a row name, for which R's header has no cell."""

    def __init__(self, cells: list[str]) -> None:
        super().__init__(cells[1:])
        self.name = cells[0]


class RecordReader:
    """The rows below the first header that holds all of `names`. They can be read once.

    A public table needs no `names`. `multiline` says whether a record may span lines. While it is
    None, one that does is refused with `remedy`; in a public table, only if it could be several.
    Unless the table is `private`, reading fills `oddities` with the first and last lines of each
    stretch of odd rows.
    """

    def __init__(
        self, path: Path, names: list[str], *, multiline: bool | None, private: bool, remedy: str
    ) -> None:
        self._path, self._multiline, self._private, self._remedy = path, multiline, private, remedy
        content = _eight_bit(path) if names or private else _whole_text(path)
        pieces = _pieces(content)
        if names:
            header = find_header(pieces, names, path, private=private, multiline=multiline)
        else:
            header = find_any_header(list(itertools.islice(pieces, MOST_LINES)), path)
            pieces = itertools.islice(_pieces(content), header.line, None)
        self._header, self.header, self.header_line = header, header.cells, header.line
        self.separator = header.quoting.separator
        self._wanted = list(map(loosely, names or header.cells[:1]))
        self._a_word_of_a_name = max("_".join(self._wanted).split("_"), key=len)
        self.positions = list(map(header.names.index, self._wanted))
        self.header_may_be_a_remark = bool(header.signs_of_a_remark(self._wanted))
        # After a header that ends in CR, an LF may be the first character of a cell.
        ends_in_cr = header.text.endswith("\r") or bool(
            multiline and header.text.endswith("\r\n") and content.endswith(b"\r")
        )
        self._lines = _joined(pieces, ("\r", "\r\n") if ends_in_cr else ("\n",))
        # Python's csv ends lines in CR CR LF on Windows, if the file is opened carelessly.
        self._doubles_line_ends = not private and ends_in_cr and b"\r\r\n" in content
        self.oddities: dict[str, list[tuple[int, int]]] = defaultdict(list)

    def rows(self, fits: Fits) -> Iterator[tuple[int, list[str]]]:
        """Yield the first line and the cells of each row. Only an empty line is no row.

        One that starts like a comment is a row too: a record's values must not make it vanish.
        """
        last = last_filled = self.header_line
        # A spreadsheet saves a blank cell of a lone column as an empty line.
        notes_gaps = not self._private and len(self.header) == 1
        for count, text in self._texts():
            first, last = last + 1, last + count
            if not text or (len(self.header) > 1 and not text.strip(" ")):
                continue
            if self._multiline is None and ("\n" in text or "\r" in text):
                self._refuse_joined_lines(text, first)
            if notes_gaps and first - 1 > last_filled + self._doubles_line_ends:
                self.oddities["empty_line"].append((last_filled + 1, first - 1))
            last_filled = last
            cells = self._header.quoting.cells(text) if '"' in text else text.split(self.separator)
            if len(cells) == len(self.header) + 1 and _starts_with_a_name(
                text, cells, self._header, fits
            ):
                cells = NamedRow(cells)
            if self.header_may_be_a_remark:
                self._refuse_another_header(text, cells, first)
            if not self._private:
                self._note(text, cells, first, last)
            yield first, cells

    def _texts(self) -> Iterator[tuple[int, str]]:
        """Yield each record's number of lines, and its text without the line end."""
        quoting = self._header.quoting
        line = next(self._lines, "")
        while line:
            if self._multiline is False or not ('"' in line and quoting.is_open(line)):
                yield 1, line.rstrip("\r\n")
                line = next(self._lines, "")
                continue
            taken = [line]
            while (line := next(self._lines, "")) and quoting.is_open('"' + line):
                taken.append(line)
            if line and quoting.is_closed('"' + line.rstrip("\r\n")):
                yield len(taken) + 1, "".join([*taken, line]).rstrip("\r\n")
                line = next(self._lines, "")
            else:
                # A quote opened on any of these lines would fail to close in the same way.
                yield from ((1, each.rstrip("\r\n")) for each in taken)

    def _refuse_joined_lines(self, text: str, first: int) -> None:
        lines = re.split(r"\r\n?|\n", text)
        whole_rows = sum(line.count(self.separator) >= len(self.header) - 1 for line in lines)
        if not self._private and whole_rows < 2:
            return
        where = f"{self._path}, lines {first}-{first + len(lines) - 1}"
        if '"' not in text:
            raise InputError(
                f"{where}: these end unlike the header, so they would be read as one record. Save "
                "the file with one kind of line end."
            )
        raise InputError(
            f"{where}: one record spans these lines, or else stray quotes join several. "
            f"{self._remedy}"
        )

    def _refuse_another_header(self, text: str, cells: list[str], line: int) -> None:
        if self._holds_the_names(text, cells) and self.positions != list(
            map(list(map(loosely, cells)).index, self._wanted)
        ):
            raise InputError(
                f"{self._path}: line {self.header_line} or line {line} could be the header, and "
                "their columns differ. Delete the other."
            )

    def _note(self, text: str, cells: list[str], first: int, last: int) -> None:
        width, is_quoted = len(self.header), '"' in text
        holds_nothing = width > 1 and is_empty(cells)
        found = {
            "spans_lines": last > first,
            "stray_quote": is_quoted and not self._header.quoting.is_closed(text),
            "bare_line_end": last == first and ("\r" in text or "\n" in text),
            "row_name": isinstance(cells, NamedRow),
            "long": not is_empty(cells[width:]),
            "short": len(cells) < width and not holds_nothing,
            "empty": holds_nothing,
            "comment": is_comment(text),
            "total": summary_label(cells) is not None,
            "header_again": self._holds_the_names(text, cells),
        }
        for kind in itertools.compress(found, found.values()):
            stretches = self.oddities[kind]
            if stretches and stretches[-1][1] == first - 1 and kind != "spans_lines":
                stretches[-1] = stretches[-1][0], last
            else:
                stretches.append((first, last))

    def _holds_the_names(self, text: str, cells: list[str]) -> bool:
        # The first test only saves time.
        return self._a_word_of_a_name in text.casefold() and set(self._wanted) <= set(
            map(loosely, cells)
        )


def is_empty(cells: list[str]) -> bool:
    """Return whether the cells hold nothing but spaces."""
    return not "".join(cells).strip()


def summary_label(cells: list[str]) -> int | None:
    """Return the place of the first filled cell, if it starts with a word such as Total or Mean."""
    for at, cell in enumerate(cells):
        if cell.strip():
            return at if SUMMARY_LABEL.match(cell) else None
    return None


def _joined(pieces: Iterator[str], line_ends: tuple[str, ...]) -> Iterator[str]:
    """Yield the lines that end in one of `line_ends`. Any other line end is part of a cell."""
    held: list[str] = []
    for piece in pieces:
        if not piece.endswith(line_ends):
            held.append(piece)
        elif held:
            yield "".join([*held, piece])
            held.clear()
        else:
            yield piece
    if held:
        yield "".join(held)


def _eight_bit(path: Path) -> bytes:
    """Return the content in a form that can be cut into lines before it is decoded."""
    content = read_bytes(path, MAX_TABLE_BYTES)
    refuse_binary(content, path)
    encoding = json.detect_encoding(content)
    if encoding.startswith("utf-8"):
        return content.removeprefix(codecs.BOM_UTF8)
    return content.decode(encoding, "replace").encode()


def _whole_text(path: Path) -> bytes:
    """Return a public sample as UTF-8. Unlike private records, it is refused if it is not text."""
    return text_of(read_bytes(path, _MAX_SAMPLE_BYTES), path).encode()


def _pieces(content: bytes) -> Iterator[str]:
    """Yield the text up to each CR, LF or CRLF, decoded alone so that no other line has a say."""
    for raw in io.TextIOWrapper(io.BytesIO(content), "latin-1", newline=""):
        # Behind two spaces, no line can start like UTF-16.
        yield raw if raw.isascii() else decode(b"  " + raw.encode("latin-1"))[0][2:]


def describe_oddity(kind: str, stretches: list[tuple[int, int]], most: int | None = None) -> str:
    """Return a sentence on one kind of oddity, with up to `most` of the stretches that have it."""
    listed = [
        f"{first}" if first == last else f"{first}-{last}" for first, last in stretches[:most]
    ]
    more = ", ..." if len(listed) < len(stretches) else ""
    noun = "Line" if stretches[0][0] == stretches[-1][1] else "Lines"
    return f"{noun} {', '.join(listed)}{more}: {_ODDITIES[kind]}."


def count_misfits(cells: list[str], fits: Fits) -> int:
    """Return how many of the cells hold something that does not belong in their column."""
    return sum(
        not (belongs(cells[at]) or cells[at].strip().casefold() in _ABSENT)
        for at, belongs in fits.items()
        if at < len(cells)
    )


def _starts_with_a_name(text: str, cells: list[str], header: Header, fits: Fits) -> bool:
    """Return whether the record's one extra cell is its first, as R writes it, or its last.

    Only the record itself, the header and the public descriptions of columns have a say.
    """
    is_numbered, last = cells[0].isdecimal(), cells[-1].strip()
    is_quoted = header.text[0] == text[0] == '"' and _is_quoted_as_in_r(text, header)
    if is_quoted and is_numbered:
        return True
    if not last:  # It is left by a final separator.
        return False
    if better := count_misfits(cells, fits) - count_misfits(cells[1:], fits):
        return better > 0
    # Words at the end are more likely a remark, or the rest of one that holds a separator.
    return is_quoted or (is_numbered and (last in ("NA", "TRUE", "FALSE") or _is_number(last)))


def _is_quoted_as_in_r(text: str, header: Header) -> bool:
    """R quotes no number but the row's, where some writers quote every cell."""
    if _QUOTED_CELL.sub("", text).strip(header.quoting.separator):
        return True
    return not any(_is_number(cell[1:-1]) for cell in _QUOTED_CELL.findall(text)[1:])


def _is_number(cell: str) -> bool:
    return is_number_like(without_currency(cell.strip()))
