"""The names of an output's parts, as reports store them."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

ROOT = "output"
RAISES = "raises "
MODULUS = 720720  # the least common multiple of 1..16
# An output with this many parts is summarised, and its columns are screened but not all stored.
WIDE = 4096
SUMMARIES = tuple(f"{name}(arrays({ROOT}))" for name in ("sum", "squares", "max", "min"))
SINGLE_BITS, DOUBLE_BITS = 24, 53


def label_column(path: str) -> str:
    """Return the name of the column that labels what is at `path`, when that is not a number."""
    return f"<{path}>"


def is_label_column(name: str) -> bool:
    return name.startswith("<")


def residue_column(path: str) -> str:
    """Return the name of the column that keeps the low digits of an integer too big for a float."""
    return f"({path} % {MODULUS})"


def is_residue_column(name: str) -> bool:
    return name.endswith(f" % {MODULUS})")
