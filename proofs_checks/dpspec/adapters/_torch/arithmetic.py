"""Following noise through torch's arithmetic. A marked tensor is a plain one that the run knows.

As with numpy's marks, whatever is not followed here loses the mark, which can only make two runs
differ.
"""

import sys
import weakref
from collections.abc import Callable
from functools import partial
from typing import Any

import attrs
import numpy as np

from dpspec.trace._core.following import arithmetic, marks
from dpspec.trace._core.following.arithmetic import Operand, Operation
from dpspec.trace._core.following.coins import Relation, looked_up
from dpspec.trace._core.following.marks import is_tensor, numbers_of
from dpspec.trace._core.following.noise import Noise
from dpspec.trace._core.following.run import Run

Handler = Callable[..., Any]

_OPERATIONS: dict[str, Operation] = {
    "add": "add",
    "sub": "sub",
    "subtract": "sub",
    "mul": "mul",
    "multiply": "mul",
    "div": "truediv",
    "divide": "truediv",
    "truediv": "truediv",
    "true_divide": "truediv",
}
_COMPARISONS: dict[Relation, str] = {
    "lt": "less",
    "le": "less_equal",
    "gt": "greater",
    "ge": "greater_equal",
}
_RESHAPING = ("view", "view_as", "reshape", "reshape_as", "flatten", "squeeze", "unsqueeze")
_PICKING = ("__getitem__", "t", "transpose", "permute", "split", "chunk", "unbind", "narrow")
_CONVERTING = (
    *("clone", "detach", "contiguous", "to", "cpu", "float", "double", "type", "type_as"),
    *("tensor", "as_tensor", "from_numpy", "numpy", "__array__", "item"),
)


def with_outcome(run: Run, outcome: Operand, tensor: Any) -> Any:
    """Return the tensor holding the outcome's numbers, and marked if that is noise."""
    values = outcome.values if isinstance(outcome, Noise) else outcome
    if not np.array_equal(values, numbers_of(tensor)):  # type: ignore[arg-type]
        tensor.data.copy_(sys.modules["torch"].as_tensor(values))
    if isinstance(outcome, Noise):
        _mark(run, tensor, outcome)
    return tensor


def _mark(run: Run, tensor: Any, noise: Noise) -> None:
    # A mark goes with its tensor, or a long run would keep all its noise twice.
    key, table = id(tensor), run.marks
    alive = weakref.ref(tensor, lambda _: table.pop(key, None))
    table[key] = alive, attrs.evolve(noise, values=np.array(numbers_of(tensor)))


def _noise_in(run: Run, value: Any) -> Noise | None:
    noise = marks.noise_in(run, value)
    if noise is None or not is_tensor(value):
        return noise
    numbers = numbers_of(value)
    return noise if numbers is not None and np.array_equal(numbers, noise.values) else None


def _combined(
    operation: Operation, is_reflected: bool, run: Run, real: Any, *sides: Any, **options: Any
) -> Any:
    if len(sides) != 2 or options.keys() - {"alpha"}:
        return real(*sides, **options)
    noises = [_noise_in(run, side) for side in sides]
    if not any(noises):
        return real(*sides, **options)
    left, right = (noise or numbers_of(side) for noise, side in zip(noises, sides, strict=True))
    is_in_place = real.__name__.startswith("__i") or not real.__name__.endswith("__")
    is_in_place &= real.__name__.endswith("_")
    if is_in_place and isinstance(left, np.ndarray):
        left = left.copy()
    result = real(*sides, **options)
    numbers = numbers_of(result)
    if left is None or right is None or numbers is None:
        return result
    if "alpha" in options:
        right = _times(right, float(options["alpha"]))
    if is_reflected:
        left, right = right, left
    # Several draws may be added up in a tensor of zeros.
    outcome = arithmetic.apply(run, operation, left, right, numbers, may_be_no_value=is_in_place)
    return with_outcome(run, outcome, result)


def _times(operand: Operand, factor: float) -> Operand:
    if isinstance(operand, Noise):
        return operand.times(factor, np.asarray(operand.values * factor))
    return np.asarray(operand * factor)


def _negated(run: Run, real: Any, tensor: Any, **options: Any) -> Any:
    noise, result = _noise_in(run, tensor), real(tensor, **options)
    if noise is not None:
        _mark(run, result, noise.times(-1.0, noise.values))
    return result


def _compared(relation: Relation, run: Run, real: Any, *sides: Any, **options: Any) -> Any:
    noises, result = [_noise_in(run, side) for side in sides], real(*sides, **options)
    return marks.compared(run, relation, sides, noises, result) if len(sides) == 2 else result


def _looked_up(is_table_first: bool, run: Run, real: Any, *sides: Any, **options: Any) -> Any:
    found = real(*sides, **options)
    if len(sides) != 2 or options.keys() - {"right", "side"}:
        return found
    table, value = sides if is_table_first else sides[::-1]
    noise, numbers = _noise_in(run, value), numbers_of(table)
    if noise is None or numbers is None or numbers.ndim != 1 or _noise_in(run, table):
        return found
    side = "right" if options.get("right") else options.get("side") or "left"
    return with_outcome(
        run, looked_up(run, noise, numbers, side, np.array(numbers_of(found))), found
    )


def _converted(run: Run, real: Any, source: Any, *args: Any, **options: Any) -> Any:
    noise, result = _noise_in(run, source), real(marks.plain(source), *args, **options)
    numbers = None if noise is None else numbers_of(result)
    if noise is None or numbers is None or numbers.dtype.kind != "f":
        return result
    if numbers.shape != noise.values.shape:
        noise = noise.rearranged(lambda part: part.reshape(numbers.shape), numbers)
    if not is_tensor(result):
        return marks.mark(run, result, noise)
    _mark(run, result, noise)
    return result


def _rearranged(run: Run, real: Any, tensor: Any, *args: Any, **options: Any) -> Any:
    noise, result = _noise_in(run, tensor), real(tensor, *args, **options)
    if noise is None:
        return result
    # torch is asked where each entry goes.
    order = sys.modules["torch"].arange(noise.values.size)
    try:
        places = real(order.reshape(tensor.shape), *args, **options)
    except (RuntimeError, TypeError):
        return result
    pieces = zip(result, places, strict=True) if type(result) is tuple else [(result, places)]
    for piece, place in pieces:
        take = partial(np.take, indices=place.numpy())
        if piece.dtype == tensor.dtype and place.dtype == order.dtype:
            _mark(run, piece, noise.rearranged(take, np.asarray(take(noise.values))))
    return result


def _handlers() -> dict[str, Handler]:
    table: dict[str, Handler] = {}
    for name, operation in _OPERATIONS.items():
        forms = (name, f"{name}_", f"__{name}__", f"__i{name}__")
        table |= dict.fromkeys(forms, partial(_combined, operation, False))
        table[f"__r{name}__"] = partial(_combined, operation, True)
    for relation, name in _COMPARISONS.items():
        table |= dict.fromkeys((relation, f"__{relation}__", name), partial(_compared, relation))
    table |= {"searchsorted": partial(_looked_up, True), "bucketize": partial(_looked_up, False)}
    table |= dict.fromkeys(("neg", "negative", "__neg__"), _negated)
    table |= dict.fromkeys((*_RESHAPING, *_PICKING), _rearranged)
    return table | dict.fromkeys(_CONVERTING, _converted)


# By the name of torch's function. Each is called only if one of its first arguments has a mark.
HANDLERS = _handlers()
