"""The functions of numpy, pandas, scipy and Python that have a rule."""

import functools
import itertools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import scipy.special

from dpspec.definitions._bounds import Bounds, Condition
from dpspec.trace._certifying.derivation import READING, current, is_private, require

from . import cells
from .by_key import ByKey
from .frames import Frame
from .groups import Groups
from .mixed import Mixed
from .operands import FUNCTIONS, listed, public, whole_number
from .rows import Measure, RowLabels, Table
from .series import Array, Column, Series
from .size import Size
from .totals import LookedUp, NoisyLookedUp, Totals, unwrapped, wrapped

_INCREASING = (np.sqrt, np.log, np.log10, np.log2, np.log1p, np.floor, np.ceil, np.rint)
_METHODS = {
    **{np.sum: "sum", np.mean: "mean", np.max: "max", np.argmax: "argmax", np.cumsum: "cumsum"},
    **{np.round: "round", np.abs: "__abs__", np.negative: "__neg__", np.logical_not: "__invert__"},
    **{np.exp: "_exp", math.exp: "_exp", np.shape: "_shape", np.ravel: "ravel"},
    **{pd.isna: "isna", pd.notna: "notna", pd.merge: "merge", pd.pivot_table: "pivot_table"},
}
_REAL_TYPES = {Frame: pd.DataFrame, Series: pd.Series, Array: np.ndarray}


def _for(*functions: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def register(body: Callable[..., Any]) -> Callable[..., Any]:
        FUNCTIONS.update(dict.fromkeys(functions, body))
        return body

    return register


def _method(name: str, value: Any, *args: Any, **options: Any) -> Any:
    require(is_private(value), READING)
    is_frame = isinstance(value, Frame) or type(vars(value).get("_real")) is pd.DataFrame
    require(not (is_frame and name == "sum"), "Releases of pandas differ here. Call `.sum()`.")
    return getattr(value, name)(*args, **options)


def _column(value: Any) -> Column:
    require(isinstance(value, Column), "This function has a rule only for one column of the table.")
    return value  # type: ignore[no-any-return]


def _increasing(function: Any, value: Any) -> Any:
    return _column(value)._each(functools.partial(cells.increasing, function))


FUNCTIONS |= {function: functools.partial(_method, name) for function, name in _METHODS.items()}
FUNCTIONS |= {function: functools.partial(_increasing, function) for function in _INCREASING}


@_for(len)
def _len(value: Any) -> Any:
    return value._shape()[0] if is_private(value) else len(value)


@_for(np.ndim)
def _ndim(value: Any) -> int:
    return len(value._shape())


@_for(np.size)
def _size(value: Any) -> Any:
    return value.size


@_for(isinstance)
def _isinstance(value: Any, kinds: Any) -> bool:
    """Whether a total is an integer or a float may depend on the data."""
    real = type(value._real) if isinstance(value, Totals | Mixed) else _REAL_TYPES[type(value)]
    if value._shape() != () if isinstance(value, Totals) else True:
        return issubclass(real, kinds)
    answers = {issubclass(each, kinds) for each in (int, float, np.int64, np.float64)}
    require(len(answers) == 1, "The type of a total may depend on the data.")
    return answers.pop()


def _cast(kind: type, value: Any) -> Any:
    if isinstance(value, Size):
        return value if kind is float or value._counted else int(value._example())
    if isinstance(value, LookedUp | NoisyLookedUp):
        return value._cast(kind)
    require(isinstance(value, Totals) and value._shape() == (), READING)
    return value.astype(kind)


FUNCTIONS |= {kind: functools.partial(_cast, kind) for kind in (float, int)}


@_for(max)
def _max(*values: Any) -> Any:
    for size, other in itertools.permutations(values, 2) if len(values) == 2 else ():
        if isinstance(size, Size) and size._is_at_least(other):
            return size
    scores = list(values[0] if len(values) == 1 else values)
    return _array(scores).max() if any(map(is_private, scores)) else max(scores)


@_for(np.array, np.asarray)
def _array(value: Any, dtype: Any = None) -> Any:
    if isinstance(value, Column):
        array = value.to_numpy() if isinstance(value, Series) else value
    else:
        array = wrapped(np.array(unwrapped(value), dtype=object))
    return array if dtype is None else array.astype(dtype)


def _gathering(
    function: Callable[..., Any], data: Any, *args: Any, dtype: Any = None, **options: Any
) -> Any:
    """Put totals together."""
    result = wrapped(function(unwrapped(data), *public(args), **public(options)))
    return result if dtype is None else result.astype(dtype)


for _function in (pd.concat, np.concatenate, np.stack):
    FUNCTIONS[_function] = functools.partial(_gathering, _function)


@_for(pd.Series)
def _series(data: Any, index: Any = None, *args: Any, **options: Any) -> Any:
    if type(data) is not Array:
        return _gathering(pd.Series, data, index, *args, **options)
    is_own = isinstance(index, RowLabels) and index._rows.name == data._rows.name
    require(is_own and not args and options.keys() <= {"name"}, "Pass `index=table.index` alone.")
    return Series(data._rows, {public(options.get("name")): data._cells})


@_for(pd.DataFrame)
def _frame(data: Any, *args: Any, **options: Any) -> Any:
    tables = (
        [each for each in data.values() if isinstance(each, Table)] if type(data) is dict else []
    )
    if not tables:
        return _gathering(pd.DataFrame, data, *args, **options)
    require(
        not args and not options and all(type(each) is Series for each in data.values()),
        "Pass series.",
    )
    return Frame(tables[0]._rows, {name: tables[0]._aligned(each) for name, each in data.items()})


@_for(scipy.special.softmax)
def _softmax(scores: Any) -> Any:
    scores = _array(scores)
    weights = (scores - scores.max())._exp()
    return weights / weights.sum()


@_for(np.clip)
def _clip(a: Any, a_min: Any, a_max: Any) -> Any:
    return _column(a).clip(a_min, a_max)


@_for(np.isnan)
def _isnan(value: Any) -> Any:
    return _column(value)._each(lambda each: cells.missing(cells.of_kind(each, "number")))


@_for(np.isfinite)
def _isfinite(value: Any) -> Any:
    largest = np.finfo(float).max
    ends = (Condition(value._cells.name, *end) for end in ((">=", -largest), ("<=", largest)))
    cells.of_kind(_column(value)._cells, "number")
    return value._holding(cells.logical("and", *map(cells.tested, ends)))


@_for(np.nan_to_num)
def _nan_to_num(x: Any, *, nan: Any = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    require(math.isfinite(public(nan)), "Replace NaN with a finite number.")
    values, largest = (
        cells.filled(cells.of_kind(_column(x)._cells, "number"), public(nan)),
        np.finfo(float).max,
    )
    bounds = values.bounds.clipped(-largest, largest)
    for end, other in ((values.bounds.low, neginf), (values.bounds.high, posinf)):
        if math.isinf(end) and other is not None:
            bounds = bounds.either(cells.constant(public(other)).bounds)
    return Array(x._rows, {None: cells.derived(None, [values], "number", values.dtype, bounds)})


@_for(np.count_nonzero)
def _count_nonzero(value: Any) -> Any:
    return _column(value).astype(bool).sum()


@_for(np.select)
def _select(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    first = _column(condlist[0])

    def operand(value: Any) -> cells.Cells:
        return cells.constant(first._aligned(value.to_numpy() if type(value) is Series else value))

    result = operand(default)
    for condition, choice in reversed(list(zip(condlist, choicelist, strict=True))):
        result = cells.chosen(first._aligned(_column(condition)), operand(choice), result)
    return Array(first._rows, {None: result})


@_for(np.where)
def _where(condition: Any, x: Any, y: Any) -> Any:
    return _select([condition], [x], y)


@_for(pd.to_datetime)
def _to_datetime(value: Any, *, errors: Any = None) -> Any:
    require(
        type(value) is Series and value._cells.kind == "time",
        "How text is read as dates depends on the first row.",
    )
    return value.copy()


@_for(pd.to_numeric)
def _to_numeric(value: Any, *, errors: Any = None) -> Any:
    return _column(value)._each(lambda each: cells.of_kind(each, "number"))


class Categorical(Series):
    """pandas's own has no labels, and counts its values in the order of its categories."""

    def value_counts(self) -> Any:  # type: ignore[override]
        return Series(self._rows, self._columns).value_counts(sort=False)

    def __getattribute__(self, name: str) -> Any:
        require(
            name.startswith("_") or name == "value_counts", "Put the categorical in a column first."
        )
        return object.__getattribute__(self, name)


@_for(pd.Categorical)
def _categorical(values: Any, categories: Any, ordered: Any = False) -> Any:
    dtype = pd.CategoricalDtype(public(categories), public(ordered))
    result = Categorical(values._rows, {None: cells.converted(_column(values)._cells, dtype)})
    result._kind = "array"  # type: ignore[misc]
    return result


def _edges(bins: Any) -> Any:
    require(
        np.ndim(public(bins)) == 1, "The edges of the bins would come from the data. List them."
    )
    return bins


@_for(pd.cut)
def _cut(x: Any, bins: Any, right: bool = True, labels: Any = None, **options: Any) -> Any:
    require(type(x) is Series and options.keys() <= {"include_lowest", "ordered"}, "Cut a series.")
    values = cells.settled(cells.of_kind(x._cells, "number"))
    like = pd.cut(pd.Series([0.0]), _edges(bins), public(right), public(labels), **public(options))
    if like.dtype != "category":
        return x._holding(cells.looked_up([values], pd.Series(range(len(bins) - 1))))
    return x._holding(cells.derived(None, [], "category", like.dtype, Bounds()))


@_for(np.digitize)
def _digitize(x: Any, bins: Any, right: bool = False) -> Any:
    public(right)
    values = cells.settled(cells.of_kind(_column(x)._cells, "number"))
    return Array(
        x._rows,
        {None: cells.derived(None, [values], "number", cells.INT, Bounds.of(0, len(_edges(bins))))},
    )


def _binned(
    first: Column, variable: Any, shape: tuple[int, ...], weights: Any, **changes: Any
) -> Any:
    """Return totals of which each row adds to at most one."""
    values = None if weights is None else first._aligned(_column(weights))
    require(values is None or values.has(cells.FLOAT), "Give the weights as floats.")
    measure = Measure.of("sum", values, skips_missing=False)
    totals = [
        measure.total(first._rows, [Condition.equal(variable, n)], **changes)
        for n in range(math.prod(shape))
    ]
    return Totals(np.array(totals, dtype=object).reshape(shape))


@_for(np.histogram)
def _histogram(a: Any, bins: Any = 10, range: Any = None, *, weights: Any = None) -> Any:
    cells.settled(cells.of_kind(_column(a)._cells, "number"))
    require(
        not isinstance(public(bins), str),
        "The edges of the bins would come from the data. List them.",
    )
    _, edges = np.histogram([], bins if public(range) is not None else _edges(bins), range)
    return _binned(a, current().name(), (len(edges) - 1,), weights), edges


@_for(np.histogram2d)
def _histogram2d(x: Any, y: Any, bins: Any, range: Any = None) -> Any:
    for each in (x._cells, _column(x)._aligned(_column(y))):
        cells.settled(cells.of_kind(each, "number"))
    is_listed = np.iterable(public(bins)) and (len(bins) != 2 or all(map(np.iterable, bins)))
    require(
        is_listed or np.shape(public(range)) == (2, 2),
        "The edges would come from the data. List them.",
    )
    counts, *edges = np.histogram2d([], [], bins, range)
    return _binned(x, current().name(), counts.shape, None).astype(float), *edges


@_for(np.bincount)
def _bincount(x: Any, weights: Any = None, minlength: Any = 0) -> Any:
    values = _column(x)._cells
    require(
        values.has(cells.INT) and 0 <= values.bounds.low <= values.bounds.high < public(minlength),
        "The number of bins would come from the data. Clip integers to 0..minlength - 1 first.",
    )
    # With no rows the totals are integers, whatever the weights.
    dtype = "int" if weights is None else "either"
    return _binned(x, values.name, (whole_number(minlength),), weights, dtype=dtype)


@_for(np.sort)
def _sort(a: Any) -> Any:
    result = Array(
        _column(a)._rows.derived(is_ordered=False), {None: cells.of_kind(a._cells, "number")}
    )
    result._is_sorted = True
    return result


@_for(np.searchsorted)
def _searchsorted(a: Any, v: Any, side: str = "left") -> Any:
    if not is_private(a):
        # Each search starts from the last, so in an unsorted list it depends on the row before.
        require(np.all(np.diff(a) >= 0), "Search a sorted list.")
        return _digitize(v, a, side == "left")
    require(type(a) is Array and a._is_sorted, "Search the result of `np.sort`.")
    below = operator.lt if public(side) == "left" else operator.le
    return _array([below(a, each).sum() for each in np.asarray(_edges(v)).tolist()])


@_for(pd.crosstab)
def _crosstab(index: Any, columns: Any, values: Any = None, *, aggfunc: Any = None) -> Any:
    keys = [*listed(index), *listed(columns)]
    require(all(type(key) is Series for key in keys), "Cross series of one table.")
    named = {
        next(iter(key._columns)) or place: keys[0]._aligned(key) for place, key in enumerate(keys)
    }
    require(len(named) == len(keys), "Two keys have one name. Rename one.")
    require(
        not any(isinstance(key.dtype, pd.PeriodDtype | pd.BooleanDtype) for key in named.values()),
        "pandas 2 raises on an empty cross-table of such keys. Use `groupby` and `unstack`.",
    )
    groups = Groups(
        keys[0] if values is None else keys[0]._holding(keys[0]._aligned(values)),
        named,
        observed=True,
    )
    totals = groups.size() if values is None else groups.agg(aggfunc)
    require(isinstance(totals, ByKey), "There is no rule for a cross-table by person.")
    return totals._pivoted(
        len(listed(columns)), 0 if values is None else None, has_fixed_dtype=False
    )
