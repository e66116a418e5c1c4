"""Following noise through pandas's arithmetic, which would drop its mark."""

import contextlib
from functools import partial
from typing import Any

import attrs
import numpy as np

from dpspec.trace._core.following import arithmetic, marks, totals
from dpspec.trace._core.following.arithmetic import Operation
from dpspec.trace._core.following.coins import MIRRORED, Relation
from dpspec.trace._core.following.noise import NO_NOISE, Array, Noise, recognised
from dpspec.trace._core.following.patching import Patches
from dpspec.trace._core.following.run import Run, current

from .values import is_series_or_frame


def _numbers(value: Any) -> Array | None:
    if not is_series_or_frame(value):
        return arithmetic.as_numbers(marks.plain(value))
    try:
        array = marks.plain(value.to_numpy())
        return array if array.dtype.kind in "biuf" else value.to_numpy(float, na_value=np.nan)  # type: ignore[no-any-return]
    except (TypeError, ValueError):
        return None


def _noise(run: Run, value: Any) -> Noise | None:
    if type(value) is list:
        value = marks.gathered(run, value, _numbers(value))
    if (noise := marks.noise_in(run, value)) is not None:
        return noise
    numbers = _numbers(value)
    return None if numbers is None else recognised(numbers, run.unadded_noise)


def _like(model: Any, numbers: Array) -> Any:
    """Return numbers under the labels of `model`, if it has any."""
    if not is_series_or_frame(model):
        return numbers if numbers.ndim else numbers.item()
    labels = {"columns": model.columns} if model.ndim == 2 else {"name": model.name}
    return type(model)(numbers, index=model.index, **labels)


def _operate(
    operation: Operation, is_reflected: bool, run: Run, real: Any, *sides: Any, **options: Any
) -> Any:
    call = partial(real, **options)
    result = call(*map(marks.plain, sides))
    is_idle = not run.is_marking or not (run.unadded_noise or any(map(marks.is_marked, sides)))
    if is_idle or len(sides) != 2 or not is_series_or_frame(result):
        return result
    noises = [_noise(run, side) for side in sides]
    numbers = _numbers(result)
    if not any(noises) or numbers is None:
        return result
    # Labels, axes and fill values decide which entries meet. So pandas itself aligns them.
    adding = partial(_as_sum, type(sides[0]), options)
    operands = [_aligned_operand(adding, sides, at, noises[at], numbers) for at in (0, 1)]
    left, right = operands[::-1] if is_reflected else operands
    if left is None or right is None:
        return result
    run.entry_labels = result.index.tolist
    try:
        outcome = arithmetic.apply(run, operation, left, right, numbers)
    finally:
        run.entry_labels = None
    if isinstance(outcome, Noise):
        run.unadded_noise.append(attrs.evolve(outcome, values=numbers.copy()))
    elif not np.array_equal(outcome, numbers, equal_nan=True):
        pinned = _like(result, outcome).astype(result.dtypes)
        return pinned.__finalize__(result)
    return result


def _compare(relation: Relation, run: Run, real: Any, *sides: Any, **options: Any) -> Any:
    result = real(*map(marks.plain, sides), **options)
    is_idle = not run.is_marking or not (run.unadded_noise or any(map(marks.is_marked, sides)))
    if is_idle or options or len(sides) != 2 or not is_series_or_frame(result):
        return result
    # Otherwise pandas has aligned them, and entries do not meet by their places.
    labelled = [side for side in sides if is_series_or_frame(side)]
    if not all(
        a.equals(b) for s in labelled for a, b in zip(s.axes[::-1], result.axes[::-1], strict=False)
    ):
        return result
    noises = [_noise(run, s) if is_series_or_frame(s) else marks.noise_in(run, s) for s in sides]
    return marks.compared(run, relation, sides, noises, result)


def _as_sum(kind: Any, options: dict[str, Any], first: Any, second: Any) -> Any:
    return kind.add(first, second, **options) if options else first + second


def _aligned_operand(
    adding: Any, sides: tuple[Any, ...], at: int, noise: Noise | None, result: Array
) -> Noise | Array | None:
    """Return one side of an operation with each entry where the result has it."""
    own, other = _numbers(sides[at]), _numbers(sides[1 - at])
    if own is None or other is None:
        return None
    is_positional = not is_series_or_frame(sides[1]) and sides[0].ndim == 1
    if is_positional:
        return noise or own

    def move(part: Array) -> Array:
        terms = [_like(sides[at], part), _like(sides[1 - at], np.zeros(other.shape, part.dtype))]
        return np.asarray(adding(*(terms[::-1] if at else terms)), dtype=float)

    if noise is None:
        return move(own).astype(own.dtype if own.dtype.kind == "f" else float)
    places = np.nan_to_num(move(np.arange(1.0, own.size + 1).reshape(own.shape))).astype(int)

    def placed(part: Array) -> Array:
        return np.append(NO_NOISE, np.broadcast_to(part, own.shape)).take(places, mode="clip")

    full_scale = attrs.evolve(noise, scale=np.broadcast_to(noise.scale, own.shape))
    return full_scale.rearranged(placed, placed(noise.values).reshape(result.shape))


def _sum(run: Run, real: Any, frame: Any, /, *args: Any, **options: Any) -> Any:
    """A frame adds up its columns of each type apart, so numpy's sum never sees them together."""
    result = real(frame, *args, **options)
    is_idle = not (run.is_marking and run.unadded_noise) or not is_series_or_frame(result)
    if is_idle or (terms := _numbers(frame)) is None or (sums := _numbers(result)) is None:
        return result

    def total(part: Array) -> Any:
        return real(_like(frame, part), *args, **options).to_numpy()

    pinned = totals.added_up(run, terms, total, sums.copy())
    return result if np.array_equal(pinned, sums) else _like(result, pinned).__finalize__(result)


def _sample(pandas: Any, run: Run, real: Any, table: Any, /, *args: Any, **options: Any) -> Any:
    """Let the draw know the rows by their content, wherever a neighbour has them."""
    with contextlib.suppress(TypeError, ValueError):
        run.row_labels = pandas.util.hash_pandas_object(table, index=False).tolist()
    current.run = run
    try:
        return real(table, *args, **options)
    finally:
        run.row_labels = None


def follow(patches: Patches, pandas: Any) -> None:
    for kind in (pandas.Series, pandas.DataFrame):
        for operation in marks.OPERATIONS:
            for prefix in ("", "r"):
                handler = partial(_operate, operation, bool(prefix))
                for name in (f"__{prefix}{operation}__", f"{prefix}{operation}"):
                    patches.follow(kind, name, handler)
        for relation in MIRRORED:
            for name in (f"__{relation}__", relation):
                patches.follow(kind, name, partial(_compare, relation))
        patches.follow(kind, "sample", partial(_sample, pandas))
    patches.for_lost_noise.append(lambda later: later.follow(pandas.DataFrame, "sum", _sum))
