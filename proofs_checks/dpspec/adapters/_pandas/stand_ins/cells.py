"""Operations on one row at a time. Each is a function of the row alone, and never raises."""

import datetime
import math
import operator
from collections.abc import Callable, Hashable, Iterable
from typing import Any, Literal

import attrs
import numpy as np
import pandas as pd

from dpspec.definitions._bounds import Bounds, Condition
from dpspec.trace._certifying.derivation import Reason, because, current, refuse, require

Kind = Literal["flag", "number", "text", "time", "period", "date", "category", "other"]

INT, FLOAT, BOOL, OBJECT = map(np.dtype, ("int64", "float64", "bool", "object"))
EXACT_IN_A_FLOAT = 2**53
ANY_INTEGER = Bounds(-(2.0**63), 2.0**63, False)
_ANY_INT32 = Bounds(-(2.0**31), 2.0**31, False)
_DOMAINS: dict[Any, float] = {np.sqrt: 0, np.log: 0, np.log10: 0, np.log2: 0, np.log1p: -1}
_ZERO_OR_ONE = Bounds.of(0, 1)
_OVERFLOW = "This could overflow on some tables and not on others. Use `.astype(float)` first."
_LOOSE_ZERO = "Other rows decide if this divides by 0 or by -0. Keep the divisor above 0."
# pandas 2 rounds a result to integers if all of it is this near to them, or nearer.
_NEARLY_WHOLE = 1e-7


@attrs.frozen(eq=False)
class Cells:
    """A column's values. Two with one `name` are equal in every row.

    `dtype` is None where pandas picks it by the values: a number may then be a float, or an
    integer of 32 or 64 bits. `if_true` holds in the rows where the value is not 0.
    """

    name: Hashable
    kind: Kind
    dtype: Any
    bounds: Bounds = attrs.field(factory=Bounds)
    reasons: tuple[Reason, ...] = ()
    if_true: frozenset[Condition] = frozenset()
    if_false: frozenset[Condition] = frozenset()
    is_loose: bool = False
    """Whether other people's rows may decide between 0 and -0, or between None and NaN."""
    memory: Hashable = attrs.field(default=attrs.Factory(lambda self: self.name, takes_self=True))
    """The same for all cells that may be views of one array."""

    def has(self, dtype: np.dtype[Any]) -> bool:
        return isinstance(self.dtype, np.dtype) and self.dtype == dtype

    def given(self, conditions: Iterable[Condition]) -> "Cells":
        bounds, reasons = self.bounds, self.reasons
        for each in conditions:
            bounds = bounds.given(each) if each.variable == self.name else bounds
        if self.kind == "number" and bounds.size < self.bounds.size:
            reasons += because(f"kept within {span(bounds)}")
        return attrs.evolve(self, bounds=bounds, reasons=reasons)


def span(bounds: Bounds) -> str:
    return f"{bounds.low:,.10g}..{bounds.high:,.10g}"


def of_dtype(name: Hashable, dtype: Any) -> Cells:
    """Return a column of which nothing else is known. `str` stands for text held as objects."""
    if isinstance(dtype, pd.CategoricalDtype):
        return Cells(name, "category", dtype)
    if dtype is str or (isinstance(dtype, pd.StringDtype) and dtype.na_value is not pd.NA):
        return Cells(name, "text", OBJECT if dtype is str else dtype)
    if str(dtype) == "bool":
        return flag(name, [])
    if str(dtype) == "int32":
        return Cells(name, "number", None, _ANY_INT32)
    if str(dtype) in ("int64", "float64"):
        return Cells(name, "number", dtype, ANY_INTEGER if dtype == INT else Bounds())
    return Cells(
        name, "time" if isinstance(dtype, np.dtype) and dtype.kind == "M" else "other", dtype
    )


def is_number(value: Any) -> bool:
    if type(value) in (int, np.int64):
        return bool(abs(value) < EXACT_IN_A_FLOAT)
    return type(value) in (float, np.float64)


def constant(value: Any) -> Cells:
    if isinstance(value, Cells):
        return value
    name = current().name("constant", repr(value))
    if isinstance(value, bool | np.bool_):
        return attrs.evolve(flag(name, []), bounds=Bounds.of(int(value)))
    if isinstance(value, str):
        return Cells(name, "text", None)
    require(is_number(value), f"There is no rule for a {type(value).__name__} beside a column.")
    return Cells(name, "number", FLOAT if isinstance(value, float) else INT, Bounds.of(value))


def derived(
    recipe: Hashable, parts: Iterable[Cells], kind: Kind, dtype: Any, bounds: Bounds
) -> Cells:
    """Return a function of the parts. With no recipe, it is like no other column."""
    parts, run = list(parts), current()
    name = run.name(recipe, *(part.name for part in parts)) if recipe else run.name()
    reasons = tuple(dict.fromkeys(reason for part in parts for reason in part.reasons))
    is_loose = any(part.is_loose for part in parts) or (dtype is None and kind == "number")
    return Cells(name, kind, dtype, bounds, reasons, is_loose=is_loose)


def flag(name: Hashable, true: Iterable[Condition], false: Iterable[Condition] = ()) -> Cells:
    own = Condition.equal(name, True)
    if_true, if_false = frozenset([own, *true]), frozenset([own.negated(), *false])
    return Cells(name, "flag", BOOL, _ZERO_OR_ONE, (), if_true, if_false)


def tested(condition: Condition) -> Cells:
    return flag(current().name(condition), [condition], [condition.negated()])


def of_kind(cells: Cells, *kinds: Kind) -> Cells:
    require(
        cells.kind in kinds,
        f"There is no rule for this on a column of {cells.dtype or cells.kind}. It takes a "
        f"{' or a '.join(kinds)}: convert the column first, as by `.astype(float)`.",
    )
    return cells


def settled(cells: Cells) -> Cells:
    """Refuse integers that another person's rows could turn into floats, and so round."""
    require(cells.kind != "other", f"There is no rule for this on a column of {cells.dtype}.")
    require(
        cells.kind != "number" or cells.dtype is not None or cells.bounds.size <= EXACT_IN_A_FLOAT,
        "Whether this column holds integers or floats depends on the data. Clip it, or convert it "
        "with `.astype(float)`.",
    )
    return cells


def label(cells: Cells, value: Any) -> Hashable:
    """Return a value that matches the cells which are equal to it, and no others."""
    kind, is_text = cells.kind, isinstance(value, str)
    if kind == "category":
        listed = list(cells.dtype.categories)
        if value in listed and isinstance(listed[listed.index(value)], str) == is_text:
            return listed.index(value)
        if is_text and all(isinstance(each, str) for each in listed):
            return str(value)
    elif kind == "time" and isinstance(value, datetime.datetime | np.datetime64):
        if (time := pd.Timestamp(value)).tzinfo is None and time == time.floor("s"):
            return int(time.value)
    elif kind == "flag" and isinstance(value, bool | np.bool_):
        return bool(value)
    elif kind == "number" and is_number(value) and abs(value) < EXACT_IN_A_FLOAT:
        return float(value)
    elif (kind, is_text) == ("text", True) or (kind, type(value)) == ("date", datetime.date):
        return value  # type: ignore[no-any-return]
    elif kind == "period" and isinstance(value, pd.Period) and value.freq == cells.dtype.freq:
        return int(value.ordinal)
    return refuse(
        f"{value!r} is not of the same type as the column, which holds {cells.dtype or kind}."
    )


def require_unit(cells: Cells, labels: Any) -> None:
    """Refuse to look for times that have a finer unit than the column's."""
    if cells.kind == "time":
        require(
            np.can_cast(f"datetime64[{getattr(pd.Index(labels), 'unit', 'ns')}]", cells.dtype),
            "pandas converts the column to the finer unit of these times, which raises for far "
            "dates. Give them the column's unit, with `.as_unit`.",
        )


def among(cells: Cells, values: Iterable[Any]) -> Cells:
    return tested(Condition(cells.name, "in", frozenset(label(cells, each) for each in values)))


def missing(cells: Cells) -> Cells:
    return tested(Condition.equal(cells.name, None))


def compared(test: str, cells: Cells, other: Any) -> Cells:
    if test == "!=":
        return negated(compared("==", cells, other))
    if isinstance(other, Cells):
        if test != "==" or cells.kind != "text":
            of_kind(settled(cells), "number", "time", "flag")
        of_kind(settled(other), cells.kind)
        return flag(current().name(test, cells.name, other.name), [])
    if cells.kind == "time" and isinstance(other, str):
        other = pd.Timestamp(other)
    if cells.kind == "flag" and is_number(other):
        cells = converted(cells, FLOAT)
    if test == "==":
        return among(cells, [other])
    of_kind(cells, "number", "time", "period")
    if is_number(other) and math.isinf(other):
        return flag(current().name(), [])
    return tested(Condition(cells.name, test, label(cells, other)))


def negated(cells: Cells) -> Cells:
    name = current().name("not", of_kind(cells, "flag").name)
    return attrs.evolve(flag(name, cells.if_false, cells.if_true), dtype=cells.dtype)


def logical(operation: str, left: Cells, right: Cells) -> Cells:
    name = current().name(operation, of_kind(left, "flag").name, of_kind(right, "flag").name)
    true = left.if_true | right.if_true if operation == "and" else ()
    false = left.if_false | right.if_false if operation == "or" else ()
    return attrs.evolve(
        flag(name, true, false), dtype=right.dtype if left.has(BOOL) else left.dtype
    )


def number(
    recipe: Hashable, parts: list[Cells], bounds: Bounds, *, is_float: bool = False
) -> Cells:
    """Return the result of arithmetic. Integers wrap round where they overflow."""
    require(
        any(part.kind == "number" for part in parts)
        and all(part.kind == "number" or part.has(BOOL) for part in parts),
        "Arithmetic takes columns of numbers. Convert this one first, as by `.astype(float)`.",
    )
    if is_float or any(part.has(FLOAT) for part in parts):
        return derived(recipe, parts, "number", FLOAT, bounds)
    if all(part.dtype is not None for part in parts):
        fits = bounds.size <= EXACT_IN_A_FLOAT
        return derived(recipe, parts, "number", INT, bounds if fits else ANY_INTEGER)
    require(max(bounds.size, *(part.bounds.size for part in parts)) < _ANY_INT32.high, _OVERFLOW)
    return derived(recipe, parts, "number", None, bounds)


def arithmetic(operation: str, left: Cells, right: Cells) -> Cells:
    parts, value = [left, right], right.bounds.low
    if operation in ("add", "sub", "mul", "truediv", "min", "max"):
        function = {"min": min, "max": max}.get(operation) or getattr(operator, operation)
        bounds = left.bounds.combined(function, right.bounds)
        if operation == "truediv" and right.bounds.low <= 0 <= right.bounds.high:
            require(not right.is_loose, _LOOSE_ZERO)
        return number(operation, parts, bounds, is_float=operation == "truediv")
    is_constant = right.bounds == Bounds.of(value) and 0 < value < math.inf
    require(is_constant, "`//`, `%` and `**` have a rule only with a positive constant.")
    if operation == "pow":
        require(value in (2, 0.5), "`**` has a rule only for squares and square roots.")
        bounds = left.bounds.absolute().increasing(math.sqrt if value < 1 else lambda x: x * x)
        return number(operation, parts, bounds.with_gaps(value < 1 and left.bounds.low < 0))
    bounds = Bounds.of(0, value - 1 if left.has(INT) and right.has(INT) else value)
    if operation == "floordiv":
        bounds = left.bounds.increasing(lambda x: x // value if math.isfinite(x) else x)
    has_gaps = left.bounds.may_be_missing or math.isinf(left.bounds.size)
    return number(operation, parts, bounds.with_gaps(has_gaps))


def increasing(function: Callable[..., Any], cells: Cells, *others: Any) -> Cells:
    """Apply a function of numpy's that never falls. Below its domain it gives NaN."""
    least = _DOMAINS.get(function)
    bounds = of_kind(cells, "number").bounds
    if least is not None:
        bounds = bounds.clipped(least, math.inf).with_gaps(bounds.low < least)
    with np.errstate(all="ignore"):
        bounds = bounds.increasing(lambda x: float(function(float(x), *others)))
    is_float = least is not None or cells.has(FLOAT)
    parts = [cells if is_float else attrs.evolve(cells, dtype=None)]
    result = number((function, *others), parts, bounds, is_float=is_float)
    return result if is_float else attrs.evolve(result, memory=cells.memory)


def put_among(cells: Cells, other: Cells) -> Cells:
    """Return what `where` or `clip` puts into a column, unless pandas might round it."""
    if other.kind == "number" and not (cells.has(FLOAT) or other.has(INT)):
        low, high = other.bounds.low, other.bounds.high
        require(
            low == high and not (math.isfinite(low) and 0 < abs(low - round(low)) < _NEARLY_WHOLE),
            "Other rows decide if this is rounded to integers. Use `.astype(float)` first.",
        )
    return other


def _dtype_of_either(cells: Cells, others: list[Cells]) -> Any:
    parts = [cells, *others]
    require(
        all(each.dtype is not None or each.kind != "number" for each in parts)
        or all(each.bounds.size < _ANY_INT32.high for each in parts if each.has(INT)),
        _OVERFLOW,
    )
    is_kept = cells.has(FLOAT) or all(each.has(INT) for each in parts)
    return cells.dtype if is_kept else None


def clipped(cells: Cells, low: Any, high: Any) -> Cells:
    given = [of_kind(constant(end), "number") for end in (low, high) if end is not None]
    given = [put_among(cells, end) for end in given]
    low, high = -math.inf if low is None else low, math.inf if high is None else high
    require(
        is_number(low) and is_number(high) and low <= high, "Clip to two numbers, the lower first."
    )
    bounds = of_kind(cells, "number").bounds.clipped(low, high)
    result = derived(
        ("clip", low, high), [cells, *given], "number", _dtype_of_either(cells, given), bounds
    )
    return attrs.evolve(result, reasons=because(f"clipped to {span(bounds)}"))


def chosen(condition: Cells, first: Cells, second: Cells) -> Cells:
    """Return the first where the condition holds, and the second elsewhere."""
    require(condition.has(BOOL), "The condition must be a comparison, or a column of bool.")
    first, second = first.given(condition.if_true), second.given(condition.if_false)
    parts, bounds = [condition, first, second], first.bounds.either(second.bounds)
    if first.has(BOOL) and second.has(BOOL):
        return flag(derived("where", parts, "flag", BOOL, bounds).name, [])
    of_kind(second, of_kind(first, "number", "text").kind)
    return derived("where", parts, first.kind, _dtype_of_either(first, [second]), bounds)


def filled(cells: Cells, value: Any) -> Cells:
    other = constant(value)
    if isinstance(cells.dtype, pd.BooleanDtype) and isinstance(value, bool):
        return attrs.evolve(flag(current().name("fill", cells.name, value), []), dtype=cells.dtype)
    if cells.kind == "category":
        require(value in list(cells.dtype.categories), "Fill gaps with one of the categories.")
    else:
        of_kind(other, of_kind(cells, "number", "text", "flag").kind)
    if not cells.bounds.may_be_missing:
        return cells
    # pandas 2 turns text that is all missing into floats.
    dtype = None if cells.kind == "text" and isinstance(value, Cells) else cells.dtype
    return derived("fill", [cells, other], cells.kind, dtype, cells.bounds.filled(other.bounds))


def converted(cells: Cells, wanted: Any) -> Cells:
    dtype: Any = str if wanted in (str, "str") else pd.api.types.pandas_dtype(wanted)
    if isinstance(dtype, pd.CategoricalDtype):
        require(dtype.categories is not None, "Categories from the data are private. List them.")
        for each in dtype.categories:
            label(of_kind(cells, "text", "number"), each)
        return derived(None, [cells], "category", dtype, Bounds())
    if dtype is str:
        is_worded = cells.kind == "category" and cells.dtype.categories.inferred_type == "string"
        is_worded |= cells.kind == "text" and cells.dtype is not None and not cells.is_loose
        require(
            is_worded or cells.has(INT) or cells.kind in ("period", "date"),
            "How this column is written as text may depend on the other rows.",
        )
        return derived("str", [cells], "text", None, Bounds())
    if cells.has(dtype):
        return cells
    if dtype == BOOL:
        return flag(current().name("bool", of_kind(cells, "flag", "number").name), cells.if_true)
    require(dtype in (INT, FLOAT), f"There is no rule for converting to {dtype}. Use float or int.")
    bounds = cells.bounds
    if cells.kind != "other" or not pd.api.types.is_any_real_numeric_dtype(cells.dtype):
        of_kind(cells, "flag", "number")
    if dtype == INT:
        is_whole = not bounds.may_be_missing and bounds.size <= EXACT_IN_A_FLOAT
        require(is_whole, "NaN and infinity have no integer. Use `fillna` and `clip` first.")
        bounds = bounds.increasing(math.trunc)
    result = derived(dtype, [cells], "number", dtype, bounds)
    return attrs.evolve(result, if_true=cells.if_true, memory=cells.memory)


def looked_up(parts: list[Cells], values: Any) -> Cells:
    """Return a column whose every cell is in a public series, or is missing."""
    present = values.dropna().tolist()
    if values.dtype in (INT, FLOAT) and all(map(is_number, present)):
        return derived(None, parts, "number", None, Bounds.of(*present, math.nan))
    is_text = of_dtype(None, values.dtype).kind == "text" or values.dtype == object
    is_text &= all(isinstance(each, str | float | None) for each in values)
    is_text &= all(isinstance(each, str) for each in present)
    return derived(None, parts, "text" if is_text else "other", None, Bounds())


def any_of_equals(cells: Cells) -> Cells:
    """Return cells that other people's rows may swap for equal ones: -0 for 0, or NaN for None."""
    return attrs.evolve(cells, is_loose=True)


def where_found(cells: Cells) -> Cells:
    """Return a column whose every cell is one of these, or is missing."""
    kind = cells.kind if cells.kind in ("number", "text") else "other"
    dtype = cells.dtype if cells.has(FLOAT) else None
    return derived(None, [cells], kind, dtype, cells.bounds.with_gaps())
