"""What the other packages of dpspec use beyond the public names. Private."""

from ._exponential import sample_by_rejection
from ._ratio import ratio_within

__all__ = ["ratio_within", "sample_by_rejection"]
