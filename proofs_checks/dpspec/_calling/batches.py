"""What a batched mechanism returns, as its separate outputs."""

from collections.abc import Iterator, Mapping, Sequence, Set
from typing import Any

import numpy as np

from dpspec._errors import CouldNotTest
from dpspec._values.foreign import adapted


def members_of(batch: Any, n: int) -> Any:
    """Return the n outputs of a batched call as an array or a list."""
    if isinstance(batch, Iterator):
        batch = [output for _, output in zip(range(n + 1), batch, strict=False)]
    elif not isinstance(batch, np.ndarray) and hasattr(batch, "__array__"):
        batch = _as_array(batch)
    sized = batch.ndim > 0 if isinstance(batch, np.ndarray) else isinstance(batch, Sequence)
    if not sized or isinstance(batch, str | bytes | Mapping | Set) or len(batch) != n:
        got = f"{len(batch):,}" if sized else f"a {type(batch).__name__}"
        raise CouldNotTest(
            f"Asked for {n:,} outputs, the mechanism returned {got}. With batched=True, "
            "mechanism(data, n) must return a list or an array of n independent outputs."
        )
    return batch


def _as_array(batch: Any) -> Any:
    try:
        try:
            return np.asarray(batch)
        except Exception:  # A tensor in a graph refuses, for one, and its adapter knows a way.
            return np.asarray(adapted(batch))
    except Exception as error:
        raise CouldNotTest(
            f"The batch, a {type(batch).__name__}, cannot be read as an array "
            f"({type(error).__name__}: {error}). Return a list or a numpy array of the outputs."
        ) from None
