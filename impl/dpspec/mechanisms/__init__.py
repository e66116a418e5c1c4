"""Exact mechanisms. Each has `sample(input, coins)` and the exact `distribution(input)`."""

from ._coins import Coins, TapeCoins
from ._exponential import Exponential
from ._geometric import Geometric
from ._randomised_response import RandomisedResponse
from ._sparse_selection import SparseSelection

__all__ = [
    "Coins",
    "Exponential",
    "Geometric",
    "RandomisedResponse",
    "SparseSelection",
    "TapeCoins",
]
