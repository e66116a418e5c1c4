"""Uniforms, random integers and weighted choices in a run whose lanes are being listed."""

import math
from random import Random
from typing import Any

import numpy as np

from .noise import Array
from .records import Draw
from .run import Run
from .steps import WeightedChoice

# Among more integers than this, a draw is played back whole.
_MOST_INTEGERS = 128
# Later draws are left to chance, so that a rejection loop ends.
_MOST_FORCED = 200


def is_in_lanes(run: Run, draw: Draw) -> bool:
    return run.lanes is not None and draw.seed is not None and not draw.is_within_step


def lane_uniforms(run: Run, draw: Draw, shape: tuple[int, ...]) -> Array:
    """Begin a discrete draw, and return the uniforms that its lanes give it."""
    assert run.lanes is not None
    values, earlier = run.lanes.uniforms(draw.site, math.prod(shape), run.seed_for)
    draw.forcing = run.script.draws if earlier < _MOST_FORCED else "none"
    return values.reshape(shape)


def integers(run: Run, draw: Draw, count: int, shape: tuple[int, ...]) -> Array | None:
    """Return uniform integers below `count`, or None if the sampler is to draw them."""
    if not is_in_lanes(run, draw) or not 0 < count <= _MOST_INTEGERS:
        return None
    values = lane_uniforms(run, draw, shape)
    if draw.forcing != "none" and (index := run.script.forced_index(count)) is not None:
        values[...] = (index + 1 / 2) / count
    return _outcomes(run, draw, values, np.arange(1, count)[None] / count)


def picked(run: Run, draw: Draw, choice: WeightedChoice, drawn: Any) -> Any:
    """Return indices in the form of `drawn`, or None if the choice is to be a step."""
    is_plain = not choice.distinct and choice.result_of is None
    if not is_in_lanes(run, draw) or not is_plain or not np.size(drawn):
        return None
    with np.errstate(invalid="ignore"):
        chances = np.exp(choice.logs - np.logaddexp.reduce(choice.logs, axis=1, keepdims=True))
    values = lane_uniforms(run, draw, (len(chances), choice.times))
    ends = np.repeat(np.cumsum(chances, axis=1), choice.times if len(chances) > 1 else 1, axis=0)
    placements = run.script.placements or (None,)
    if (placement := placements[draw.site.number % len(placements)]) is not None:
        wanted = choice.placed(np.zeros(values.shape, int), placement, Random(values.flat[0]))
        middles = np.cumsum(chances, axis=1) - chances / 2
        values = np.take_along_axis(middles, wanted, 1)
    indices = _outcomes(run, draw, values, ends[:, :-1])
    if isinstance(drawn, np.ndarray):
        return indices.reshape(drawn.shape).astype(drawn.dtype)
    return indices.ravel().tolist() if type(drawn) is list else type(drawn)(indices.item())


def _outcomes(run: Run, draw: Draw, values: Array, cuts: Array) -> Array:
    """Return how many of its row of `cuts` each uniform lies above."""
    assert run.lanes is not None
    column = run.lanes.chosen(draw.key, values).reshape(-1, 1)
    run.lanes.note(draw.key, np.arange(len(column))[:, None], cuts)
    return np.asarray((column > cuts).sum(axis=1).reshape(values.shape))
