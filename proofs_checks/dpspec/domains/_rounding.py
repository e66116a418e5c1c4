"""A sample's least and greatest values, rounded outwards so that they reveal nobody's value."""

import calendar
import datetime
import math
from collections.abc import Callable, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

from dpspec._values.frames import plain

# Enough to leave the bounds that people write, such as 255 or 20.5, as they are.
_DIGITS = 3
# A float32 is this near to the round number that it stands for.
_FLOAT_ERROR = Fraction(1, 2**23)
_DAY, _YEAR = datetime.timedelta(days=1), datetime.timedelta(days=365)
_UNITS = ("days", "hours", "minutes", "seconds", "microseconds")


def rounded_out(low: Any, high: Any, cells: Sequence[Any]) -> tuple[Any, Any]:
    """Return round bounds that enclose `low` and `high`, the least and greatest of the cells."""
    if low == high:
        return low, high
    if isinstance(low, datetime.time):
        return _whole_minutes(low, high)
    if isinstance(low, datetime.date):
        return _dates(low, high, cells)
    if isinstance(low, datetime.timedelta):
        units = [datetime.timedelta(**{name: 1}) for name in _UNITS]
        unit = next((each for each in units if not any(cell % each for cell in cells)), units[-1])
        least, most = rounded_out(low // unit, -(-high // unit), ())
        return least * unit, most * unit
    if not {type(low), type(high)} <= {int, float, Decimal}:
        return low, high
    span = Fraction(high) - Fraction(low)
    return _number(low, span, math.floor), _number(high, span, math.ceil)


def _number(bound: Any, span: Fraction, outwards: Callable[[Fraction], int]) -> Any:
    """Keep three digits of the bound, or four if the range is narrow, as one of years is."""
    exact = Fraction(bound)
    size = max(min(span, abs(exact) or span), abs(exact) / 10)
    power = math.floor(math.log10(size.numerator) - math.log10(size.denominator)) + 1 - _DIGITS
    unit = Fraction(10) ** power
    error = abs(exact - round(exact / unit) * unit)
    if error <= (size * _FLOAT_ERROR if type(bound) is float else 0):
        return bound
    steps = outwards(exact / unit)
    return int(steps * unit) if type(bound) is int else type(bound)(f"{steps}e{power}")


def _whole_minutes(low: Any, high: Any) -> tuple[Any, Any]:
    last = 59 if high.second or high.microsecond else 0
    return low.replace(second=0, microsecond=0), high.replace(second=last, microsecond=0)


def _without_nanoseconds(moment: Any) -> Any:
    return plain(moment.replace(nanosecond=0)) if hasattr(moment, "nanosecond") else moment


def _dates(low: Any, high: Any, cells: Sequence[Any]) -> tuple[Any, Any]:
    """A bound stays in its own day or month, so that no year or quarter is added."""
    span = high - low
    if isinstance(low, datetime.datetime):
        low, high = _whole_minutes(_without_nanoseconds(low), _without_nanoseconds(high))
        if span >= _DAY and any(cell.time() != datetime.time() for cell in cells):
            low, high = low.replace(hour=0, minute=0), high.replace(hour=23, minute=59, second=59)
    if span >= _YEAR:
        low, high = (
            low.replace(day=1),
            high.replace(day=calendar.monthrange(high.year, high.month)[1]),
        )
    return low, high
