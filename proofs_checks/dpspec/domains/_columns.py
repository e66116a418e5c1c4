"""What a table's columns may hold: values from strategies, or ranges from a sample."""

import calendar
import datetime
import math
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import cache, lru_cache, partial
from typing import Any

import attrs

from dpspec._values.frames import Column, Library, frames_of, plain
from dpspec._values.identity import identity, shown
from dpspec.definitions._errors import InputError, brief

from ._base import check_strategy
from ._constants import Constant, within
from ._dtypes import held_by, inferred, is_missing
from ._sequences import unique
from ._space import ascending, is_special

MAX_CATEGORIES = 1000
# A sample's range is tried at so many even steps, or at every whole number if there are fewer.
_STEPS = 100
_SHOWN_CATEGORIES = 6
# Real data has larger numbers than its sample, so these multiples of its bounds are tried too.
_MULTIPLES = (0, 2, 10, 1000)
_TOPS_OF_NARROW_INTEGERS = (2**7 - 1, 2**8 - 1, 2**15 - 1, 2**16 - 1, 2**31 - 1)
# Enough to leave the bounds that people write, such as 255 or 20.5, as they are.
_DIGITS = 3
# A float32 is this near to the round number that it stands for.
_FLOAT_ERROR = Fraction(1, 2**23)
_DAY, _YEAR = datetime.timedelta(days=1), datetime.timedelta(days=365)
_UNITS = ("days", "hours", "minutes", "seconds", "microseconds")


@attrs.frozen
class ColumnValues:
    """A column, described in `words`. Its dtype is that of `column`, or else of its values.

    `values` is given the seconds that it may take. `holding` gives a constant as the column has
    it, or nothing if the column cannot hold it. `distinct` gives more values than the constants.
    """

    name: Any
    words: str
    values: Callable[[float], list[Any]]
    holding: Callable[[Any], list[Any]]
    column: Column | None = None
    caveat: str | None = None
    distinct: Callable[[Sequence[Constant]], list[Any]] = lambda _: []


def from_strategies(columns: Mapping[Any, Any], library: Library) -> list[ColumnValues]:
    """Columns with the same strategy share its draws, which are most of a wide table's cost."""
    known: dict[int, ColumnValues] = {}
    for name, strategy in columns.items():
        if type(name) not in frames_of(library).NAME_TYPES:
            raise InputError(f"{brief(name)} is no name for a column. Use text.")
        check_strategy(strategy, f"The column {name!r} is", "cell")
        if id(strategy) not in known:
            known[id(strategy)] = _from_strategy(name, strategy)
    return [attrs.evolve(known[id(strategy)], name=name) for name, strategy in columns.items()]


def _from_strategy(name: Any, strategy: Any) -> ColumnValues:
    from ._constant_records import ConstantRecords

    builder = ConstantRecords(strategy)
    return ColumnValues(
        name,
        repr(strategy),
        cache(partial(_drawn, name, strategy)),
        lru_cache(None, typed=True)(lambda constant: list(map(plain, builder.holding(constant)))),
        distinct=lambda constants: list(map(plain, builder.distinct(constants))),
    )


def _drawn(name: Any, strategy: Any, seconds: float) -> list[Any]:
    from ._records import cell_values

    try:
        return distinct(list(map(plain, cell_values(strategy, seconds))))
    except InputError as error:
        raise InputError(f"The column {name!r}: {error}") from error


def from_sample(
    name: Any, cells: Sequence[Any], column: Column | None, library: Library
) -> ColumnValues:
    """Return a sample's range of numbers or times, or else its categories, and missing values."""
    special = distinct([cell for cell in cells if is_special(cell)])
    usual = [cell for cell in cells if not is_special(cell)]
    caveat = None
    if column is not None and column.categories is not None:
        values = column.categories
    elif set(map(type, usual)) == {bool}:
        values = [False, True]
    elif usual and (order := ascending(usual)):
        is_held = partial(_is_held, column or inferred(name, usual, library), library)
        low, high = _bounds(usual[order[0]], usual[order[-1]], usual, is_held)
        beyond = list(filter(is_held, _beyond(low, high, usual)))
        least, most = min([low, *beyond]), max([high, *beyond])
        words = " or ".join([f"{least} to {most}", *map(shown, special)])
        return ColumnValues(
            name,
            words,
            lambda _: [*_between(low, high, usual), *beyond, *special],
            partial(within, least, most),
            column,
        )
    else:
        # Sorted, so that the order of a sample's rows has no say.
        values = sorted(distinct(usual), key=shown)
    if len(values) > MAX_CATEGORIES:
        caveat = f"Of the {len(values):,} values of {name!r}, {MAX_CATEGORIES:,} were tried."
    kept = [*values[:MAX_CATEGORIES], *special]
    if not kept:
        raise InputError(f"The sample has no value of {name!r}. Give it some rows.")
    words = " or ".join(map(shown, kept)) if len(kept) <= _SHOWN_CATEGORIES else ""
    return ColumnValues(
        name,
        words or f"{len(kept):,} values",
        lambda _: kept,
        lambda constant: [value for value in values if value == constant][:1],
        column,
        caveat,
    )


def _is_held(column: Column, library: Library, value: Any) -> bool:
    if is_special(value) or not held_by(column, [value], library):
        return False
    try:
        frames_of(library).array(column, [value])
    except Exception:
        return False
    return True


def _beyond(low: Any, high: Any, cells: Sequence[Any]) -> list[Any]:
    """Return numbers outside a sample's range, with its signs. A column of 0s and 1s has none."""
    if not isinstance(low, int | float | Decimal) or set(cells) <= {0, 1}:
        return []
    # Adding 0 turns -0.0 into 0.0.
    multiples = [bound * multiple + 0 for multiple in _MULTIPLES for bound in (low, high)]
    if type(high) is int:
        multiples += [top for top in _TOPS_OF_NARROW_INTEGERS if high < top < max(multiples)]
    return distinct([value for value in multiples if not low <= value <= high])


def _bounds(low: Any, high: Any, cells: Sequence[Any], is_held: Callable[[Any], bool]) -> list[Any]:
    """Return the bounds rounded outwards, unless that takes one beyond what the dtype holds."""
    try:
        ends = zip(rounded_out(low, high, cells), (low, high), strict=True)
    except (OverflowError, ValueError):  # such as from timedelta.max, which reveals nobody's value
        return [low, high]
    return [rounded if is_held(rounded) else exact for rounded, exact in ends]


def _between(low: Any, high: Any, cells: Sequence[Any]) -> list[Any]:
    """Return values across a range, no finer than the sample's own kind of value."""
    if isinstance(low, datetime.time):
        day = datetime.date.min
        first, last, *moments = (datetime.datetime.combine(day, t) for t in (low, high, *cells))
        return [moment.timetz() for moment in _between(first, last, moments)]
    steps = range(1, _STEPS)
    if isinstance(low, datetime.date | datetime.timedelta):
        days, seconds = datetime.timedelta(days=1), datetime.timedelta(seconds=1)
        unit = seconds if any((cell - low) % days for cell in cells) else days
        inner = [low + (high - low) // unit * step // _STEPS * unit for step in steps]
    elif all(type(cell) is int for cell in cells):
        inner = [0, 1, -1, low + 1, high - 1, *(low + (high - low) * n // _STEPS for n in steps)]
    elif all(type(cell) is Decimal for cell in cells):
        places = min(cell.as_tuple().exponent for cell in cells)
        inner = [round(low + (high - low) * step / _STEPS, -places) for step in steps]
    else:
        exact = [float(low) * (1 - n / _STEPS) + float(high) * (n / _STEPS) for n in steps]
        inner = [0.0, 1.0, -1.0, *(float(f"{value:.3g}") for value in exact), *exact[::10]]
    return [low, high, *(value for value in inner if low < value < high)]


def distinct(values: Sequence[Any]) -> list[Any]:
    return list(unique(values, identity))


def simplest_first(values: Sequence[Any]) -> list[Any]:
    """Return the distinct values: the simplest, a range's bounds, the rest, the special ones."""
    values = distinct(values)
    usual = [value for value in values if not is_special(value)]
    if usual and (order := ascending(usual)):
        low, high = usual[order[0]], usual[order[-1]]
        if isinstance(low, int | float):
            usual.sort(key=lambda value: (len(shown(value)), abs(value)))
            nearest_zero = min(usual, key=abs)
            usual.insert(0, nearest_zero)
        usual = distinct([usual[0], low, high, *usual])
    special = [value for value in values if is_special(value)]
    return usual + sorted(special, key=lambda value: not is_missing(value))


def rounded_out(low: Any, high: Any, cells: Sequence[Any]) -> tuple[Any, Any]:
    """Return round bounds that enclose `low` and `high`, the least and greatest of the cells.

    Unlike those, they reveal nobody's value.
    """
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
