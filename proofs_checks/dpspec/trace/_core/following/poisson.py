"""Poisson sampling in a form that a trace can follow."""

from typing import Any

import numpy as np

from dpspec._arguments import real
from dpspec.definitions._errors import InputError, brief


def poisson_sample(records: Any, rate: float, *, rng: Any = None) -> Any:
    """Return a batch that holds each of the records, independently, with probability `rate`.

    `records` is a list, an array, a tensor or a frame, and the batch is of the same kind. For a
    number n, it is an array of indices below n. `rng` is a numpy generator; the default is
    freshly seeded by the operating system.
    """
    chance = real(rate, "rate")
    if not 0 <= chance <= 1:
        raise InputError(f"rate={brief(rate)} is no probability. Pass one in [0, 1].")
    if isinstance(records, int | np.integer):
        records = np.arange(records)
    if not hasattr(records, "__len__") or not hasattr(records, "__getitem__"):
        raise InputError(f"{brief(records)} cannot be sampled. Pass a list, an array or a frame.")
    generator = np.random.default_rng() if rng is None else rng
    drawn = np.flatnonzero(generator.random(len(records)) < chance)
    if hasattr(records, "iloc"):
        return records.iloc[drawn]
    return records[drawn] if hasattr(records, "shape") else [records[i] for i in drawn.tolist()]
