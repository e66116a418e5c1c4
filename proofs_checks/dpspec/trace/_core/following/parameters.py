"""The numbers that set the law of a draw, to be compared between two runs.

Both runs are given the same random bits. So two laws that differ only rarely give the same draw on
the paths that are tried, and the output does not show that the data set them.
"""

from collections.abc import Iterable
from fractions import Fraction

import attrs
import numpy as np

from .noise import Array


@attrs.frozen(eq=False)
class Parameter:
    """One argument of a sampler. Two agree if they differ by at most the share `tolerance`."""

    values: Array
    is_population: bool = False
    """It says what is drawn from. That may depend on the data, if noise is added afterwards."""
    tolerance: float = 0.0

    @classmethod
    def exact(cls, number: Fraction | int, *, is_population: bool = False) -> "Parameter":
        return cls(np.array(number, dtype=object), is_population)

    def difference(self, other: "Parameter") -> str | None:
        """Return two entries that differ, in words. A longer array may repeat the same ones."""
        ones, others = self.values, other.values
        if ones.shape != others.shape:
            if not (ones.size and others.size):
                return None
            ones, others = np.unique(ones), np.unique(others)
        if ones.shape != others.shape:
            return f"{ones.size} values against {others.size}"
        differs = np.asarray((ones != others) & ((ones == ones) | (others == others)))
        if self.tolerance and differs.any():
            differs &= ~np.isclose(ones, others, self.tolerance, 0)
        return f"{ones[differs][0]} against {others[differs][0]}" if differs.any() else None


def parameters_of(arrays: Iterable[Array | None], *, is_population: bool) -> list[Parameter]:
    """Return the arguments that are numbers. They are copied, since the code may edit them."""
    return [Parameter(each.copy(), is_population) for each in arrays if each is not None]
