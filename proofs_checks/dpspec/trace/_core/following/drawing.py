"""Turning what a sampler drew into noise or uniforms: shared with the recorded run, or forced."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from . import arithmetic, discrete, marks, uniforms
from .arithmetic import Operand
from .noise import ON_INTEGERS, SAME_SCALE, TWO_SIDED, Array, Law, Noise, Parameter
from .numbering import selector
from .paths import NEARLY_NOTHING, TAILS
from .records import Draw
from .run import Run

# Inside (0, 1) in single precision too, so that a logarithm is finite.
UNIFORM_ENDS = {"low": 2.0**-100, "high": 1 - 2.0**-24}
# Uniforms that are forced to the middle still differ in single precision.
_MIDDLE_WIDTH = 1e-3


def aligned(run: Run, draw: Draw, values: Array, *, is_uniform: bool = False) -> Array:
    """Return independent draws with the recorded ones wherever both runs have the same row."""
    recorded = run.recorded and run.recorded.draws.get(draw.key)
    old = recorded.values if recorded and recorded.signature == draw.signature else None
    is_own = draw.seed is None or draw.site in run.script.redrawn
    if old is not None and not is_own and old.shape[1:] == values.shape[1:] and old.ndim > 0:
        if old.shape == values.shape:
            draw.values = old
            return old.copy()
        values = _spliced(run, draw, old, values, is_uniform) if values.ndim else values
    draw.values = values.copy()
    return values


def _spliced(run: Run, draw: Draw, old: Array, values: Array, is_uniform: bool) -> Array:
    script, (shared, most) = run.script, sorted((len(old), len(values)))
    draw.extra = len(values) - len(old)
    places = script.located.get(draw.key, [])
    if (len(old), len(values)) == script.change.lengths:
        places = script.change.added
    is_shared = np.arange(most) < shared
    if len(places) == most - shared:
        is_shared = ~np.isin(np.arange(most), places)
    if draw.extra < 0:
        return np.asarray(old[is_shared])
    # Both begin with the same numbers, so those that are new are at the end.
    spliced = np.empty_like(values)
    spliced[is_shared], spliced[~is_shared] = old, values[shared:]
    if draw.key in script.own_coins:
        spliced[~is_shared] = script.own_coins[draw.key]
    elif is_uniform and draw.forcing in UNIFORM_ENDS:
        spliced[~is_shared] = UNIFORM_ENDS[draw.forcing]
    return spliced


def _forced_uniforms(run: Run, draw: Draw, values: Array) -> Array:
    """Force a lone uniform to an end. Of one for each record, force those that differ.

    Where outcomes are listed, those records' are set anyway, so all the others are forced.
    """
    change = run.script.change
    if draw.forcing == "middle":
        values[...] = 1 / 2 + (values - 1 / 2) * _MIDDLE_WIDTH
    elif draw.forcing in UNIFORM_ENDS and (not values.ndim or run.lanes is not None):
        values[...] = UNIFORM_ENDS[draw.forcing]
    elif draw.forcing in UNIFORM_ENDS and values.ndim and (len(values),) * 2 == change.lengths:
        values[change.rows[1]] = UNIFORM_ENDS[draw.forcing]
    return values


def ranked(run: Run, draw: Draw, priorities: Array) -> Array:
    """Return the permutation that sorts independent uniforms, shared with the recorded run."""
    priorities = _forced_uniforms(run, draw, priorities)
    return np.argsort(aligned(run, draw, priorities, is_uniform=True), kind="stable")


def _forced_noise(draw: Draw, law: Law, values: Array, scale: Array) -> Array:
    """Force the draw to its rare outcomes, which matter even if it is never added to a value."""
    if draw.forcing == "none" or law in ON_INTEGERS:
        return values
    if draw.forcing == "middle" or (law not in TWO_SIDED and draw.forcing == "low"):
        return np.asarray(values * NEARLY_NOTHING, values.dtype)
    way = TAILS.get(law, TAILS["laplace"]) * scale
    return np.asarray(values + (way if draw.forcing == "high" else -way), values.dtype)


def noisy(
    run: Run,
    draw: Draw,
    law: Law,
    values: Array,
    again: Callable[[], Array],
    scale: Array,
    centre: Array,
) -> Operand:
    """Return `centre` + `values`, a draw of the law: a step if it has a centre, or else noise."""
    draw.signature = summary_of(scale)
    draw.parameters.append(Parameter(scale.astype(float), tolerance=SAME_SCALE))
    values = aligned(run, draw, _forced_noise(draw, law, values, scale))
    run.noise_draws += 1
    if not run.is_marking:
        return np.asarray(values + centre) if centre.any() else values
    noise = _as_noise(run, draw, law, values, scale, again)
    total = np.asarray(noise.values + centre) if centre.any() else noise.values
    if law not in TWO_SIDED:
        return arithmetic.add_skewed(run, draw.site, noise, centre, total, True)
    return arithmetic.add_at(run, draw.site, noise, centre, total, True)


def _as_noise(
    run: Run, draw: Draw, law: Law, values: Array, scale: Array, again: Callable[[], Array]
) -> Noise:
    """Return `values` as noise, with those entries altered that the script names.

    `again` draws as many more. Noise that is used only in its sum can be changed with no effect, so
    extreme values show whether the code also clips it, rejects it or releases it.
    """
    ids, scales = run.number(draw, values.shape), scale.astype(float)
    draw.is_noise = True
    altered, stretch = run.script.altered, run.script.stretch
    is_listed = altered is not None and run.numbering.next_id <= len(altered)
    if altered is not None and is_listed and altered[selector(ids)].any():
        others = np.asarray(again())
        if 0 < stretch < 1:
            others = others * stretch
        elif stretch != 1:
            others = (np.abs(others) + np.abs(scales)) * (
                stretch if law in TWO_SIDED else abs(stretch)
            )
        is_altered = altered[selector(ids)].reshape(ids.shape)
        values = np.where(is_altered, others, values).astype(values.dtype)
    grid = np.asarray(float(law in ON_INTEGERS))
    return Noise(law, values, (ids,), scales, draw.site, grid=grid)


def as_uniform(run: Run, draw: Draw, values: Array) -> Noise:
    """Return uniform draws from [0, 1), aligned with the recorded ones and forced as scripted."""
    lanes = run.lanes if discrete.is_in_lanes(run, draw) else None
    if lanes is not None:
        own = discrete.lane_uniforms(run, draw, values.shape)
        values = np.minimum(own, UNIFORM_ENDS["high"], out=own).astype(values.dtype)
    values = uniforms.near_the_end(run, draw, _forced_uniforms(run, draw, values))
    if draw.key in run.script.forced:
        positions, forced = run.script.forced[draw.key]
        values.flat[positions[positions < values.size]] = forced[positions < values.size]
    if lanes is not None:
        draw.values = values = lanes.chosen(draw.key, values)
    else:
        values = aligned(run, draw, values, is_uniform=draw.key not in run.script.forced)
    if draw.key in run.script.own_coins:
        _hold_own_coin(run, draw, values)
    ids = run.number(draw, values.shape)
    return Noise(
        "uniform", uniforms.altered(run, draw, ids, values), (ids,), np.ones(()), draw.site
    )


def _hold_own_coin(run: Run, draw: Draw, values: Array) -> None:
    """Set a lone coin, or a replaced row's. Those of added rows are set as they are spliced in."""
    change = run.script.change
    if not values.ndim or (len(values),) * 2 == change.lengths:
        values[change.rows[1] if values.ndim else ...] = run.script.own_coins[draw.key]
        draw.values = values.copy()


def summary_of(value: Any) -> Hashable:
    """Return enough of an argument to tell whether two runs asked for the same draw."""
    value = marks.plain(value)
    if isinstance(value, np.ndarray):
        return value.shape, hash(value.tobytes()) if value.dtype.kind != "O" else None
    if value is None or isinstance(value, int | float | str | np.generic):
        return repr(value)
    if type(value) is tuple:
        return tuple(map(summary_of, value))
    return len(value) if hasattr(value, "__len__") and not isinstance(value, type) else None
