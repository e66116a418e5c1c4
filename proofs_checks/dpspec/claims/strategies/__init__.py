"""Hypothesis strategies for the objects of the specification."""

from ._classes import binary_classes, classes, hypotheses, scales, subclasses, values
from ._data import distributions, examples, neighbours

__all__ = [
    "binary_classes",
    "classes",
    "distributions",
    "examples",
    "hypotheses",
    "neighbours",
    "scales",
    "subclasses",
    "values",
]
