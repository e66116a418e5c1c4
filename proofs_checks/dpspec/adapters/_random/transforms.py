"""Following draws through `math` and `statistics`, whose functions would drop their marks."""

import math
import statistics
from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np

from dpspec.trace._core.following import formulas, marks, totals
from dpspec.trace._core.following.patching import Patches
from dpspec.trace._core.following.run import current

_INVERSE_CDF = statistics.NormalDist().inv_cdf


def _transforming(real: Callable[..., Any], ufunc: np.ufunc) -> Callable[..., Any]:
    @wraps(real)
    def function(*args: Any) -> Any:
        result = real(*args)
        if len(args) != ufunc.nin or not any(map(marks.is_marked, args)):
            return result
        return marks.transformed(ufunc, args, result)

    return function


def _adding(real: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(real)
    def fsum(terms: Any, /) -> Any:
        if (run := current.run) is None or not run.is_marking:
            return real(terms)
        terms = list(terms)
        return totals.added_up(run, terms, real, real(terms))

    return fsum


def _normal_quantiles(chances: Any) -> Any:
    return np.array([_INVERSE_CDF(p) if 0 < p < 1 else np.nan for p in chances])


def _inverting(real: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(real)
    def inv_cdf(self: Any, p: Any) -> Any:
        result = real(self, marks.plain(p))
        if not marks.is_marked(p):
            return result
        standard = marks.transformed(_normal_quantiles, [p], _INVERSE_CDF(marks.plain(p)))
        return self.mean + standard * self.stdev

    return inv_cdf


def follow(patches: Patches) -> None:
    for name in sorted(formulas.FUNCTIONS & vars(math).keys()):
        patches.set(math, name, _transforming(getattr(math, name), getattr(np, name)))
    patches.set(math, "fsum", _adding(math.fsum))
    patches.set(statistics.NormalDist, "inv_cdf", _inverting(statistics.NormalDist.inv_cdf))
