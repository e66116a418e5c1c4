"""Following noise into numpy's sums, and so into pandas's, and into buffers that are filled."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np

from dpspec.trace._core.following import marks, totals
from dpspec.trace._core.following.patching import Patches
from dpspec.trace._core.following.run import current
from dpspec.trace._core.following.sites import is_watched

_REDUCE_PARAMETERS = ("axis", "dtype", "out", "keepdims", "initial", "where")
_BUFFER_MAKERS = ("empty", "empty_like", "zeros", "zeros_like")


def _reducing(real: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(real)
    def reduce(ufunc: Any, /, *args: Any, **options: Any) -> Any:
        result, run = real(ufunc, *args, **options), current.run
        if (
            run is None
            or ufunc is not np.add
            or not (run.unadded_noise and run.is_marking and args)
        ):
            return result
        given = dict(zip(_REDUCE_PARAMETERS, args[1:], strict=False)) | options
        has_start = given.get("initial", np._NoValue) is not np._NoValue
        is_plain = type(result) in (np.float64, np.ndarray)
        if has_start or given.get("out") is not None or not is_plain:
            return result
        return totals.added_up(run, args[0], lambda terms: real(ufunc, terms, **given), result)

    return reduce


def _markable(real: Callable[..., Any]) -> Callable[..., Any]:
    """An array's type cannot change, so one that a sampler may fill has to start as a mark's."""

    @wraps(real)
    def make(*args: Any, **options: Any) -> Any:
        array, run = real(*args, **options), current.run
        is_needed = run is not None and run.is_marking and run.facts.fills_buffers
        return marks.markable(array) if is_needed and is_watched(sys._getframe(1)) else array

    return make


def follow(patches: Patches) -> None:
    reduce = _reducing(np.ufunc.reduce)
    patches.set(np.ufunc, "reduce", reduce)
    # The method `sum` of an array has looked its function up in advance.
    methods = sys.modules.get("numpy._core._methods") or sys.modules["numpy.core._methods"]
    patches.set(methods, "umr_sum", reduce.__get__(np.add))
    for name in _BUFFER_MAKERS:
        patches.set(np, name, _markable(getattr(np, name)))
