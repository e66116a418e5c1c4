"""Proposing pairs and paths to the judge. A search can miss a fault, but it cannot invent one."""

from .computed import computed_values
from .constants import constants_of
from .plan import Search
from .shrinking import shrink

__all__ = ["Search", "computed_values", "constants_of", "shrink"]
