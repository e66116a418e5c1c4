"""Hypothesis strategies for the objects of the specification."""

from ._classes import (
    binary_classes,
    class_pairs,
    classes,
    hypotheses,
    scales,
    subclasses,
    sum_classes,
    union_classes,
    values,
)
from ._data import distributions, examples, neighbours
from ._labelled import (
    clustered_classes,
    labelled_classes,
    point_function_classes,
    product_classes,
    structured_classes,
)

__all__ = [
    "binary_classes",
    "class_pairs",
    "classes",
    "clustered_classes",
    "distributions",
    "examples",
    "hypotheses",
    "labelled_classes",
    "neighbours",
    "point_function_classes",
    "product_classes",
    "scales",
    "structured_classes",
    "subclasses",
    "sum_classes",
    "union_classes",
    "values",
]
