"""Discretised examples, and the error of each function on them."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from dpspec.definitions import InputError
from dpspec.dimension._irreducibility.subclasses import Labels, Mask

Integers: TypeAlias = NDArray[np.int64]
Examples: TypeAlias = Iterable[Sequence[int]] | NDArray[np.integer]
"""Pairs (x, y) of a point and a label."""

# Summed errors then stay far inside 64 bits.
MAX_LABELS = 1 << 20

UNLABELLED = 0
"""In place of a missing label. The example keeps its position, and no function errs on it."""


def as_sample(examples: Examples, points: int, labels: int = MAX_LABELS) -> Integers:
    """Return the examples as an array of rows (x, y). An error never quotes one: it is private."""
    try:
        sample = np.asarray(examples if isinstance(examples, np.ndarray) else list(examples))
    except (TypeError, ValueError):
        sample = np.array(None)
    if not sample.size:
        raise InputError("There are no examples. Pass pairs such as [(0, 3), (1, 2)].")
    if sample.dtype.kind not in "iu" or sample.shape[1:] != (2,):
        raise InputError("The examples are not pairs of integers. Pass [(point, label), ...].")
    xs, ys = sample.T
    if xs.min() < 0 or xs.max() >= points or ys.min() < 1 or ys.max() > labels:
        raise InputError(
            f"An example is outside the domain. Use points in 0..{points - 1} and labels in "
            f"1..{labels}."
        )
    return sample.astype(np.int64, copy=False)


def as_table(functions: Sequence[Labels], labels: int = MAX_LABELS) -> Integers:
    """Return a nonempty class with values in 1..`labels` as an array, one function to a row."""
    if not functions:
        raise InputError("The class is empty, so there is nothing to learn. Give it a member.")
    if labels > MAX_LABELS:
        raise InputError(f"labels={labels} is too large. Pass at most {MAX_LABELS}.")
    if (largest := max(map(max, functions))) > labels:
        raise InputError(f"The class takes the label {largest}. Keep it within 1..{labels}.")
    return np.array(functions, dtype=np.int64)


def summed_errors(table: NDArray[np.integer], sample: Integers) -> Integers:
    """Return sum_i |f(x_i) - y_i| for each row f of `table`."""
    errors, sample = np.zeros(len(table), np.int64), sample[sample[:, 1] != UNLABELLED]
    if len(sample) * len(table) <= 1 << 16:
        errors += np.abs(table[:, sample[:, 0]] - sample[:, 1]).sum(axis=1)
        return errors
    keys, counts = np.unique(sample[:, 0] * (MAX_LABELS + 1) + sample[:, 1], return_counts=True)
    points, labels = np.divmod(keys, MAX_LABELS + 1)
    for part in np.split(np.arange(len(keys)), np.flatnonzero(np.diff(points)) + 1):
        errors += _distances(table[:, points[part[0]]].astype(np.int64), labels[part], counts[part])
    return errors


def _distances(guesses: Integers, labels: Integers, counts: Integers) -> Integers:
    """Return sum_j counts_j |guess - labels_j| for each guess; the labels are increasing."""
    number, total = (np.append(0, np.cumsum(column)) for column in (counts, counts * labels))
    below = labels.searchsorted(guesses)
    return np.asarray(guesses * (2 * number[below] - number[-1]) + total[-1] - 2 * total[below])


def at_most(errors: Integers, bound: Fraction) -> Mask:
    """Return the subclass of the members whose summed error is at most `bound`."""
    whole_bound = min(max(math.floor(bound), -1), np.iinfo(np.int64).max)
    return int.from_bytes(np.packbits(errors <= whole_bound, bitorder="little").tobytes(), "little")
