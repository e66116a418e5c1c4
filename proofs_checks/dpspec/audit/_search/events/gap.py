"""How unlike two very small samples are.

Counts cannot tell a shift of three deviations from one of a million, since either separates
four draws from four others. This measure can, so it ranks pairs before counts mean anything.
"""

from collections import Counter

import numpy as np

from dpspec._values.names import is_label_column
from dpspec.audit._core.feature import Floats
from dpspec.audit._sampling.table import OutputTable, aligned

# Gaps are in standard deviations. If the share of outputs that have a part or a label changes by
# s, the gap is 3 s + 1000 s^12, which is huge only if nearly all of them change.
_PLAIN_CHANGE, _KIND, _CERTAINTY_POWER = 3, 1000.0, 12
# The gap between a part that varies on one input and is constant on the other.
_LOST_SPREAD = 2.0
_LARGE = 1e300


def _quartiles(values: Floats) -> tuple[Floats, Floats, Floats]:
    """Return each row's share of present values, their median and their spread."""
    ordered = np.sort(np.clip(values, -_LARGE, _LARGE), axis=1)
    last = np.maximum(np.count_nonzero(ordered == ordered, axis=1) - 1, 0)
    rows = np.arange(len(ordered))
    low, high = ordered[rows, last // 4], ordered[rows, last - last // 4]
    middle = ordered[rows, last // 2] / 2 + ordered[rows, (last + 1) // 2] / 2
    return (last + (middle == middle)) / values.shape[1], middle, high - low


def _label_change(first: Floats, second: Floats) -> float:
    """Return the greatest difference between the shares of one label in the two samples."""
    one, other = (Counter(side[side == side].tolist()) for side in (first, second))
    return max((abs(one[c] / len(first) - other[c] / len(second)) for c in one | other), default=0)


def gap(first: OutputTable, second: OutputTable) -> float:
    """Return the greatest change of kind, level or scale in any part, roughly in deviations."""
    first, second = aligned([first, second])
    with np.errstate(all="ignore"):
        share, middle, spread = _quartiles(first.values)
        other_share, other_middle, other_spread = _quartiles(second.values)
        shift = np.abs(middle - other_middle)
        floor = 1e-12 * (np.abs(middle) + np.abs(other_middle)) + 1e-300
        # Four draws of a fair coin often have no spread, so a shift against none counts for less.
        steady = np.maximum(spread, other_spread) == 0
        level = np.where(steady & (shift > floor), _PLAIN_CHANGE * np.log2(2 + shift), 0.0)
        level = np.where(steady, level, 2 * shift / (spread + other_spread + floor))
        least = np.minimum(spread, other_spread)
        scale = np.where(least > 0, np.abs(np.log(spread / other_spread)), _LOST_SPREAD * ~steady)
        gaps = np.nan_to_num(level + scale, nan=0.0, posinf=_LARGE)
    kinds = np.abs(share - other_share)
    for row, name in enumerate(first.names):
        if is_label_column(name):
            gaps[row] = 0.0
            kinds[row] = _label_change(first.values[row], second.values[row])
    return float(np.max(gaps + _PLAIN_CHANGE * kinds + _KIND * kinds**_CERTAINTY_POWER))
