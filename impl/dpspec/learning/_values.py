"""Reading one private value. Nothing here raises an error or looks at another record."""

import math
import numbers
import unicodedata
from decimal import Decimal
from fractions import Fraction

import attrs
import numpy as np

from dpspec._files import number_readings

_CURRENCIES = "$€£¥₹ \u00a0"
_TRUTH = {"true": 1.0, "false": 0.0}
_LONGEST_NUMBER = 400


@attrs.frozen
class Notation:
    """How numbers are written. It settles only 1,234 and 1.234, which have two readings.

    `thousands` is the mark that separates thousands in those; any other starts decimals. Unless
    that is `declared`, it holds only for columns whose bounds reach 1000.
    """

    thousands: str | None = ","
    declared: bool = False

    def within(self, largest: Fraction) -> "Notation":
        """Return the notation of a column whose bounds are at most `largest` in size."""
        return self if self.declared or largest >= 1000 else Notation(None)

    def number(self, value: object) -> float:
        """Return the number that `value` stands for, or NaN."""
        try:
            if isinstance(value, str | bytes):
                return self._of_text(_text(value))
            if isinstance(value, numbers.Real | Decimal | np.bool_):
                return float(value)
        except OverflowError:
            return math.inf if value > 0 else -math.inf  # type: ignore[operator]
        except (ValueError, TypeError, ZeroDivisionError):
            pass
        return math.nan

    def _of_text(self, text: str) -> float:
        if self.thousands != "." and "_" not in text:
            try:
                return float(text)
            except ValueError:
                pass
        text = "".join(text.strip().replace("−", "-").split("$")).strip(_CURRENCIES)
        if len(text) > _LONGEST_NUMBER:
            return math.nan
        if text.endswith("%"):
            return self._plain(text[:-1].rstrip()) / 100
        if text.startswith("(") and text.endswith(")"):
            return -self._plain(text[1:-1].strip(_CURRENCIES))
        return _TRUTH[text.lower()] if text.lower() in _TRUTH else self._plain(text)

    def _plain(self, text: str) -> float:
        readings = number_readings(text)
        if len(readings) == 2:
            mark = "," if "," in text else "."
            readings = {mark: readings[mark if mark != self.thousands else ".,".strip(mark)]}
        top, _, bottom = next(iter(readings.values()), "nan").partition("/")
        return float(top) / float(bottom or 1)


def is_ambiguous(value: object) -> bool:
    """Return whether `value` is text such as 1,234, whose number depends on the notation."""
    return (
        isinstance(value, str) and len(set(number_readings(value.strip(_CURRENCIES)).values())) > 1
    )


def is_blank(value: object) -> bool:
    """Return whether `value` is None or empty text."""
    return value is None or (isinstance(value, str) and not value.strip())


def as_word(value: object) -> str:
    """Return the form in which " Yes", "yes" and "YES" are equal; empty if it is no category."""
    if not isinstance(value, str | bytes | bool | np.bool_):
        return ""
    return " ".join(unicodedata.normalize("NFC", _text(value)).casefold().split())


def _text(value: object) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
