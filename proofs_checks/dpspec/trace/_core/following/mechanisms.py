"""The standard mechanisms as steps, for adapters whose library runs one in a single call."""

import random
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import attrs
import numpy as np

from . import marks
from .contents import fingerprint
from .noise import Array
from .patching import Patches
from .paths import Placement
from .run import Run
from .steps import Measured, Mismatch, NoisySum, StepInput, WeightedChoice

# Gauss-Legendre with this many points integrates a polynomial of twice the degree exactly.
_MAX_QUADRATURE_POINTS = 200
# Wider noise may not fit the 64 bits of a mark, and narrower has a loss beyond the floats.
NARROWEST_SCALE, WIDEST_SCALE = 1e-50, 1e15


def reusable(value: Any) -> Any:
    """Return an argument without its mark, and as a list if it could be read only once."""
    return list(value) if isinstance(value, Iterator) else marks.plain(value)


def follow_as_step(
    patches: Patches, kind: type, name: str, describe: Callable[..., StepInput]
) -> None:
    """Make each call of a method one step. `describe` is given the same arguments."""

    def handler(run: Run, real: Any, /, *args: Any, **options: Any) -> Any:
        args, options = tuple(map(reusable, args)), {k: reusable(v) for k, v in options.items()}
        call = partial(real, *args, **options)
        return run.whole_step(name, call, partial(describe, *args, **options))

    patches.follow(kind, name, handler)


def scalar_sum(family: Any, value: Any, scale: float) -> NoisySum:
    grid = np.asarray(float(family == "discrete-laplace"))
    number = np.asarray(value, dtype=value.dtype if isinstance(value, np.floating) else float)
    return NoisySum(family, number, np.asarray(abs(float(scale))), grid)


@attrs.frozen
class IntegerSum:
    """Discrete Laplace noise on an integer, which a float may not hold, clamped to `bounds`."""

    value: int
    scale: float
    bounds: tuple[int | None, int | None] = (None, None)
    family = "discrete-laplace"

    @property
    def law(self) -> NoisySum | None:
        is_plain = self.bounds == (None, None) and abs(self.value) < WIDEST_SCALE
        return scalar_sum("discrete-laplace", self.value, self.scale) if is_plain else None

    def against(self, recorded: "IntegerSum", result: Any) -> Measured:
        if self.bounds != recorded.bounds:
            raise Mismatch("shape-differs", f"bounds {recorded.bounds} against {self.bounds}")
        shift = min(abs(self.value - recorded.value), sys.float_info.max)
        moved = scalar_sum("discrete-laplace", shift, self.scale)
        return moved.against(scalar_sum("discrete-laplace", 0, recorded.scale), result)

    def placed(self, result: Any, placement: Placement, random: random.Random) -> Any:
        if abs(self.value) > WIDEST_SCALE or not NARROWEST_SCALE < abs(self.scale) < WIDEST_SCALE:
            return result
        moved = scalar_sum("discrete-laplace", self.value, self.scale).placed(
            result, placement, random
        )
        low, high = self.bounds
        return min(
            max(moved, moved if low is None else low), max(moved, result) if high is None else high
        )


def labelled_choice(outcomes: Any, logs: Any) -> WeightedChoice:
    """Return a choice among outcomes that are known by what they hold."""
    labels, merged = list(map(fingerprint, outcomes)), dict[str, float]()
    for label, log in zip(labels, logs, strict=True):
        merged[label] = float(np.logaddexp(merged.get(label, -np.inf), log))
    distinct = list(dict(zip(labels, outcomes, strict=True)).values())
    return WeightedChoice(
        np.array([list(merged.values())]),
        labels=tuple(merged),
        result_of=lambda indices: distinct[indices.item()],
    )


def permute_and_flip_logs(logs: Array) -> Array:
    """Pr[i] = p_i ∫₀¹ ∏_{j≠i} (1 - t p_j) dt, where p_i is the chance that i's coin accepts."""
    count = min(len(logs) // 2 + 1, _MAX_QUADRATURE_POINTS)
    points, weights = np.polynomial.legendre.leggauss(count)
    misses = np.log1p(-np.outer((points + 1) / 2, np.exp(logs)))
    integrals = weights @ np.exp(misses.sum(axis=1, keepdims=True) - misses)
    return np.asarray(logs + np.log(integrals))
