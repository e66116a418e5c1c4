"""The cells of a class table as exact numbers, at millions of cells a second."""

import itertools
import re

import numpy as np

from dpspec._files import Row, Table
from dpspec.definitions import rational
from dpspec.definitions._numbers import Exact, exact
from dpspec.dimension._matrix import MACHINE_LIMIT, Array, Matrix

_PLAIN_DECIMALS = re.compile(r"(?:[+-]?\d{1,40}+(?:\.\d{1,40}+)?+(?:e[+-]?\d\d?)?+\n)*+", re.ASCII)
_MAYBE_THOUSANDS = re.compile(r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$", re.MULTILINE)
_REPEATS_WORTH_A_DICTIONARY = 100


def read_numbers(rows: list[Row], table: Table) -> Matrix:
    """Return the matrix of these rows, which are all of one length."""
    points = len(rows[0].cells)
    cells = list(itertools.chain.from_iterable(row.cells for row in rows))
    start = cells[: 100 * _REPEATS_WORTH_A_DICTIONARY]
    varied = len(set(start)) * _REPEATS_WORTH_A_DICTIONARY > len(start)
    plain = _plain_decimals(cells, rows, table) if varied else None
    column = _any_numbers(cells, rows, table) if plain is None else plain
    return Matrix(column.numerators.reshape(-1, points), column.denominator)


def _any_numbers(cells: list[str], rows: list[Row], table: Table) -> Matrix:
    """Read each distinct cell once, by the table's own rules."""
    places: dict[str, int] = {}
    values: list[Exact] = []
    unread = set(cells)
    for row in rows:
        if not unread:
            break
        for position, cell in enumerate(row.cells, start=1):
            if cell in unread:
                if not cell:
                    raise table.error(row.line, f"value {position} is missing. Fill it in.")
                unread.remove(cell)
                places[cell] = len(values)
                values.append(exact(table.number(cell, row.line)))
    distinct = Matrix.of_values(values, 1)
    found = np.fromiter(map(places.__getitem__, cells), np.intp, len(cells))
    return Matrix(distinct.numerators[found], distinct.denominator)


def _plain_decimals(cells: list[str], rows: list[Row], table: Table) -> Matrix | None:
    """Read cells like -0.25, 0,25 and 2.5e-01 all at once; None if any cell is not like that."""
    written = "\n".join(cells) + "\n"
    text = (written if "." in written else written.replace(",", ".")).replace("E", "e")
    if not _PLAIN_DECIMALS.fullmatch(text) or text.count("\n") != len(cells):
        return None
    may_group = table.separator != "," or "," in written
    if may_group and (doubtful := _MAYBE_THOUSANDS.search(written)):
        line = rows[written.count("\n", 0, doubtful.start()) // len(rows[0].cells)].line
        if table.number(doubtful[0], line) != rational(doubtful[0].replace(",", ".")):
            return None
    digits, places = _digits_and_places(text)
    most = max(int(places.max()), 0)
    powers = [10**power for power in range(most - int(places.min()) + 1)]
    fits = int(np.abs(digits).max(initial=1)) * powers[-1] < MACHINE_LIMIT
    kind = np.int64 if fits else object
    return Matrix(digits.astype(kind) * np.array(powers, kind)[most - places], 10**most)


def _digits_and_places(text: str) -> tuple[Array, Array]:
    """Return integers m and p such that line i of the text is m[i] / 10^p[i]."""
    letters = np.frombuffer(text.encode(), np.uint8)
    ends = ((letters == ord("\n")) | (letters == ord("e"))).nonzero()[0]
    integers = Matrix.of_values(list(map(int, text.replace(".", "").replace("e", "\n").split())), 1)
    words = integers.numerators.ravel()
    dots = (letters == ord(".")).nonzero()[0]
    dotted = ends.searchsorted(dots)
    places = np.zeros(len(ends), np.int64)
    places[dotted] = ends[dotted] - dots - 1
    exponents = (letters[ends] == ord("e")).nonzero()[0] + 1
    places[exponents - 1] -= words[exponents].astype(np.int64)
    return np.delete(words, exponents), np.delete(places, exponents)
