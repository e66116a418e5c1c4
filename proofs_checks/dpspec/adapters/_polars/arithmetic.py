"""Following noise through polars's arithmetic, where it is recognised by its values.

An expression is computed later, in polars's own threads and in no fixed order. So each operation
gets a function that notes its operands. When the query is collected, the operations that met noise
are answered one by one, in the order in which they were written, and the query is run again after
each. An answer is given only for the very numbers that it was worked out for. Anything else gets
polars's own result, which can only make two runs differ.
"""

import itertools
import operator
import weakref
from functools import partial
from typing import Any

import attrs
import numpy as np

from dpspec.trace._core.following import arithmetic, marks
from dpspec.trace._core.following.arithmetic import Operation
from dpspec.trace._core.following.noise import Array, Noise, recognised
from dpspec.trace._core.following.patching import Patches
from dpspec.trace._core.following.run import Run, current
from dpspec.trace._core.following.sites import Site

_UFUNCS = dict(zip(("add", "subtract", "multiply", "divide"), marks.OPERATIONS, strict=True))


def _numbers(value: Any) -> Array | None:
    if hasattr(value, "to_numpy"):
        return arithmetic.as_numbers(value.to_numpy()) if value.dtype.is_numeric() else None
    return arithmetic.as_numbers(marks.plain(value))


def _outcome(run: Run, operation: Operation, sides: Any, result: Array) -> Array | None:
    """Return the numbers to go on with, or None if neither side is noise."""
    left, right = (
        marks.noise_in(run, side)
        or (None if each is None else recognised(each, run.unadded_noise) or each)
        for side in sides
        for each in [_numbers(side)]
    )
    if left is None or right is None or not any(isinstance(s, Noise) for s in (left, right)):
        return None
    outcome = arithmetic.apply(run, operation, left, right, result)
    if not isinstance(outcome, Noise):
        return outcome
    run.unadded_noise.append(attrs.evolve(outcome, values=result.copy()))
    return result


def _holding(series: Any, numbers: Array) -> Any:
    """Return the series with these numbers in it, and its nulls."""
    filled = type(series)(series.name, numbers).cast(series.dtype, strict=False)
    return filled.zip_with(series.is_not_null(), series)


def _on_series(
    operation: Operation, is_reflected: bool, run: Run, real: Any, series: Any, other: Any
) -> Any:
    result = real(series, marks.plain(other))
    if not (run.is_marking and run.unadded_noise) or type(result) is not type(series):
        return result
    if (numbers := _numbers(result)) is None:
        return result
    outcome = _outcome(
        run, operation, (other, series) if is_reflected else (series, other), numbers
    )
    return result if outcome is None or outcome is numbers else _holding(result, outcome)


@attrs.define(eq=False)
class _Written:
    """One operation in an expression. Each of its `batches` has rows of left, right and result."""

    operation: Operation
    site: Site
    batches: dict[bytes, Array] = attrs.field(factory=dict)
    answers: dict[bytes, float] = attrs.field(factory=dict)

    def __call__(self, columns: Any) -> Any:
        sides = [_numbers(column) for column in (*columns[1:], columns[0])]
        if (
            any(side is None for side in sides)
            or columns[0].dtype.base_type().__name__ != "Float64"
        ):
            return columns[0]
        rows = np.column_stack(np.broadcast_arrays(*sides)).astype(float)  # type: ignore[arg-type]
        known = [self.answers.get(row.tobytes()) for row in rows] if self.answers else [None]
        if None in known:
            self.batches[rows.tobytes()] = rows
            return columns[0]
        return _holding(columns[0], np.array(known))

    def answer(self, run: Run) -> bool:
        """Follow the operation on the rows that it has met. Return whether noise was among them."""
        if not self.batches:
            return False
        rows = np.concatenate([self.batches[key] for key in sorted(self.batches)])
        for column in (0, 1):
            if len(self.batches) > 1 and (noise := recognised(rows[:, column], run.unadded_noise)):
                rows = rows[np.argsort(noise.ids[0], kind="stable")]
        with run.as_called_from(self.site):
            outcome = _outcome(run, self.operation, rows.T[:2], rows[:, 2].copy())
        if outcome is not None:
            self.answers.update(zip((row.tobytes() for row in rows), outcome, strict=True))
        return outcome is not None


_unanswered: weakref.WeakKeyDictionary[Run, list[_Written]] = weakref.WeakKeyDictionary()


def _on_expression(
    polars: Any, operation: Operation, is_reflected: bool, run: Run, real: Any, own: Any, other: Any
) -> Any:
    other = marks.plain(other)
    result = real(own, other)
    is_operand = isinstance(
        other, polars.Expr | polars.Series | int | float | np.ndarray | np.number
    )
    if not (run.is_marking and run.unadded_noise and is_operand):
        return result
    other = other if isinstance(other, polars.Expr) else polars.lit(other)
    if result.meta.has_multiple_outputs():
        return result
    written = _Written(operation, run.here("sum"))
    _unanswered.setdefault(run, []).append(written)
    operands = (other, own) if is_reflected else (own, other)
    return polars.map_batches(
        [result, *operands], written, polars.dtype_of(result), is_elementwise=True
    )


def _collect(run: Run, real: Any, /, *args: Any, **options: Any) -> Any:
    waiting = _unanswered.get(run, [])
    while True:
        for written in waiting:
            written.batches.clear()
        result = real(*args, **options)
        if (answered := next((each for each in waiting if each.answer(run)), None)) is None:
            return result
        waiting.remove(answered)


def _ufunc(
    run: Run, real: Any, own: Any, ufunc: Any, method: str, *sides: Any, **options: Any
) -> Any:
    """numpy's arrays and numbers come this way when they stand on the left."""
    operation = _UFUNCS.get(ufunc.__name__)
    if operation is None or method != "__call__" or options or not any(map(marks.is_marked, sides)):
        return real(own, ufunc, method, *map(marks.plain, sides), **options)
    current.run = run
    if sides[0] is own:
        return getattr(operator, operation)(*sides)
    return getattr(own, f"__r{operation}__")(sides[0])


def _follow_lost_noise(polars: Any, patches: Patches) -> None:
    for operation, prefix in itertools.product(marks.OPERATIONS, ("", "r")):
        name = f"__{prefix}{operation}__"
        patches.follow(polars.Series, name, partial(_on_series, operation, bool(prefix)))
        patches.follow(polars.Expr, name, partial(_on_expression, polars, operation, bool(prefix)))
    for kind in (polars.Series, polars.Expr):
        patches.follow(kind, "__array_ufunc__", _ufunc)
    for name in ("collect", "_collect_eager"):
        if hasattr(polars.LazyFrame, name):
            patches.follow(polars.LazyFrame, name, _collect)


def follow(patches: Patches, polars: Any) -> None:
    patches.for_lost_noise.append(partial(_follow_lost_noise, polars))
