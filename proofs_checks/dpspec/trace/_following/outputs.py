"""Telling whether two outputs are the same, and if not, where they first differ."""

import attrs
import numpy as np

from dpspec.audit._internal import SUMMARIES, Flat

_LONGEST_VALUE = 80


@attrs.frozen
class Difference:
    """The `part` of an output, such as `output['mean']`, and what it is on either side."""

    part: str
    first: str
    second: str


def difference(first: Flat, second: Flat) -> Difference | None:
    """Return the first part that is not exactly the same. After equal steps, nothing may differ."""
    for name in {**first.parts, **second.parts}:
        one, other = first.parts.get(name, "absent"), second.parts.get(name, "absent")
        if one != other and name not in SUMMARIES:
            return Difference(name.strip("<>"), _shown(one), _shown(other))
    if first.places != second.places:
        place = next(iter(set(first.places) ^ set(second.places)), first.places[0])
        return Difference(place.path, "of one shape", "of another")
    for place, ones, others in zip(first.places, first.arrays, second.arrays, strict=True):
        if not np.array_equal(ones, others, equal_nan=True):
            at = int(np.argmax((ones != others) & ~(np.isnan(ones) & np.isnan(others))))
            index = [place.keys[at]] if place.keys else map(int, np.unravel_index(at, place.shape))
            part = place.path + "".join(f"[{each!r}]" for each in index)
            return Difference(part, _shown(float(ones[at])), _shown(float(others[at])))
    return None


def _shown(value: float | str) -> str:
    return value[:_LONGEST_VALUE] if isinstance(value, str) else repr(value).removesuffix(".0")
