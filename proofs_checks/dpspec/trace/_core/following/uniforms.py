"""Other values for the uniform draws and the coins that noise is made of."""

import numpy as np

from .noise import Array
from .numbering import selector
from .records import Draw
from .run import Run

# This many units in the last place from 0, 1/2 or 1, an exponential is some 33 scales out.
_LEAST_UNITS = 16
# A stretch this large goes as far out as that, and a smaller one less far.
_FULL_STRETCH, _STRETCH_POWER = 1e3, 4
_LARGEST_UNIT, _FARTHEST = 2e-7, 0.25


def _distances(ids: Array, kind: np.dtype[np.floating], stretch: float = _FULL_STRETCH) -> Array:
    """Return tiny numbers. They all differ, since noise may be recognised by its values."""
    factor = (_FULL_STRETCH / abs(stretch)) ** _STRETCH_POWER
    unit = min(float(np.finfo(kind).eps) * factor, _LARGEST_UNIT)
    return np.asarray(np.minimum((ids + _LEAST_UNITS) * unit, _FARTHEST))


def near_the_end(run: Run, draw: Draw, values: Array) -> Array:
    """Return a draw that was forced to 0 or 1 as one that a sampler could give.

    Otherwise `1 - 2 * abs(u - 0.5)` would round to 0, which has no logarithm. All the entries of a
    vector are forced, as those of a sampler's noise are.
    """
    if draw.site not in run.facts.transformed or draw.forcing not in ("low", "high"):
        return values
    ids = run.numbering.next_id + np.arange(values.size).reshape(values.shape)
    # Evenly spaced, two vectors of doubles would have one ratio throughout.
    is_uneven = values.ndim and values.dtype == np.float64
    distance = _distances(ids**2 if is_uneven else ids, values.dtype)
    return np.asarray(distance if draw.forcing == "low" else 1 - distance, values.dtype)


def altered(run: Run, draw: Draw, ids: Array, values: Array) -> Array:
    """Return uniforms with those entries altered that the script names, and note their halves.

    Two opposite stretches put each entry at both ends. A small one puts it beside 1/2.
    """
    named, stretch = run.script.altered, run.script.stretch
    if named is not None and run.numbering.next_id <= len(named) and named[selector(ids)].any():
        others = np.random.default_rng(run.seed_for(draw.site, "altered", draw.key[1])).random(
            ids.shape
        )
        sides = np.where((others < 1 / 2) == (stretch < 0), 1, -1)
        if 0 < stretch < 1:
            others = 1 / 2 + sides * _distances(ids, values.dtype)
        elif stretch != 1:
            others = 1 / 2 + sides * (1 / 2 - _distances(ids, values.dtype, stretch))
        if run.script.points is not None:
            points = run.script.points[ids]
            others = np.where(np.isnan(points), others, points + _distances(ids, values.dtype))
        values = np.where(named[selector(ids)].reshape(ids.shape), others, values).astype(
            values.dtype
        )
    run.heads[draw.key] = np.asarray(values >= 1 / 2)
    return values
