"""An event: the outputs whose feature falls in given ranges."""

import attrs
import numpy as np

from .feature import Columns, Feature, Floats, Mask

# Up to so many ranges, comparing with each is quicker than a binary search.
_FEW_RANGES = 6


@attrs.frozen
class Range:
    """The numbers from `low` to `high`, both included. None leaves that end open."""

    low: float | None
    high: float | None

    @property
    def ends(self) -> tuple[float, float]:
        return (
            -np.inf if self.low is None else self.low,
            np.inf if self.high is None else self.high,
        )


@attrs.frozen
class Event:
    """The outputs whose `feature` lies in one of the `ranges`, or is undefined if `absent`.

    If `negated`, it is all the other outputs. `words` says the same for a reader, and
    `float_bits` tells whether the event looks at the lowest bits of a float.
    """

    feature: Feature
    ranges: tuple[Range, ...]
    absent: bool = False
    negated: bool = False
    float_bits: bool = False
    words: str = ""

    def __str__(self) -> str:
        return self.words

    def hits(self, table: Columns) -> Mask:
        """Return which outputs are in the event."""
        # A column that was never read would pass for a part that the outputs lack.
        if unread := set(self.feature.columns()).difference(table.names):
            raise RuntimeError(f"The event needs {min(unread)}, which was not read.")
        return self.contains(self.feature.values(table))

    def contains(self, values: Floats) -> Mask:
        """Return which of these values of the feature are in the event."""
        inside = np.isnan(values) if self.absent else np.zeros(len(values), dtype=bool)
        ends = sorted(each.ends for each in self.ranges)
        if len(ends) <= _FEW_RANGES:
            for low, high in ends:
                inside |= (values >= low) & (values <= high)
        else:
            lows, highs = np.array(ends).T
            before = np.searchsorted(lows, values, side="right") - 1
            inside |= (before >= 0) & (values <= np.maximum.accumulate(highs)[before])
        return ~inside if self.negated else inside
