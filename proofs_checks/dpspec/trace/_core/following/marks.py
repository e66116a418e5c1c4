"""Marked noise: numbers and arrays that report being scaled, compared or added to a value.

A mark is a subclass with no state. What it stands for is kept by the run, so outside that run it
is an ordinary number. Whatever is not followed here gives an ordinary result: a lost mark makes
the outputs differ, and can never make them agree.
"""

import math
import operator
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache, partial
from types import FrameType
from typing import Any, Literal

import attrs
import numpy as np

from dpspec._registry import Adapter, adapter_of, loaded

from . import arithmetic, coins, formulas, handmade, mixed, signs
from .arithmetic import Operand, Operation, as_numbers
from .coins import Relation
from .noise import Array, Noise, recognised
from .run import Run, current
from .sites import is_watched

OPERATIONS: tuple[Operation, ...] = ("add", "sub", "mul", "truediv")
_UFUNCS: dict[Any, Operation] = {ufunc: name for name, ufunc in arithmetic.UFUNCS.items()}
_COMPARISONS = tuple(coins.MIRRORED)
_COMPARING: dict[Any, Relation] = dict(
    zip((np.less, np.less_equal, np.greater, np.greater_equal), _COMPARISONS, strict=True)
)
_ROUNDING = {np.rint, np.floor, np.ceil}
_SIGNS = {np.negative: -1.0, np.positive: 1.0, operator.neg: -1.0, operator.pos: 1.0}
_REARRANGING = ("__getitem__", "reshape", "ravel", "flatten", "squeeze", "transpose", "copy")
# These only move entries about, so that noise may be found again in what they return.
_GATHERING = {
    *(np.concatenate, np.stack, np.hstack, np.vstack, np.column_stack, np.append, np.where),
    *(np.copy, np.atleast_1d, np.atleast_2d, np.expand_dims, np.triu, np.tril, np.diag),
}
_DELEGATING = {np.reshape, np.ravel, np.squeeze, np.transpose, np.round, np.around}
_MARKABLE = {float, int, np.float64, np.float32, np.int64, np.ndarray}
_LARGEST_INTEGER = np.iinfo(np.int64).max
# A float would add a subclass of int without asking it, and so would numpy 1's one of float.
_BASES: dict[type, type] = {int: np.int64} | ({float: np.float64} if np.__version__ < "2" else {})
_plain_types: dict[type, Any] = {}


def is_marked(value: object) -> bool:
    return type(value) in _plain_types


def plain(value: Any) -> Any:
    kind = _plain_types.get(type(value))
    if kind is None:
        return value
    if kind is np.ndarray:
        return np.ndarray.view(value, np.ndarray)
    is_float = issubclass(kind, float | np.floating)
    return kind(kind.__float__(value) if is_float else np.int64.__int__(value))


def noise_in(run: Run | None, value: Any) -> Noise | None:
    """Return the noise that `value` is in this run, unless it has been edited since."""
    if run is None or (entry := run.marks.get(id(value))) is None:
        return None
    noise = entry[1]
    if isinstance(value, np.ndarray) and not np.array_equal(plain(value), noise.values):
        return None
    return noise


def with_outcome(run: Run, outcome: Operand, drawn: Any) -> Any:
    """Return `drawn` holding the outcome's numbers, and marked if that is noise."""
    if isinstance(outcome, Noise):
        return mark(run, with_outcome(run, outcome.values, drawn), outcome)
    if isinstance(drawn, np.ndarray):
        drawn[...] = outcome
        return drawn
    return type(drawn)(outcome.item())


def mark(run: Run, value: Any, noise: Noise) -> Any:
    plain_type: type = type(value)
    if plain_type not in _MARKABLE or (plain_type is int and abs(value) > _LARGEST_INTEGER):
        return value
    kind = _marked_type(plain_type)
    marked = value.view(kind) if isinstance(value, np.ndarray) else kind(value)
    noise = attrs.evolve(noise, values=np.array(value))
    run.marks[id(marked)] = marked, noise
    if noise.law not in ("uniform", "derived"):
        run.unadded_noise.append(noise)
    return marked


def markable(array: Any) -> Any:
    """Return an array of floats that can be marked in place, once it holds noise."""
    is_plain = type(array) is np.ndarray and array.dtype.kind == "f"
    return array.view(_marked_type(np.ndarray)) if is_plain else array


def filled(run: Run | None, buffer: Any, result: Any) -> Any:
    """Return `result`, which was written into `buffer`, and give the buffer its mark too."""
    if run and is_marked(buffer) and (noise := noise_in(run, result)) is not None:
        run.marks[id(buffer)] = buffer, noise
    return result


def transformed(function: Any, arguments: Sequence[Any], result: Any) -> Any:
    """Return `result`, which is `function` of each entry, marked if it is a formula of draws."""
    run = current.run
    if run is None or not run.is_marking or not any(noise_in(run, each) for each in arguments):
        return result
    with np.errstate(all="ignore"), run.own_work(function.__name__):
        given = [noise_in(run, each) or as_numbers(plain(each)) for each in arguments]
        operands = [each for each in given if each is not None]
        if len(operands) < len(given) or type(result) not in _MARKABLE:
            return result
        noise = handmade.applied(run, function, operands, np.asarray(result))
    return result if noise is None else mark(run, result, noise)


def marked_if_noise(run: Run, value: Any) -> Any:
    """Return a new array marked, if it is made of noise that has not been added yet."""
    noise = recognised(value, run.unadded_noise) if type(value) is np.ndarray else None
    return value if noise is None else mark(run, value, noise)


def gathered(run: Run, source: Any, array: Any) -> Any:
    """Return `array`, which numpy has made of `source`, marked if that was noise."""
    noise = noise_in(run, source)
    if noise is not None and noise.values.shape == np.shape(array):
        return _converted(source, plain(array))
    if type(source) in (list, tuple) and source and np.shape(array) == (len(source),):
        parts = [noise_in(run, member) for member in source]
        if (stacked := Noise.stacked(parts, array)) is not None:
            return mark(run, array, stacked)
    return marked_if_noise(run, array)


@lru_cache(maxsize=1024)
def _adapter_of_operand(kind: type) -> Adapter | None:
    """Return the adapter that follows this type's arithmetic, as for a series or a tensor."""
    return next((each for each, _ in loaded() if each.is_operand and each.is_operand(kind)), None)


def _is_foreign(value: Any) -> bool:
    kind: type = type(value)
    return _adapter_of_operand(kind) is not None


def _converter(value: Any, direction: Literal["from_numpy", "to_numpy"]) -> Any:
    kind: type = type(value)
    return getattr(_adapter_of_operand(kind), direction, None)


def is_tensor(value: Any) -> bool:
    return _converter(value, "to_numpy") is not None


def numbers_of(value: Any) -> Array | None:
    """Return real numbers as an array, which shares a tensor's memory if it can, or else None."""
    entries = (_converter(value, "to_numpy") or plain)(value)
    return None if entries is None and is_tensor(value) else as_numbers(entries)


def _adds_zero(caller: FrameType) -> bool:
    adapter = adapter_of(caller.f_globals.get("__name__"))
    return adapter is not None and adapter.adds_zero


def _combined(operation: Operation, left: Any, right: Any, compute: Callable[[], Any]) -> Any:
    run = current.run
    if run is None or not run.is_marking or not (noise_in(run, left) or noise_in(run, right)):
        return compute()
    # A sum() starts from 0, and some libraries add a `loc` whether or not one was given.
    may_be_no_value = (type(left) is int and left == 0) or _adds_zero(sys._getframe(2))
    # Copied, since the operation may overwrite them.
    first, second = (
        each.copy() if isinstance(each, np.ndarray) else each
        for each in (noise_in(run, side) or as_numbers(plain(side)) for side in (left, right))
    )
    result = compute()
    numbers = as_numbers(result)
    if first is None or second is None or numbers is None:
        return result
    if isinstance(result, np.ndarray) and type(result) is not np.ndarray:
        return result  # A subclass, such as a masked array, has arithmetic of its own.
    if type(result) is int and abs(result) > _LARGEST_INTEGER:  # A float would hide its shift.
        return result
    outcome = arithmetic.apply(
        run, operation, first, second, numbers, may_be_no_value=may_be_no_value
    )
    if isinstance(outcome, Noise):
        return mark(run, result, outcome)
    return result if outcome is numbers else with_outcome(run, outcome, result)


def _operator(operation: Operation, reflected: bool) -> Callable[[Any, Any], Any]:
    def method(self: Any, other: Any) -> Any:
        if _is_foreign(other) and not reflected:
            return NotImplemented
        left, right = (other, self) if reflected else (self, other)
        compute = partial(getattr(operator, operation), plain(left), plain(right))
        return _combined(operation, left, right, compute)

    return method


def compared(
    run: Run | None, relation: Relation, sides: Sequence[Any], noises: Sequence[Any], result: Any
) -> Any:
    """Return the `result` of comparing two sides, as the run has it if just one is noise."""
    if all(noises):  # A formula of other draws is then the threshold.
        noises = [None if each.formula or each.mixing else each for each in noises]
    if run is None or bool(noises[0]) == bool(noises[1]):
        return result
    threshold, answers = numbers_of(sides[bool(noises[0])]), numbers_of(result)
    if threshold is None or answers is None:
        return result
    relation = relation if noises[0] else coins.MIRRORED[relation]
    own = answers.astype(bool)
    outcome = coins.compared(run, noises[0] or noises[1], relation, threshold, own)
    if np.array_equal(outcome, own):
        return result
    if is_tensor(result):
        return result ^ _converter(result, "from_numpy")(np.asarray(outcome != own))
    return result ^ (outcome != own) if _is_foreign(result) else with_outcome(run, outcome, result)


def _compared(relation: Relation, sides: Sequence[Any], result: Any) -> Any:
    run = current.run
    return compared(run, relation, sides, [noise_in(run, side) for side in sides], result)


def _comparison(name: Relation, self: Any, other: Any) -> Any:
    return _compared(name, (self, other), getattr(operator, name)(plain(self), plain(other)))


def looked_up(run: Run | None, table: Any, value: Any, side: str, found: Any) -> Any:
    """Return the place of a value in a sorted table, as the run has it if the value is noise."""
    noise = noise_in(run, value)
    if run is None or noise is None or noise_in(run, table):
        return found
    if (numbers := numbers_of(table)) is None:
        return found
    return with_outcome(run, coins.looked_up(run, noise, numbers, side, np.array(found)), found)


def _searched(found: Any, a: Any, v: Any, side: str = "left", sorter: Any = None) -> Any:
    table = a if sorter is None else np.asarray(plain(a))[sorter]
    return looked_up(current.run, table, v, side, found)


def _digitized(found: Any, x: Any, bins: Any, right: bool = False) -> Any:
    return looked_up(current.run, bins, x, "left" if right else "right", found)


def _derived(source: Any, result: Any, derive: Callable[[Noise, Array], Noise | None]) -> Any:
    run = current.run
    noise = noise_in(run, source)
    derived = noise and derive(noise, np.asarray(result))
    return mark(run, result, derived) if run and derived else result


def _signed(function: Any, self: Any, **options: Any) -> Any:
    result = function(plain(self), **options)
    return _derived(self, result, lambda noise, values: noise.times(_SIGNS[function], values))


def _rounded(function: Any, self: Any, *digits: Any, **options: Any) -> Any:
    result = function(plain(self), *digits, **options)
    to_integers = not any(digits) and not options.get("decimals") and options.get("out") is None
    return _derived(self, result, Noise.rounded) if to_integers else result


def _converted(self: Any, result: Any) -> Any:
    def derive(noise: Noise, values: Array) -> Noise | None:
        is_kept = values.dtype.kind == "f" or (values.dtype.kind == "i" and noise.is_integral())
        return attrs.evolve(noise, values=values) if is_kept else None

    return _derived(self, result, derive)


class _MarkKeepingType(type):
    """Lets a mark through `float(noise)` and `int(noise)`, which can only return the exact type.

    The two names are shadowed in the modules that need it, for the length of one call. Each pair is
    then also run without the shadows, to show that the code does the same.
    """

    real: type

    def __call__(cls, *args: Any, **options: Any) -> Any:
        if len(args) != 1 or not is_marked(value := args[0]):
            return cls.real(*args, **options)
        result = cls.real(plain(value))
        return _converted(value, result) if np.ndim(value) == 0 else result

    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, cls.real)

    def __subclasscheck__(cls, kind: type) -> bool:
        return issubclass(kind, cls.real)

    def __eq__(cls, other: object) -> bool:
        return other is cls or other == cls.real

    def __hash__(cls) -> int:
        return hash(cls.real)


CASTS = [
    _MarkKeepingType(kind.__name__, (kind,), {"real": kind, "dtype": np.dtype(kind)})
    for kind in (float, int)
]


def _cast_losing_mark(kind: type, self: Any) -> Any:
    run, caller = current.run, sys._getframe(2)
    if run is not None and noise_in(run, self) and (is_watched(caller) or _adds_zero(caller)):
        run.casts[id(caller.f_globals)] = caller.f_globals
    return kind(plain(self))


def _moved(self: Any, move: Callable[[Any], Any]) -> Any:
    return _derived(self, move(plain(self)), lambda noise, values: noise.rearranged(move, values))


def _rearranged(name: str, self: Any, *args: Any, **options: Any) -> Any:
    return _moved(self, lambda array: getattr(array, name)(*map(plain, args), **options))


def _entries(self: Any) -> Iterator[Any]:
    run = current.run
    noise = noise_in(run, self)
    for index, entry in enumerate(plain(self)):
        if run and noise:
            yield mark(run, entry, noise.rearranged(operator.itemgetter(index), np.asarray(entry)))
        else:
            yield entry


def _as_list(self: Any) -> Any:
    if not noise_in(current.run, self):
        return plain(self).tolist()
    return [_as_list(row) for row in self] if self.ndim else _rearranged("item", self)


def _array_ufunc(self: Any, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
    buffer = options.get("out", [None])[0]
    if "out" in options:
        options["out"] = tuple(map(plain, options["out"]))
    compute = partial(getattr(ufunc, method), *map(plain, inputs), **options)
    if ufunc is np.add and method == "accumulate" and buffer is None:
        axis = options.get("axis", 0)
        return _derived(self, compute(), lambda noise, sums: mixed.cumulated(noise, axis, sums))
    if method != "__call__" or options.keys() - {"out"}:
        return compute()
    if ufunc in _UFUNCS:
        if (tensors := list(filter(is_tensor, inputs))) and not options:
            convert = _converter(tensors[0], "from_numpy")
            sides = (convert(each) if isinstance(each, np.ndarray) else each for each in inputs)
            return getattr(operator, _UFUNCS[ufunc])(*sides)
        if any(map(_is_foreign, inputs)):
            return NotImplemented if "out" not in options else compute()
        return filled(current.run, buffer, _combined(_UFUNCS[ufunc], inputs[0], inputs[1], compute))
    if ufunc.__name__ in formulas.FUNCTIONS and not options:
        return transformed(ufunc, inputs, compute())
    if ufunc is np.matmul and not options:
        return _multiplied(inputs[0], inputs[1], compute())
    if ufunc in _SIGNS and not options:
        return _signed(ufunc, inputs[0])
    if ufunc in _ROUNDING and not options:
        return _rounded(ufunc, inputs[0])
    if ufunc in _COMPARING:
        return _compared(_COMPARING[ufunc], inputs, compute())
    return compute()


def _multiplied(left: Any, right: Any, result: Any) -> Any:
    """Return the product of noise and a matrix, in either order."""
    is_left = noise_in(current.run, left) is not None
    source, other = (left, right) if is_left else (right, left)
    if (matrix := as_numbers(plain(other))) is None or not (is_left or np.ndim(result) == 1):
        return result
    rows = matrix if is_left else matrix.T
    return _derived(source, result, lambda noise, values: mixed.multiplied(noise, rows, values))


def _selected(run: Run, picks: Any, one: Any, other: Any, result: Any) -> Any:
    first, second = noise_in(run, one), noise_in(run, other)
    picks = np.asarray(plain(picks), bool)
    noise = first and second and signs.selected(run, picks, first, second, result)
    return mark(run, result, noise) if noise else marked_if_noise(run, result)


def _unmarked(value: Any) -> Any:
    return type(value)(map(_unmarked, value)) if type(value) in (list, tuple) else plain(value)


def _array_function(self: Any, function: Any, _: Any, args: Any, options: Any) -> Any:
    run = current.run
    if function in _DELEGATING and args and args[0] is self:
        if function in (np.round, np.around):
            return _rounded(function, *args, **options)
        return _moved(self, lambda array: function(array, *args[1:], **options))
    if function.__name__ == "cumsum":
        return function._implementation(*args, **options)
    plain_options = {name: _unmarked(value) for name, value in options.items()}
    result = function._implementation(*_unmarked(args), **plain_options)
    if function is np.searchsorted:
        return _searched(result, *args, **options)
    if function is np.digitize:
        return _digitized(result, *args, **options)
    if function is np.where and run and args[1:]:
        return _selected(run, args[0], args[1], args[2], result)
    if function is np.dot and not options and len(args) == 2 and np.ndim(result) == 1:
        return _multiplied(args[0], args[1], result)
    return marked_if_noise(run, result) if run and function in _GATHERING else result


def _method(function: Callable[..., Any], *first: Any) -> Callable[..., Any]:
    return lambda self, *args, **options: function(*first, self, *args, **options)


@cache
def _marked_type(kind: type) -> Any:
    methods: dict[str, Any] = {
        "__slots__": (),
        "__hash__": None if kind is np.ndarray else lambda self: hash(plain(self)),
        "__repr__": lambda self: repr(plain(self)),
        "__reduce_ex__": lambda self, protocol: (_unmarked, (plain(self),)),
        "__array_ufunc__": _array_ufunc,
        "__array_function__": _array_function,
        "__float__": _method(_cast_losing_mark, float),
        "__int__": _method(_cast_losing_mark, int),
    }
    if kind is not np.ndarray:
        methods["__abs__"] = lambda self: transformed(np.absolute, [self], abs(plain(self)))
        methods |= {f"__{name}__": _method(_comparison, name) for name in _COMPARISONS}
        methods |= {f"__{name}__": _operator(name, False) for name in OPERATIONS}
        methods |= {f"__r{name}__": _operator(name, True) for name in OPERATIONS}
        methods |= {f"__{f.__name__}__": _method(_signed, f) for f in (operator.neg, operator.pos)}
        methods |= {
            f"__{f.__name__}__": _method(_rounded, f) for f in (round, math.floor, math.ceil)
        }
    if kind not in (float, int):
        methods |= {name: _method(_rearranged, name) for name in (*_REARRANGING, "item")}
        methods["round"] = _method(_rounded, np.round)
        methods["tolist"] = _as_list
        methods["astype"] = lambda self, *a, **k: _converted(self, plain(self).astype(*a, **k))
    if kind is np.ndarray:
        methods["__iter__"] = _entries
        methods["T"] = property(_method(_rearranged, "transpose"))
    marked = type(kind.__name__, (_BASES.get(kind, kind),), methods)
    _plain_types[marked] = kind
    return marked
