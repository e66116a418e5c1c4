"""Domains: which inputs are allowed, which are neighbours, and which are worth trying first."""

from ._base import Domain
from ._datasets import datasets, people
from ._named import pairs
from ._tables import tables
from ._vectors import vectors

__all__ = ["Domain", "datasets", "pairs", "people", "tables", "vectors"]
