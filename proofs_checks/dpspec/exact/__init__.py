"""Proofs of privacy on finite domains, by following every outcome of the coins."""

from ._proof import Proof, WorstCase
from ._prove import prove

__all__ = ["Proof", "WorstCase", "prove"]
