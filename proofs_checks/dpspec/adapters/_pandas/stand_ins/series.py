"""One column, as a series or as an array."""

import math
import re
from typing import Any

import attrs
import numpy as np
import pandas as pd

from dpspec.definitions._bounds import Bounds
from dpspec.trace._certifying.derivation import StandIn, current, require

from . import cells
from .cells import Cells
from .operands import Indexer, public
from .rows import PERSON, Labelled, Measure, Table
from .totals import Totals

_TESTS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}
_MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq", "ne": "ne"}
_LATEST_NANOSECOND = pd.Timestamp(2262, 1, 1).value
_TIME_FIELDS = {
    **{"month": (1, 12), "quarter": (1, 4), "day": (1, 31), "dayofyear": (1, 366)},
    **{"hour": (0, 23), "minute": (0, 59), "year": (1677, 2262)},
    **dict.fromkeys(("dayofweek", "day_of_week", "weekday"), (0, 6)),
}


class Column(Table):
    _noun = "a private column"

    @property
    def _cells(self) -> Cells:
        return self._live(*self._columns)

    def _holding(self, values: Cells) -> Any:
        return self._each(lambda _: values)

    def _operate(self, name: str, other: Any, is_reflected: bool) -> Any:
        mine, theirs = self._cells, self._aligned(other)
        if name in _TESTS:
            result = cells.compared(_TESTS[_MIRRORED[name] if is_reflected else name], mine, theirs)
        else:
            sides = (mine, cells.constant(theirs))[:: -1 if is_reflected else 1]
            result = (cells.logical if name in ("and", "or", "xor") else cells.arithmetic)(
                name, *sides
            )
        if not isinstance(other, Table):
            return self._holding(result)
        names = {name for each in (self, other) if type(each) is Series for name in each._columns}
        kind = Series if Series in (type(self), type(other)) else Array
        return kind(self._rows, {names.pop() if len(names) == 1 else None: result})

    def _overwrite(self, result: Any) -> None:
        require(
            self._kind == "series", "On an array this may raise. Write `x = x + y` for `x += y`."
        )
        current().overwritten.add(self._cells.memory)

    def __invert__(self) -> Any:
        return self._each(cells.negated)

    def __neg__(self) -> Any:
        return -1 * self._holding(cells.of_kind(self._cells, "number"))

    def __abs__(self) -> Any:
        return self._each(lambda each: cells.number("abs", [each], each.bounds.absolute()))

    def __getitem__(self, mask: Any) -> Any:
        return self._where(mask)

    @property
    def size(self) -> Any:
        return self._length()

    def sum(self) -> Any:
        measure = Measure.of("sum", self._cells, skips_missing=self._kind == "series")
        return Totals(measure.total(self._rows))

    def mean(self) -> Any:
        require(
            self._rows.has_public_size and not self._cells.bounds.may_be_missing,
            "This mean divides by a private count: of the rows, or of those that are not NaN. Add "
            "noise to the sum and to the count, and divide afterwards.",
        )
        return self.sum() / self._length()


class Array(Column):
    _kind = "array"
    _is_sorted = False


class Series(Column, Labelled):
    _kind = "series"

    def to_numpy(self, dtype: Any = None) -> Array:
        values = self._cells if dtype is None else cells.converted(self._cells, public(dtype))
        is_plain = values.kind == "number" or values.has(cells.BOOL) or values.kind == "text"
        require(is_plain, f"There is no rule for an array of {values.dtype}.")
        require(
            values.kind != "text" or values.dtype is not None,
            "This text is held as floats if all of it is missing. Use `where` or `mask`.",
        )
        return Array(self._rows, {None: values})

    @property
    def values(self) -> Array:
        is_text = self._cells.kind == "text"
        require(not is_text, "For text this may be no numpy array. Use `to_numpy()`.")
        return self.to_numpy()

    @property
    def loc(self) -> Indexer:
        return Indexer(self._where)

    @property
    def str(self) -> "Text":
        is_text = cells.of_kind(self._cells, "text").dtype is not None
        require(is_text, "`.str` raises where this column has no text at all.")
        return Text(self)

    @property
    def dt(self) -> "Times":
        return Times(self._holding(cells.of_kind(self._cells, "time")))

    def rename(self, name: Any) -> Any:
        require(isinstance(name, str), "`rename` has a rule only for a series' own name.")
        return Series(self._rows, {name: self._cells})

    def to_frame(self, name: Any = None) -> Any:
        [own] = self._columns
        return self.kinds["frame"](self._rows, {public(name) or own or 0: self._cells})

    def abs(self) -> Any:
        return self.__abs__()

    def isin(self, values: Any) -> Any:
        values = list(public(values))
        cells.require_unit(self._cells, values)
        return self._each(lambda each: cells.among(each, values))

    def isna(self) -> Any:
        return self._each(cells.missing)

    def notna(self) -> Any:
        return ~self.isna()

    isnull, notnull = isna, notna

    def between(self, left: Any, right: Any, inclusive: Any = "both") -> Any:
        above = self >= left if inclusive in ("both", "left") else self > left
        return above & (self <= right if inclusive in ("both", "right") else self < right)

    def fillna(self, value: Any) -> Any:
        return self._each(lambda each: cells.filled(each, self._aligned(value)))

    def where(self, cond: Any, other: Any = math.nan) -> Any:
        condition, second = (
            cells.constant(self._aligned(self._called(each))) for each in (cond, other)
        )
        if self._cells.kind == "text" and other is math.nan:
            second = attrs.evolve(second, kind="text")
        return self._each(lambda each: cells.chosen(condition, each, cells.put_among(each, second)))

    def mask(self, cond: Any, other: Any = math.nan) -> Any:
        return self.where(~self._holding(self._aligned(self._called(cond))), other)

    def map(self, table: Any) -> Any:
        if isinstance(table, Series):
            is_by_person = [key.name for key in table._rows.index.values()] == [PERSON]
            require(
                is_by_person and self._cells.name == PERSON, "Look up only a person's own values."
            )
            # An empty series is converted to floats, which raises for times.
            values = cells.of_kind(table._cells, "number", "text", "flag")
            return self._holding(cells.where_found(values))
        require(
            type(public(table)) in (dict, pd.Series),
            "`map` has a rule only for a dict or a series.",
        )
        require(pd.Index(list(table.keys())).is_unique, "The lookup table lists a key twice.")
        cells.among(cells.of_kind(self._cells, "text", "number", "flag"), table.keys())
        return self._each(lambda each: cells.looked_up([each], pd.Series(table)))

    def replace(self, old: Any, new: Any = None) -> Any:
        pairs = old.items() if type(public(old)) is dict else [(old, new)]
        result = self
        for values, value in pairs:
            is_float = cells.of_kind(self._cells, "number", "text").has(cells.FLOAT)
            values = values if type(values) is list else [values]
            finite = [each for each in values if not (is_float and each in (math.inf, -math.inf))]
            found = (
                self.isin(finite)
                if finite == values
                else self._holding(cells.flag(current().name(), []))
            )
            is_plain = isinstance(value, str) or cells.is_number(value)
            require(is_plain, "Replace with a number, `np.nan` or text.")
            result = result.mask(found, math.nan if pd.isna(value) else value)
        # pandas 2 picks the dtype anew.
        return result._each(
            lambda each: each if each.has(cells.FLOAT) else attrs.evolve(each, dtype=None)
        )

    def count(self) -> Any:
        return self.dropna()._length()

    def unique(self) -> "Distinct":
        values = self._cells
        require(
            values.kind != "text" or (values.dtype is not None and not values.is_loose),
            "Other rows decide if None and NaN count as one value or two. Use `nunique`.",
        )
        return Distinct(self.nunique())

    def nunique(self) -> Any:
        return Totals(Measure.of("nunique", self._cells).total(self._rows))

    def value_counts(self, *, sort: bool = True, dropna: bool = True) -> Any:
        is_listed = self._cells.kind == "category"
        groups = self.groupby(
            self, sort=is_listed and not public(sort), dropna=dropna, observed=not is_listed
        )
        return groups._counts(sort)


class Distinct(StandIn):
    _noun = "the values that occur, which are private"

    def __init__(self, count: Totals) -> None:
        self._count = count

    def _shape(self) -> tuple[Totals]:
        return (self._count,)


class Text(StandIn):
    _noun = "private text"

    def __init__(self, series: Series) -> None:
        self._series = series

    def _giving(self, *recipe: Any) -> Any:
        # Text that is held as objects becomes floats if all of it is missing.
        dtype = self._series._cells.dtype
        return self._series._each(
            lambda each: cells.derived(recipe, [each], "text", dtype, Bounds())
        )

    def lower(self) -> Any:
        return self._giving("lower")

    def upper(self) -> Any:
        return self._giving("upper")

    def strip(self) -> Any:
        return self._giving("strip")

    def __getitem__(self, part: Any) -> Any:
        if type(part) is int:
            # Text that is too short gives NaN, and a column of those may become floats.
            recipe = "letter", part
            return self._series._each(lambda x: cells.derived(recipe, [x], "text", None, Bounds()))
        require(type(part) is slice and part.step is None, "Take a slice of the text.")
        return self._giving(repr(public(part)))

    def _test(self, pattern: Any, na: Any) -> Any:
        is_bool = not self._series._cells.has(cells.OBJECT) and na is None
        require(is_bool or isinstance(na, bool), "Missing text gives NaN here. Pass `na=False`.")
        is_plain = all(not re.search(r"[\\(*+?{]", each) for each in np.ravel(public(pattern)))
        require(is_plain, "A pattern may take too long on some text. Use plain text.")
        return self._series._holding(cells.flag(current().name(), []))

    def startswith(self, pat: Any, na: Any = None) -> Any:
        return self._test(pat, na)

    endswith = startswith

    def contains(self, pat: Any, case: bool = True, *, na: Any = None, regex: bool = True) -> Any:
        public((case, regex))
        return self._test(pat, na)


class Times(StandIn):
    _noun = "private times"

    def __init__(self, series: Series) -> None:
        self._series = series

    def _require_the_calendar(self) -> None:
        times = self._series._cells
        require(
            times.has(np.dtype("datetime64[ns]")) or times.bounds.size < _LATEST_NANOSECOND,
            "Times that are not datetime64[ns] can lie beyond the calendar. First keep the rows "
            "between two dates.",
        )

    def _giving(self, recipe: Any, kind: cells.Kind, dtype: Any, bounds: Bounds = Bounds()) -> Any:  # noqa: B008
        return self._series._each(lambda each: cells.derived(recipe, [each], kind, dtype, bounds))

    def __getattr__(self, name: str) -> Any:
        if name not in _TIME_FIELDS:
            return StandIn.__getattr__(self, name)
        if name == "year":
            self._require_the_calendar()
        has_gaps = self._series._cells.bounds.may_be_missing
        return self._giving(name, "number", None, Bounds(*_TIME_FIELDS[name], has_gaps))

    @property
    def date(self) -> Any:
        self._require_the_calendar()
        return self._giving("date", "date", None)

    def day_name(self) -> Any:
        return self._giving("day_name", "text", None)

    def month_name(self) -> Any:
        return self._giving("month_name", "text", None)

    def strftime(self, date_format: str) -> Any:
        require(
            re.fullmatch(r"(%[YmdHM]|[-/ :])+", date_format), "Use %Y, %m, %d, %H and %M alone."
        )
        self._require_the_calendar()
        return self._giving(("strftime", date_format), "text", None)

    def to_period(self, freq: str) -> Any:
        require(freq in ("D", "W", "M", "Q", "Y"), "Use days, weeks, months, quarters or years.")
        return self._giving(("period", freq), "period", pd.PeriodDtype(freq))

    def floor(self, freq: str) -> Any:
        times = self._series._cells
        self._require_the_calendar()
        require(freq in ("D", "h"), "Round down to days or hours.")
        require(
            times.bounds.low > -_LATEST_NANOSECOND,
            "This raises on the earliest times. First keep the rows after some date.",
        )
        bounds = Bounds(may_be_missing=times.bounds.may_be_missing)
        return self._giving(("floor", freq), "time", times.dtype, bounds)

    def normalize(self) -> Any:
        return self.floor("D")


Table.kinds |= {"series": Series, "array": Array}
