"""What an operation does to noise, whichever library's numbers hold it."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import attrs
import numpy as np

from . import handmade, signs
from .mixed import MixedSum
from .noise import NO_NOISE, SAME_SCALE, SKEWED, TWO_SIDED, Array, Noise, Parameter
from .run import Run
from .sites import Site
from .steps import NoisySum, StepInput, TakenStep

Operation = Literal["add", "sub", "mul", "truediv"]
Operand = Noise | Array

UFUNCS: dict[Operation, Any] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "truediv": np.true_divide,
}
_HALF_BYTES = 2
HALF_PRECISION = "Noise in half precision has too few values. Use float32 or float64."
_TWO_OF_A_PAIR = (
    "Two Gaussians are made of the same two uniforms, and may or may not be independent. Use a "
    "sampler, such as numpy's `normal`."
)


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
        if _is_formula(operation, left, right):
            made = handmade.applied(run, UFUNCS[operation], (left, right), result)
            return _maybe_bare(run, made or result)
        if operation in ("mul", "truediv"):
            return _maybe_bare(run, _scaled(operation, left, right, result))
        if operation == "sub":
            right = (
                right.times(-1.0, -right.values) if isinstance(right, Noise) else -_signed(right)
            )
        if isinstance(left, Noise) and isinstance(right, Noise):
            if (both := left.joined(right, result)) is not None:
                # A library's hidden frames may go on to add a value, which needs another site.
                return add_at(run, run.here("sum of noise"), both, both.offset, result, True)
            earlier, right = sorted((left, right), key=_latest)
            left = earlier.values
        noise, value = (left, right) if isinstance(left, Noise) else (right, left)
        if not isinstance(noise, Noise) or isinstance(value, Noise):
            return result
        # Hand-made noise often has a `loc` of 0.
        return _add(run, noise, value, result, may_be_no_value or noise.formula is not None)


def _maybe_bare(run: Run, made: Operand) -> Operand:
    """If noise is never added to a value, its step on 0 belongs where it was last scaled."""
    if not (run.facts.loses_noise and isinstance(made, Noise) and made.law in TWO_SIDED):
        return made
    site = run.scaled_at[made.ids[0].tobytes()] = run.here("scaling")
    is_step = site in run.facts.value_sites
    return add_at(run, site, made, made.offset, made.values, False) if is_step else made


def _is_formula(operation: Operation, left: Operand, right: Operand) -> bool:
    """Whether the result is neither scaled noise nor a sum with independent noise."""
    if not isinstance(right, Noise):
        return False
    if not isinstance(left, Noise):
        return operation == "truediv"
    return operation in ("mul", "truediv") or handmade.share_a_draw(left, right)


def _signed(value: Array) -> Array:
    return value.astype(float) if value.dtype.kind in "bu" else value


def _latest(noise: Noise) -> tuple[bool, int]:
    return noise.law not in ("uniform", "derived") or noise.mixing is not None, int(
        noise.ids[0].max(initial=NO_NOISE)
    )


def _scaled(operation: Operation, left: Operand, right: Operand, result: Array) -> Operand:
    if operation == "mul" and isinstance(right, Noise):
        left, right = right, left
    if not isinstance(left, Noise) or isinstance(right, Noise):
        return result
    factor = right.astype(float)
    return left.times(factor if operation == "mul" else 1 / factor, result)


def _add(run: Run, noise: Noise, value: Array, result: Array, may_be_no_value: bool) -> Operand:
    if noise.mixing is not None:
        return _add_mixed(run, run.here("sum"), noise, value, result)
    if noise.law in ("exponential", "derived") and (signed := signs.as_laplace(run, noise)):
        return _add_signed(run, noise, *signed, value, result)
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


def _add_signed(
    run: Run, noise: Noise, laplace: Noise, agrees: Array, value: Array, result: Array
) -> Operand:
    site = run.here("sum")
    if site not in run.facts.value_sites and not value.any():
        return noise.plus(value, result)
    run.facts.interchangeable.add(site)  # Each sign may have a line of its own.
    value = np.asarray(laplace.offset + value) if laplace.offset.any() else value
    outcome = add_at(run, site, laplace, value, result, False, partial(signs.SignedSum.of, agrees))
    return result if isinstance(outcome, Noise) else outcome  # Only a step checks the signs.


def _add_mixed(run: Run, site: Site, noise: Noise, value: Array, result: Array) -> Operand:
    source = attrs.evolve(noise.mixing.source, origin=noise.origin)
    is_whole = result.shape == source.values.shape and np.array_equal(noise.ids, source.ids)
    if not is_whole or not noise.scale.all() or noise.width < source.width:
        return result
    if site not in run.facts.value_sites and not value.any():
        return attrs.evolve(noise, values=result, origin=site)
    unmixed = noise.mixing.unmix(np.broadcast_to(value / noise.scale, result.shape))
    wrap = partial(MixedSum, noise.mixing, noise.scale)
    outcome = add_at(run, site, source, unmixed, result, False, wrap)
    return result if isinstance(outcome, Noise) else outcome


def add_at(
    run: Run,
    site: Site,
    noise: Noise,
    value: Array,
    result: Array,
    may_be_no_value: bool,
    wrap: Callable[[NoisySum], StepInput] = lambda given: given,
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
        return noise if noise.origin is site else attrs.evolve(noise, origin=site)
    run.facts.value_sites.add(site)
    sources = [draw.site for ids in noise.ids for draw in run.numbering.draws_of(ids)]
    if not run.use_up(noise):
        if noise.law == "gaussian" and noise.formula is not None and len(noise.ids) > 1:
            raise run.refusal(_TWO_OF_A_PAIR)
        run.reuses[sources[0], site] = None
        return result
    law: Any = noise.law
    values = np.full(result.shape, value, value.dtype)
    given = NoisySum(law, values, np.abs(noise.scale), noise.grid, coarse, np.sign(noise.scale))
    pinned = run.step(
        TakenStep(site, wrap(given), result, frozenset(sources), noise.ids, noise.origin)
    )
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
        for each in (draw for ids in noise.ids for draw in run.numbering.draws_of(ids)):
            each.branches.append((noise, turns))
        return
    # An empty draw has no id, but may be a sample of an empty dataset.
    draw = draws[0] if draws else run.draws.get((noise.origin, run.occurrences[noise.origin] - 1))
    if draw is not None and draw.first_id is not None:
        with np.errstate(all="ignore"):
            turns = np.clip((threshold - noise.offset) / noise.scale, 0.0, 1.0)
        draw.thresholds.append((noise.ids[0] - draw.first_id, np.asarray(turns)))
        if run.lanes is not None:
            run.lanes.note(draw.key, *draw.thresholds[-1])
