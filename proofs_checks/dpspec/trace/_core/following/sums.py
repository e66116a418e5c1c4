"""The steps whose law is known, and their results as numbers that can be set."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dpspec.trace._core.accounting.distributions import Distribution

from .noise import SKEWED, Array
from .steps import NoisySum, TakenStep, WeightedChoice


def law_of(step: TakenStep) -> NoisySum | WeightedChoice | None:
    """Return the sum or the choice that a step is. A library's step holds one as its `law`."""
    law = getattr(step.given, "law", step.given)
    return law if isinstance(law, NoisySum | WeightedChoice) else None


def sum_of(step: TakenStep) -> NoisySum | None:
    law = law_of(step)
    return law if isinstance(law, NoisySum) else None


def numbers_in(result: Any) -> Array:
    return np.array(result, dtype=float).ravel()


def holding(result: Any, numbers: Array) -> Any:
    """Return a result of the same type and shape, with these numbers."""
    like = np.asarray(result)
    if like.dtype.kind in "iu":
        limits = np.iinfo(like.dtype)
        numbers = np.clip(np.round(numbers), limits.min, limits.max)
    array = numbers.astype(like.dtype).reshape(like.shape)
    if isinstance(result, np.ndarray):
        return array
    return array.tolist() if type(result) is list else type(result)(array.item())


def each_entry(part: Array, given: NoisySum) -> Array:
    """Return a sum's scale, sign or grid as a vector, with one number for each entry."""
    if not part.ndim:
        return np.full(given.value.size, part, dtype=float)
    return np.broadcast_to(part, given.value.shape).astype(float).ravel()


def entry_ranges(steps: Sequence[TakenStep]) -> list[range]:
    """Number the entries of a run's noisy sums in order. Other steps have none."""
    ranges, start = [], 0
    for given in map(sum_of, steps):
        ranges.append(range(start, start := start + (given.value.size if given else 0)))
    return ranges


def distributions(given: NoisySum, entries: Array) -> list[Distribution]:
    """Return the distribution of each of these entries of a sum."""
    signs = given.sign if given.family in SKEWED else np.ones(())
    parts = given.value, given.scale, signs, given.grid
    columns = (each_entry(part, given)[entries].tolist() for part in parts)
    return [Distribution(given.family, *row) for row in zip(*columns, strict=True)]
