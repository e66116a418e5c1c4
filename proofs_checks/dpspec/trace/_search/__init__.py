"""Proposing pairs and paths to the judge. A search can miss a fault, but it cannot invent one."""

from .constants import constants_of
from .plan import Search
from .shrinking import shrink

__all__ = ["Search", "constants_of", "shrink"]
