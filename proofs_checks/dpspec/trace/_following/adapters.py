"""Libraries that hand a value to one call: each call is a step, with the noise's real scale."""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from . import marks
from .patching import Patches
from .run import Run, followed
from .steps import Given, Pick, Sum

# Gauss-Legendre with this many points integrates a polynomial of twice the degree exactly.
_MOST_QUADRATURE_POINTS = 200


def _adapt(patches: Patches, kind: type, name: str, describe: Callable[..., Given]) -> None:
    def handler(run: Run, real: Any, mechanism: Any, /, *args: Any, **options: Any) -> Any:
        args = tuple(map(marks.plain, args))
        call = partial(real, mechanism, *args, **options)
        return run.whole_step(name, call, partial(describe, mechanism, *args, **options))

    patches.set(kind, name, followed(getattr(kind, name), handler))


def _sum(family: Any, value: Any, scale: float) -> Sum:
    grid = np.asarray(float(family == "discrete-laplace"))
    number = np.asarray(value, dtype=value.dtype if isinstance(value, np.floating) else float)
    return Sum(family, number, np.asarray(abs(float(scale))), grid)


def _laplace(mechanism: Any, value: Any) -> Given:
    scale = mechanism.sensitivity / (mechanism.epsilon - math.log1p(-mechanism.delta))
    return _sum("laplace", value, scale)


def _binary(mechanism: Any, value: Any) -> Given:
    kept = min(
        (math.exp(mechanism.epsilon) + mechanism.delta) / (math.exp(mechanism.epsilon) + 1), 1
    )
    chances = [kept, 1 - kept] if value == mechanism.value0 else [1 - kept, kept]
    return _labelled(dict(zip((mechanism.value0, mechanism.value1), np.log(chances), strict=True)))


def _labelled(logs: dict[Any, float]) -> Pick:
    return Pick(np.array([list(logs.values())]), labels=tuple(logs))


def _over_candidates(mechanism: Any, logs: Any) -> Given:
    if not mechanism.candidates:
        return Pick(np.array([logs]))
    merged: dict[Any, float] = {}
    for label, log in zip(map(repr, mechanism.candidates), logs, strict=True):
        merged[label] = float(np.logaddexp(merged.get(label, -np.inf), log))
    return _labelled(merged)


def _exponential(mechanism: Any, value: Any = None) -> Given:
    # Its own table is cumulative, and has lost the small probabilities.
    gaps = np.array(mechanism.utility, dtype=float) - max(mechanism.utility)
    with np.errstate(all="ignore"):
        rate = np.float64(mechanism.epsilon) / mechanism.sensitivity / (2 - mechanism.monotonic)
        logs = np.where(gaps == 0, 0.0, rate * gaps) + np.log(mechanism.measure or 1.0)
    return _over_candidates(mechanism, logs)


def _permute_and_flip(mechanism: Any, value: Any = None) -> Given:
    """Pr[i] = p_i ∫₀¹ ∏_{j≠i} (1 - t p_j) dt, where p_i is the chance that i's coin accepts."""
    logs = np.asarray(mechanism._probabilities, dtype=float)
    count = min(len(logs) // 2 + 1, _MOST_QUADRATURE_POINTS)
    points, weights = np.polynomial.legendre.leggauss(count)
    misses = np.log1p(-np.outer((points + 1) / 2, np.exp(logs)))
    integrals = weights @ np.exp(misses.sum(axis=1, keepdims=True) - misses)
    return _over_candidates(mechanism, logs + np.log(integrals))


def follow_diffprivlib(patches: Patches, library: Any) -> None:
    """Its truncated and folded mechanisms call these, and then only post-process."""
    describers: dict[str, Callable[..., Given]] = {
        "Laplace": _laplace,
        "Geometric": lambda m, value: _sum("discrete-laplace", value, 1 / m._scale),
        "Gaussian": lambda m, value: _sum("gaussian", value, m._scale),
        "Exponential": _exponential,
        "PermuteAndFlip": _permute_and_flip,
        "Binary": _binary,
    }
    for name, describe in describers.items():
        if hasattr(library, name):
            _adapt(patches, getattr(library, name), "randomise", describe)


def _log(number: Fraction | int) -> float:
    """Exact weights may be too large for a float."""
    top, bottom = number.as_integer_ratio()
    if bottom < 2 * top < 4 * bottom:
        return math.log1p((top - bottom) / bottom)
    return math.log(top) - math.log(bottom) if top else -math.inf


def _geometric(run: Run, real: Any, mechanism: Any, value: Any, coins: Any) -> Any:
    """Clamping is post-processing, and its bounds may differ: so the step is without them."""
    unclamped, value = type(mechanism)(mechanism.base), marks.plain(value)
    given = partial(_sum, "discrete-laplace", value, 1 / _log(mechanism.base))
    return mechanism._clamp(run.whole_step("sample", partial(real, unclamped, value, coins), given))


def _replayable(members: Any) -> Any:
    return list(members) if isinstance(members, Iterator) else members


def _own_exponential(run: Run, real: Any, mechanism: Any, scores: Any, coins: Any) -> Any:
    scores = _replayable(scores)

    def given() -> Given:
        best, rate = max(scores), _log(mechanism.base)
        return Pick(np.array([[(score - best) * rate for score in scores]]))

    return run.whole_step("sample", partial(real, mechanism, scores, coins), given)


def _sparse_selection(run: Run, real: Any, mechanism: Any, sets: Any, coins: Any) -> Any:
    sets = list(map(_replayable, sets))

    def given() -> Given:
        outputs, weights = mechanism._weighted_outputs(sets)
        return _labelled(dict(zip(outputs, map(_log, weights), strict=True)))

    return run.whole_step("sample", partial(real, mechanism, sets, coins), given)


def follow_own(patches: Patches, library: Any) -> None:
    _adapt(patches, library.Coins, "_pick", lambda _, w: Pick(np.array([list(map(_log, w))])))
    handlers = {
        library.Geometric: _geometric,
        library.Exponential: _own_exponential,
        library.SparseSelection: _sparse_selection,
    }
    for kind, handler in handlers.items():
        patches.set(kind, "sample", followed(kind.sample, handler))
