"""Detecting randomness that does not come from the coins, by watching a run's calls."""

import contextlib
import os
import random
import sys
from collections.abc import Callable, Iterator
from types import FrameType, FunctionType
from typing import Any

from dpspec._calling.reach import Reach
from dpspec._values.objects import is_a
from dpspec.definitions import InputError
from dpspec.mechanisms import Coins

WATCHED_RUNS = 256
_SOURCE_NAMES = {"urandom", "getrandom", "uuid4", "Random", "SystemRandom", "Coins", "secrets"}


def other_randomness(source: str) -> InputError:
    """Return the refusal of a mechanism that drew from `source`."""
    return InputError(
        f"The mechanism drew from {source}, which enumeration cannot follow. "
        "Take all randomness from `coins`, or audit it instead."
    )


def source_drawn_by(function: object) -> str | None:
    """Name the source of randomness that a native function draws from, if any."""
    if function is os.urandom:
        return "the operating system"
    return "a random.Random" if is_a(getattr(function, "__self__", None), random.Random) else None


def mentions_a_source(mechanism: object) -> bool:
    """Whether its code mentions a source of randomness, which it might use on only one path."""
    reach, sources = Reach(mechanism), (random.Random, Coins)
    return any(_SOURCE_NAMES.intersection(code.co_names) for code in reach.code) or any(
        is_a(each, sources) or (is_a(each, FunctionType) and each.__module__ == "secrets")
        for each in reach.objects.values()
    )


@contextlib.contextmanager
def watching_calls() -> Iterator[None]:
    """Notice calls on other sources of randomness, which may change an output only rarely."""
    seen: list[str] = []

    def watch(frame: FrameType, event: str, function: object) -> None:
        if event == "c_call" and (source := source_drawn_by(function)):
            seen.append(source)

    with profiled(watch):
        yield
    if seen:
        raise other_randomness(seen[0])


@contextlib.contextmanager
def profiled(watch: Callable[[FrameType, str, Any], None]) -> Iterator[None]:
    """Show `watch` every call that is made meanwhile."""
    previous: Any = sys.getprofile()
    sys.setprofile(watch)
    try:
        yield
    finally:
        if previous is None or callable(previous):
            sys.setprofile(previous)
        else:  # cProfile leaves its own object here.
            sys.setprofile(None)
            previous.enable()
