"""What an operation does to noise, whichever library's numbers hold it."""

from typing import Any, Literal

import attrs
import numpy as np

from .noise import NO_NOISE, SAME_SCALE, SKEWED, TWO_SIDED, Array, Noise, Parameter
from .run import Run
from .sites import Site
from .steps import NoisySum, TakenStep

Operation = Literal["add", "sub", "mul", "truediv"]
Operand = Noise | Array

_HALF_BYTES = 2
HALF_PRECISION = "Noise in half precision has too few values. Use float32 or float64."


def as_numbers(value: Any) -> Array | None:
    """Return real numbers as an array, or None for anything else."""
    try:
        array = np.asarray(value)
        if array.dtype.kind == "O":
            return array.astype(float)
    except (TypeError, ValueError, OverflowError):
        return None
    return array if array.dtype.kind in "biuf" else None


def apply(
    run: Run,
    operation: Operation,
    left: Operand,
    right: Operand,
    result: Array,
    *,
    may_be_no_value: bool = False,
) -> Operand:
    """Return the noise that `result` is, or else the numbers to go on with.

    With `may_be_no_value`, adding 0 is not a step and the result is still noise, unless some run
    has added another number at this site.
    """
    with np.errstate(all="ignore"), run.own_work(operation):
        if operation in ("mul", "truediv"):
            return _scaled(operation, left, right, result)
        if operation == "sub":
            right = (
                right.times(-1.0, -right.values) if isinstance(right, Noise) else -_signed(right)
            )
        if isinstance(left, Noise) and isinstance(right, Noise):
            if (both := left.joined(right, result)) is not None:
                return _add(run, both, np.zeros(()), result, True)
            earlier, right = sorted((left, right), key=_latest)
            left = earlier.values
        noise, value = (left, right) if isinstance(left, Noise) else (right, left)
        if not isinstance(noise, Noise) or isinstance(value, Noise):
            return result
        return _add(run, noise, value, result, may_be_no_value)


def _signed(value: Array) -> Array:
    return value.astype(float) if value.dtype.kind in "bu" else value


def _latest(noise: Noise) -> tuple[bool, int]:
    return noise.law != "uniform", int(noise.ids[0].max(initial=NO_NOISE))


def _scaled(operation: Operation, left: Operand, right: Operand, result: Array) -> Operand:
    if operation == "mul" and isinstance(right, Noise):
        left, right = right, left
    if not isinstance(left, Noise) or isinstance(right, Noise):
        return result
    factor = right.astype(float)
    return left.times(factor if operation == "mul" else 1 / factor, result)


def _add(run: Run, noise: Noise, value: Array, result: Array, may_be_no_value: bool) -> Operand:
    if noise.law in SKEWED:
        return add_skewed(run, run.here("sum"), noise, value, result, may_be_no_value)
    if noise.law not in TWO_SIDED:
        if noise.law == "uniform":
            return result if value.ndim else within_interval(run, noise.plus(value, result))
        return noise.plus(value, result)
    value = np.asarray(noise.offset + value) if noise.offset.any() else value
    return add_at(run, run.here("sum"), noise, value, result, may_be_no_value)


def within_interval(run: Run, noise: Noise) -> Operand:
    """Return uniform noise as it is, or as a step if it fills an interval that was chosen."""
    is_lone = noise.values.size == noise.scale.size == noise.offset.size == 1
    for choice in run.open_choices if is_lone else ():
        if (given := choice.closed_by(noise)) is not None and run.use_up(noise):
            run.open_choices.remove(choice)
            [draw] = run.numbering.draws_of(noise.ids[0])
            draw.parameters = []
            sources, ids = choice.taken.sources | {draw.site}, (noise.ids[0].reshape(1),)
            taken = TakenStep(choice.taken.site, given, noise.values, sources, ids)
            return np.asarray(run.step(taken))
    return noise


def add_skewed(
    run: Run, site: Site, noise: Noise, value: Array, result: Array, may_be_no_value: bool
) -> Operand:
    """Return the sum as a step, or else as noise from which another draw may yet be taken."""
    if run.facts.skewed_sums.get(site):
        return add_at(run, site, noise, np.asarray(noise.offset + value), result, False)
    if noise.law in SKEWED and (value.any() or not may_be_no_value):
        run.skewed_sums[site] = noise
    return noise.plus(value, result)


def add_at(
    run: Run, site: Site, noise: Noise, value: Array, result: Array, may_be_no_value: bool
) -> Operand:
    """Return the sum of noise and a value, which is a step."""
    if result.dtype.kind != "f" and not noise.is_integral():
        return result  # It was cut to an integer before it was added.
    if noise.width <= _HALF_BYTES and not noise.is_integral():
        raise run.refusal(HALF_PRECISION)
    is_coarse = result.dtype.kind == "f" and noise.width < result.itemsize and not noise.grid.any()
    coarse = np.dtype(f"f{noise.width}") if is_coarse else None
    noise = noise.spread(result)
    if (coins := run.facts.coin_sites) and any(
        draw.site in coins for ids in noise.ids for draw in run.numbering.draws_of(ids)
    ):
        return attrs.evolve(noise, offset=value.astype(float))
    if may_be_no_value and site not in run.facts.value_sites and not value.any():
        return attrs.evolve(noise, origin=site)
    run.facts.value_sites.add(site)
    sources = [draw.site for ids in noise.ids for draw in run.numbering.draws_of(ids)]
    if not run.use_up(noise):
        run.reuses[sources[0], site] = None
        return result
    law: Any = noise.law
    values = np.broadcast_to(value, result.shape).copy()
    given = NoisySum(law, values, np.abs(noise.scale), noise.grid, coarse, np.sign(noise.scale))
    pinned = run.step(TakenStep(site, given, result, frozenset(sources), noise.ids, noise.origin))
    return np.asarray(pinned)


def compare(run: Run, noise: Noise, threshold: Array) -> None:
    """Note the points of [0, 1] at which a comparison of uniform draws flips.

    For other noise, the threshold sets the distribution of the answer, so it counts as a parameter.
    """
    draws = run.numbering.draws_of(noise.ids[0])
    for each in draws:
        each.is_compared = True
    if noise.law != "uniform" or len(draws) > 1:
        with np.errstate(all="ignore"):
            turns = np.asarray((threshold - noise.offset) / noise.scale, dtype=float)
        for each in draws[:1]:
            each.parameters.append(Parameter(turns, tolerance=SAME_SCALE))
        return
    # An empty draw has no id, but may be a sample of an empty dataset.
    draw = draws[0] if draws else run.draws.get((noise.origin, run.occurrences[noise.origin] - 1))
    if draw is not None and draw.first_id is not None:
        with np.errstate(all="ignore"):
            turns = np.clip((threshold - noise.offset) / noise.scale, 0.0, 1.0)
        draw.thresholds.append((noise.ids[0] - draw.first_id, np.asarray(turns)))
