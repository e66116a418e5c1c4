"""Numbers as text: read as people and spreadsheets write them, and written so as to read back."""

import re
from collections.abc import Callable, Iterable
from decimal import Decimal
from fractions import Fraction
from functools import cached_property

from dpspec.definitions import InputError, rational
from dpspec.definitions._errors import brief
from dpspec.definitions._numbers import MAX_DIGITS, Exact

from ._text import StrPath, line_error

_NUMBER_LIKE = re.compile(r"[+\-−]?[.,]?\d[\d.,]*(?:[eE][+-]?\d+)?(?:\s*/\s*\d+)?")
_GROUPED = {
    mark: re.compile(rf"[+\-−]?[1-9]\d{{0,2}}(?:[{group}' \u00a0\u202f]\d{{3}})+(?:[{mark}]\d*)?")
    for mark, group in (".,", ",.")
}
# Not ¢, as 50¢ beside $1 is not 50.
_CURRENCY = "[$£-¥֏৳฿៛₠-⃀﷼＄￡￥]"
_PRICE = re.compile(rf"([+\-−]?)\s*+[A-Z]{{0,3}}{_CURRENCY}\s*+(.+)|(.*\S)\s*+{_CURRENCY}")
_MOST_DECIMALS = 20
_LARGEST_SAFE_INTEGER = 2**53
_TOO_LONG = 10**MAX_DIGITS


class Numbers:
    """The exact numbers of one public table, whose `rows` may settle its decimal mark."""

    def __init__(
        self, path: StrPath, separator: str, rows: Callable[[], Iterable[list[str]]]
    ) -> None:
        self._path, self._separator, self._rows = path, separator, rows

    def read(self, cell: str, line: int) -> Fraction:
        """Return the number in `cell`: 0.25, 0,25, 1/4, 2.5e-1, 25% or 1,234.5.

        1,234 and 1.234 are read by the mark that the rest of the table shows, and are refused if it
        shows none.
        """
        if cell.endswith("%") and not cell.endswith("%%"):
            return self.read(cell[:-1].rstrip(), line) / 100
        readings = number_readings(cell)
        try:
            if len(set(readings.values())) > 1:
                return rational(readings[self._decimal_mark(cell)], "cell")
            return rational(next(iter(readings.values()), cell), "cell")
        except InputError as error:
            raise line_error(self._path, line, str(error).replace("cell=", "", 1)) from None

    def _decimal_mark(self, cell: str) -> str:
        if "." in cell and (
            self._separator == "," or (self._separator != ";" and not self._marks_shown)
        ):
            return "."
        if len(self._marks_shown) != 1:
            raise InputError(
                f"in {brief(cell)} the mark could start decimals or separate thousands, and the "
                "other cells do not settle it. Add a trailing 0, or drop the mark."
            )
        return min(self._marks_shown)

    @cached_property
    def _marks_shown(self) -> set[str]:
        readings = (number_readings(without_currency(cell)) for row in self._rows() for cell in row)
        return {next(iter(found)) for found in readings if len(found) == 1}


def is_number_like(cell: str) -> bool:
    """Return whether `cell` is written as a number, under either decimal mark."""
    return bool(number_readings(cell.removesuffix("%").rstrip()))


def without_currency(cell: str) -> str:
    """Return `cell` without the sign of a currency: -£5, R$-5 and -5 € are all -5."""
    price = _PRICE.fullmatch(cell)
    if not price:
        return cell
    amount = "".join(price.groups(""))
    return "0" if amount == "-" else amount  # As a spreadsheet's accounting format writes zero.


def number_readings(cell: str) -> dict[str, str]:
    """Return, for each decimal mark under which `cell` is a number, that number in plain form."""
    readings = {}
    for mark, other in (".,", ",."):
        if _GROUPED[mark].fullmatch(cell):
            readings[mark] = re.sub(rf"[{other}'\s]", "", cell).replace(mark, ".")
        elif _NUMBER_LIKE.fullmatch(cell) and other not in cell and cell.count(mark) <= 1:
            readings[mark] = cell.replace(mark, ".")
    return readings


def fraction_text(value: Exact) -> str:
    """Return `value` as 3 or 1/4."""
    if max(abs(value.numerator) * 10, value.denominator) >= _TOO_LONG:
        raise InputError(
            f"The answer holds a number of about {MAX_DIGITS} digits or more, which could not be "
            "read back. Round the values of the class."
        )
    return str(value)


def number_text(value: Exact) -> str:
    """Return `value` as 0.25 if it has a short decimal form, and otherwise as 1/3."""
    text = fraction_text(value)
    for places in range(1, _MOST_DECIMALS + 1) if value.denominator > 1 else ():
        if (scaled := Fraction(value) * 10**places).denominator == 1:
            decimal = f"{Decimal(f'{scaled}e-{places}'):f}"
            return decimal if len(decimal) <= len(text) + 2 else text
    return text


def number_json(value: Exact) -> int | str:
    """Return `value` as JSON holds a rational: an integer if every reader keeps it, else text."""
    small_integer = value.denominator == 1 and abs(value.numerator) < _LARGEST_SAFE_INTEGER
    return int(value) if small_integer else fraction_text(value)
