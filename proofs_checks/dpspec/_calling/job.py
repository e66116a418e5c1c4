"""The mechanism under test, and the way in which it is called."""

import contextlib
import random
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from functools import partial
from typing import Any

import attrs
import numpy as np

from dpspec._errors import CouldNotTest
from dpspec._values.frames import FrameType
from dpspec._values.libraries import adapted
from dpspec.definitions._errors import InputError, brief


@attrs.frozen
class Job:
    """A mechanism, with the options of the same names. It gets a list, or else such a `frame`."""

    mechanism: Callable[..., Any]
    batched: bool = False
    extract: Callable[[Any], Any] | None = None
    frame: FrameType | None = None


def check_job(job: Job) -> None:
    if not callable(job.mechanism):
        raise InputError(f"{brief(job.mechanism)} cannot be called. Pass a function of the data.")
    if job.extract is not None and not callable(job.extract):
        raise InputError(f"extract={brief(job.extract)} cannot be called. Pass a function.")


def name_of(mechanism: Any) -> str:
    while isinstance(mechanism, partial):
        mechanism = mechanism.func
    return str(getattr(mechanism, "__name__", type(mechanism).__name__))


@contextlib.contextmanager
def unseeded() -> Iterator[None]:
    """Inside @given, undo Hypothesis's seeding, which would give every check the same noise."""
    hypothesis = sys.modules.get("hypothesis")
    if hypothesis is None or not hypothesis.currently_in_test_context():
        yield
        return
    states = random.getstate(), np.random.get_state()
    random.seed()
    np.random.seed()
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])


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
