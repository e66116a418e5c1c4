"""Linear functions on a grid, which stay within the target's bounds at every point.

In steps of (max - min) / `steps`, a function is a base plus one effect for each feature. A numeric
feature's effect is linear in the centres of its bins, and rises or falls by whole steps from the
first to the last. A categorical feature has whole steps for each category. Each effect is at least
0, its *span* is its largest value, and the base and the spans add up to at most `steps`.
"""

import math
from collections.abc import Sequence

import numpy as np

from dpspec.definitions import InputError

from ._columns import Column, Floats, Numeric, edges, size

MAX_ENTRIES = 1 << 24
MAX_STEPS = 256
_FINEST_DEFAULT = 64


def grid_size(features: Sequence[Column], steps: int) -> int:
    """Return the number of functions, without listing them."""
    by_total = np.ones(steps + 1, object)  # The counts can outgrow 64 bits.
    for feature in features:
        by_span = np.array([_effects_of_span(feature, span) for span in range(steps + 1)], object)
        by_total = np.convolve(by_total, by_span)[: steps + 1]
    return int(by_total.sum())


def _effects_of_span(feature: Column, span: int) -> int:
    if span == 0:
        return 1
    count = 2 if isinstance(feature, Numeric) else len(feature.categories)
    return int((span + 1) ** count - 2 * span**count + (span - 1) ** count)


def finest_steps(features: Sequence[Column], members: int) -> int:
    """Return the most steps that give at most this many functions and fit in memory; at least 1."""
    most, steps = min(members, _most_members(features)), 1
    while steps < _FINEST_DEFAULT and grid_size(features, steps + 1) <= most:
        steps += 1
    return steps


def _most_members(features: Sequence[Column]) -> int:
    return MAX_ENTRIES // math.prod(map(size, features))


def linear_grid(features: Sequence[Column], steps: int) -> Floats:
    """Return one function to a row, with the target's bounds scaled to 0 and 1."""
    if not 1 <= steps <= MAX_STEPS:
        raise InputError(f"steps={steps} is out of range. Use from 1 to {MAX_STEPS}.")
    if grid_size(features, steps) > (most := _most_members(features)):
        raise InputError(
            f"The grid with steps={steps} has over {most:,} functions, the limit for these bins. "
            "Use fewer steps, features, bins or categories."
        )
    table = np.arange(steps + 1.0)[:, None]
    for feature in features:
        effects = _effects(feature, steps)
        used, spans = table.max(axis=1).round(), effects.max(axis=1).round()
        sums = (
            table[used <= steps - span][:, None, :, None] + effects[spans == span][None, :, None, :]
            for span in range(steps + 1)
        )
        width = table.shape[1] * size(feature)
        table = np.concatenate([block.reshape(-1, width) for block in sums])
    table /= steps
    return table


def _effects(feature: Column, steps: int) -> Floats:
    if not isinstance(feature, Numeric):
        return _with_a_zero(len(feature.categories), steps)
    centres = (edges(feature)[1:] + edges(feature)[:-1]) / 2
    share = (centres - centres[0]) / (centres[-1] - centres[0])
    first, last = _with_a_zero(2, steps).T
    return np.asarray(first[:, None] + (last - first)[:, None] * share)


def _with_a_zero(count: int, steps: int) -> Floats:
    """Return the vectors of `count` integers in 0..steps that hold a 0, by where the first is."""
    blocks = []
    for at in range(count):
        choices = [steps] * at + [1] + [steps + 1] * (count - at - 1)
        blocks.append(np.indices(choices, float).reshape(count, -1).T + (np.arange(count) < at))
    return np.concatenate(blocks)
