"""Private numbers under public labels. pandas and numpy themselves align and rearrange them."""

import math
import operator
from collections.abc import Callable, Iterator
from typing import Any

import attrs
import numpy as np
import pandas as pd

from dpspec.trace._certifying.derivation import READING, StandIn, current, is_private, require, rule
from dpspec.trace._certifying.flow import Flow

from .cells import FLOAT, INT, is_number
from .entries import Entry, Exact, Largest, Noise, choose_largest
from .mixed import Flaws, Mixed
from .operands import OVERWRITTEN, Indexer, Operand, public, whole_number
from .size import Size

MAX_ENTRIES = 20_000
_ARRAYS = (np.ndarray, pd.Series, pd.DataFrame)
_FLATTENING = ("reshape", "ravel", "flatten")
# None of these looks at a value, or at a dtype.
_REARRANGING = (
    *(*_FLATTENING, "squeeze", "transpose", "tolist", "to_list", "to_dict"),
    *("items", "keys", "get", "reindex", "sort_index", "rename", "rename_axis", "reset_index"),
    *("set_index", "to_frame", "unstack", "drop", "item"),
)
_DESCRIBING = ("shape", "size", "ndim", "index", "columns", "name", "values", "T")


def entries(real: Any) -> list[Any]:
    cells = np.asarray(real, dtype=object).ravel().tolist() if isinstance(real, _ARRAYS) else [real]
    require(
        not any(isinstance(each, Entry) and _owner(each).is_overwritten for each in cells),
        OVERWRITTEN,
    )
    return cells


def _has_either_dtype(cell: Any) -> bool:
    return isinstance(cell, Exact) and cell.dtype == "either"


def _owner(entry: Entry) -> Entry:
    return entry if entry.viewed is None else entry.viewed


def _view(entry: Any, **changes: Any) -> Any:
    """A conversion that has nothing to do may give the same array back."""
    view = attrs.evolve(entry, **changes)
    view.viewed = _owner(entry)
    return view


def wrapped(real: Any) -> Any:
    """Return a stand-in for all that holds an entry. The rest is ordinary."""
    if type(real) in (list, tuple):
        return type(real)(map(wrapped, real))
    if type(real) is dict:
        return {key: wrapped(value) for key, value in real.items()}
    if isinstance(real, Iterator):
        return iter(wrapped(list(real)))
    for axis in getattr(real, "axes", ()) if isinstance(real, _ARRAYS) else ():
        require(not any(isinstance(each, Entry) for each in axis), READING)
    cells = entries(real)
    is_nested = any(isinstance(each, (list, tuple, dict, *_ARRAYS)) for each in cells)
    require(not is_nested, "Keep one number or text in each cell.")
    if any(isinstance(each, Entry) for each in cells):
        return Totals(real)
    if isinstance(real, np.ndarray):
        return np.array(real.tolist()) if real.dtype == object else real
    return real.infer_objects() if isinstance(real, pd.Series | pd.DataFrame) else real


def unwrapped(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(unwrapped, value))
    if type(value) is dict:
        return {key: unwrapped(each) for key, each in value.items()}
    if isinstance(value, Size):
        return value._monomial
    if isinstance(value, Totals | LookedUp):
        return value._live()
    # A count is one of Python's integers, which takes the dtype of the other operand.
    dtypes = value.dtypes if type(public(value)) is pd.DataFrame else [getattr(value, "dtype", INT)]
    require(
        all(dtype in (INT, FLOAT) or dtype.kind not in "iufc" for dtype in dtypes),
        "Beside narrow numbers a total could overflow. Convert them with `.astype(float)`.",
    )
    return value


class Totals(Operand):
    _noun = "totals that have had no noise"
    _counted: Any = None
    """The rows, if this is their number."""
    _is_overwritten = False

    def __init__(self, real: Any) -> None:
        require(len(entries(real)) <= MAX_ENTRIES, f"There are over {MAX_ENTRIES:,} totals.")
        self._real = real
        is_frame = isinstance(real, pd.DataFrame)
        for column in (column for _, column in real.items()) if is_frame else [real]:
            cells = np.asarray(column, dtype=object).ravel() if isinstance(column, _ARRAYS) else ()
            require(
                all(isinstance(c, Entry) and getattr(c, "dtype", None) != "int" for c in cells)
                or not any(map(_has_either_dtype, cells)),
                "The data decides if the numbers here are integers or floats. Call "
                "`.astype(float)` on the totals first.",
            )

    def _live(self) -> Any:
        entries(self._real)
        return self._real

    def _shape(self) -> Any:
        return getattr(self._real, "shape", ())

    def _each(self, function: Callable[[Any], Any]) -> Any:
        real = self._live()
        if isinstance(real, Entry):
            return wrapped(function(real))
        each = np.frompyfunc(function, 1, 1)
        cells = each(np.asarray(real, dtype=object))
        if isinstance(real, pd.Series):
            return wrapped(pd.Series(cells, real.index, name=real.name))
        return wrapped(pd.DataFrame(cells, *real.axes) if isinstance(real, pd.DataFrame) else cells)

    def _exact(self, function: Callable[[Exact], Any]) -> Any:
        require(all(isinstance(each, Exact) for each in entries(self._real)), READING)
        return self._each(function)

    def _operate(self, name: str, other: Any, is_reflected: bool) -> Any:
        require(name in ("add", "sub", "mul", "truediv"), READING)
        if isinstance(other, Operand) and not isinstance(other, Totals):
            return other._operate(name, self, not is_reflected)
        mine, theirs = self._live(), unwrapped(other)
        if isinstance(theirs, np.generic | np.ndarray) and not theirs.ndim:
            theirs = theirs.item()
        is_zero = name == "add" and is_number(theirs) and theirs == 0
        if is_zero and all(isinstance(each, Noise) for each in entries(mine)):
            return Totals(mine)
        sides = (theirs, mine) if is_reflected else (mine, theirs)
        return wrapped(getattr(operator, name)(*sides))

    def _overwrite(self, result: Any) -> None:
        old, new = self._real, result._real if isinstance(result, Totals) else result
        axes = zip(getattr(old, "axes", ()), getattr(new, "axes", ()), strict=False)
        require(
            not isinstance(old, _ARRAYS)
            or (type(new) is type(old) and all(one.equals(other) for one, other in axes)),
            "In place this keeps the old labels. Write `x = x + y` for `x += y`.",
        )
        self._is_overwritten = True
        for each in entries(self._real) if isinstance(self._real, _ARRAYS) else ():
            require(
                type(self._real) is not np.ndarray or not _has_either_dtype(each),
                "This raises where the totals are integers. Write `x = x + y` for `x += y`.",
            )
            if isinstance(each, Entry):
                _owner(each).is_overwritten = True

    def __getattr__(self, name: str) -> Any:
        if name in _DESCRIBING[:3] and isinstance(self._real, Entry):
            return getattr(np.float64(), name)
        is_column = not hasattr(pd.DataFrame, name) and name in getattr(self._real, "columns", ())
        if name in _DESCRIBING or is_column:
            return wrapped(getattr(self._live(), name))
        return Operand.__getattr__(self, name)

    def __getitem__(self, key: Any) -> Any:
        return wrapped(self._live()[_label(key)])

    @property
    def loc(self) -> Indexer:
        return Indexer(lambda key: wrapped(self._live().loc[_label(key)]))

    @property
    def iloc(self) -> Indexer:
        return Indexer(lambda key: wrapped(self._live().iloc[_label(key)]))

    def __iter__(self) -> Any:
        return wrapped(iter(self._live()))

    def __setitem__(self, name: Any, value: Any) -> None:
        require(not self._is_overwritten, OVERWRITTEN)
        real = self._real  # In `table[name] += x` the old column has just been overwritten.
        require(isinstance(real, pd.DataFrame) and isinstance(name, str), "Set a column, by name.")
        self._real = real = real.copy()
        if isinstance(value, Totals):
            real[name] = value._live()
            return
        require(all(type(key) is str for key in real.columns), "Name every column with text.")
        columns = {key: wrapped(real[key]) for key in real.columns if key != name}
        totals = {key: each for key, each in columns.items() if isinstance(each, Totals)}
        for key in totals:
            real[key] = 0.0
        object.__setattr__(self, "__class__", Mixed)
        Mixed.__init__(self, real, Flaws(frozenset(totals)), totals)  # type: ignore[arg-type]
        self[name] = value

    def assign(self, **columns: Any) -> Any:
        copy = Totals(self._live())
        for name, value in columns.items():
            is_function = callable(value) and not is_private(value)
            require(current().influence.is_own_function(value) or not is_function, READING)
            copy[name] = value(copy) if is_function else value
        return copy

    def apply(self, function: Any) -> Any:
        is_own = current().influence.is_own_function(function)
        require(
            is_own and isinstance(self._real, pd.Series), "Apply a function of yours to a series."
        )
        results = [unwrapped(function(each)) for each in self]
        return wrapped(pd.Series(results, self._real.index, object, self._real.name))

    map = apply

    def copy(self) -> Any:
        return self._each(lambda cell: attrs.evolve(cell) if attrs.has(type(cell)) else cell)

    def to_numpy(self, dtype: Any = None) -> Any:
        return wrapped(np.asarray((self if dtype is None else self.astype(dtype))._live()))

    def astype(self, dtype: Any) -> Any:
        wanted = np.dtype(dtype)
        require(wanted in (INT, FLOAT), f"There is no rule for converting totals to {wanted}.")

        def converted(each: Any) -> Any:
            if not isinstance(each, Entry):
                return wanted.type(each).item()
            if wanted == FLOAT:
                return _view(each, dtype="float") if isinstance(each, Exact) else each
            is_whole = isinstance(each, Exact) and each.is_whole_number and each.present()
            require(
                is_whole or getattr(each, "law", "") == "discrete-laplace", "Round after the noise."
            )
            return _view(each, dtype="int") if is_whole else each

        return self._each(converted)

    def fillna(self, value: Any) -> Any:
        require(is_number(value) and value == 0, "Fill the totals of empty groups with 0.")
        return self._exact(lambda each: _view(each, may_be_missing=False))

    def __neg__(self) -> Any:
        return self._operate("mul", -1, False)

    def abs(self) -> Any:
        return self._exact(abs)

    __abs__ = abs

    def _exp(self) -> Any:
        require(all(isinstance(each, Entry) for each in entries(self._real)), READING)
        return self._each(lambda each: each.exp())

    def sum(self, axis: Any = ...) -> Any:
        real = self._live()
        cells = (each for each in entries(real) if not isinstance(each, Entry))
        require(all(is_number(c) and math.isfinite(c) for c in cells), "Sum numbers, with no gaps.")
        if not isinstance(real, pd.DataFrame):
            axis = None if public(axis) is ... else axis
            return wrapped(np.add.reduce(np.asarray(real, dtype=object), axis=axis))
        axis = {...: 0, 0: 0, 1: 1}[axis]
        return wrapped(pd.Series(np.add.reduce(real.to_numpy(object), axis), real.axes[1 - axis]))

    def cumsum(self) -> Any:
        require(len(self._shape()) == 1, "`cumsum` has a rule only for one column.")
        sums = iter(np.cumsum(np.asarray(self._live(), dtype=object)))
        return self._exact(lambda _: next(sums))

    def max(self) -> Any:
        scores = entries(self._real)
        require(len(self._shape()) == 1 and all(isinstance(s, Exact) for s in scores), READING)
        return Totals(Largest(tuple(scores)))

    def argmax(self) -> int:
        return choose_largest(entries(self._real))

    def idxmax(self) -> Any:
        require(isinstance(self._real, pd.Series), READING)
        return self._real.index[self.argmax()]

    def nlargest(self, n: int = 5) -> "Leaders":
        require(isinstance(self._real, pd.Series), READING)
        return Leaders(self._live(), min(whole_number(n), len(self._real)))


class LookedUp(Operand):
    """From `get(key, 0)`: one of numpy's numbers if the key has rows, and Python's if not."""

    _noun = "a total whose type shows if its key has rows: put it in `float(...)` first"

    def __init__(self, real: Exact) -> None:
        self._real = real

    def _live(self) -> Exact:
        return self._real

    def _shape(self) -> tuple[()]:
        return ()

    def _cast(self, kind: type) -> Any:
        return Totals(self._real).astype(kind)

    def _overwrite(self, result: Any) -> None:
        """A number is replaced, and not changed."""

    def _operate(self, name: str, other: Any, is_reflected: bool) -> Any:
        other = Totals(other._real) if type(other) is LookedUp else other
        result = Totals(self._real)._operate(name, other, is_reflected)
        if np.ndim(getattr(result, "_real", result)):
            return result
        if isinstance(result, Totals):
            return LookedUp(result._real)
        current().flow &= ~Flow.NOISY
        return NoisyLookedUp(result)


class NoisyLookedUp(StandIn):
    _noun = "a noisy total whose type shows if its key has rows: put it in `float(...)` first"

    def __init__(self, value: float) -> None:
        self._value = value

    def _cast(self, kind: Any) -> Any:
        current().flow |= Flow.NOISY
        return kind(self._value)

    def __round__(self) -> Any:
        return self._cast(round)


class Leaders(StandIn):
    _noun = "the largest scores, of which only the `.index` can be released"

    def __init__(self, scores: Any, count: int) -> None:
        self._scores, self._count = scores, count

    @property
    def index(self) -> Any:
        choose_largest(entries(self._scores), self._count)
        return self._scores.index[: self._count]


def _label(key: Any) -> Any:
    """pandas would call a function with the entries themselves."""
    require(not any(map(callable, key if type(key) is tuple else [key])), READING)
    return public(key)


def _rearranging(name: str) -> Any:
    def rearranged(self: Totals, *args: Any, **options: Any) -> Any:
        require(options.keys().isdisjoint({"inplace", "method", "key", "into", "order"}), READING)
        # A stand-in's cells may lie in another order in memory.
        require(name not in _FLATTENING or not any(isinstance(a, str) for a in args), READING)
        # pandas would read each column only when its turn comes.
        self._is_overwritten |= name == "items"
        return wrapped(getattr(self._live(), name)(*_label(args), **public(options)))

    return rule(rearranged, name)


for _name in _REARRANGING:
    setattr(Totals, _name, _rearranging(_name))
