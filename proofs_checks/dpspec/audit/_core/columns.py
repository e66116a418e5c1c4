"""All that the core knows of outputs: a number for each named part of each."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]


class Columns(Protocol):
    @property
    def names(self) -> Sequence[str]:
        """The parts that were read from every output."""

    def column(self, name: str) -> Floats:
        """Return one part of each output, or NaN where the output has none."""
