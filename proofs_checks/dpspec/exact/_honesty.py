"""Checks that a mechanism is what enumeration takes it for: a function of its data and coins."""

import contextlib
import itertools
import os
import random
import sys
from collections.abc import Callable, Iterator, Mapping
from types import FrameType

from dpspec.definitions import InputError

from ._domain import Domain, Positions
from ._exploration import Exploration
from ._loss import Law
from ._outputs import identity
from ._paths import Runner, not_repeatable

_LEAST_REPLAYS = 512
_MOST_REPLAYS = 8192
_WATCHED_REPLAYS = 256
_REORDERED_DATASETS = 16


def _other_randomness(source: str) -> InputError:
    return InputError(
        f"The mechanism drew from {source}, which enumeration cannot follow. "
        "Take all randomness from `coins`, or audit it instead."
    )


def global_generators() -> dict[str, object]:
    """Return the state of each global generator. Drawing from one changes it."""
    states: dict[str, object] = {"the random module": random.getstate()}
    if numpy_random := sys.modules.get("numpy.random"):
        states["numpy.random"] = identity(numpy_random.get_state(legacy=False))
    return states


def check_generators_unused(before: Mapping[str, object]) -> None:
    """Refuse the mechanism if a global generator has moved since `before`."""
    now = global_generators()
    for source, state in before.items():
        if now[source] != state:
            raise _other_randomness(source)


def check_replays(
    runner: Runner, explorations: list[Exploration], out_of_time: Callable[[], bool]
) -> None:
    """Run finished paths again, in another order, and refuse the mechanism if one differs."""
    paths = [(each, path, key) for each in explorations for path, key in each.kept_paths]
    if not paths:
        return
    chosen = random.Random(0).sample(paths, min(len(paths), _MOST_REPLAYS))
    replays = itertools.islice(itertools.cycle(chosen), max(len(chosen), _LEAST_REPLAYS))
    for count, (exploration, path, key) in enumerate(replays):
        if out_of_time():
            return
        with _watching_calls() if count < _WATCHED_REPLAYS else contextlib.nullcontext():
            run = runner.run(exploration.data(), path)
        if run.end is not path:
            raise not_repeatable("made more tosses")
        if identity(run.output) != key:
            raise not_repeatable("gave another output")


@contextlib.contextmanager
def _watching_calls() -> Iterator[None]:
    """Notice calls on other sources of randomness, which may change an output only rarely."""
    seen: list[str] = []

    def watch(frame: FrameType, event: str, function: object) -> None:
        if event == "c_call" and function is os.urandom:
            seen.append("the operating system")
        elif event == "c_call" and isinstance(getattr(function, "__self__", None), random.Random):
            seen.append("a random.Random")

    previous = sys.getprofile()
    sys.setprofile(watch)
    try:
        yield
    finally:
        sys.setprofile(previous)
    if seen:
        raise _other_randomness(seen[0])


def check_symmetry(
    domain: Domain, explored: Mapping[Positions, Exploration], explore: Callable[[Positions], Law]
) -> None:
    """Try some datasets in other orders, and refuse a symmetry that they contradict."""
    mixed = [dataset for dataset in explored if len(set(dataset)) > 1]
    for dataset in random.Random(0).sample(mixed, min(len(mixed), _REORDERED_DATASETS)):
        # A swap and a rotation generate every order; the reversal moves the most records.
        swapped = (dataset[1], dataset[0], *dataset[2:])
        for other in {swapped, (*dataset[1:], dataset[0]), dataset[::-1]} - {dataset}:
            if _must_differ(explored[dataset].law(), explore(other)):
                raise InputError(
                    f"symmetric=True is false: {domain.data(dataset)} and {domain.data(other)} "
                    "give different distributions. Leave it out."
                )


def _must_differ(one: Law, other: Law) -> bool:
    return any(
        mass * second.scale > (second.masses.get(key, 0) + second.leftover) * first.scale
        for first, second in ((one, other), (other, one))
        for key, mass in first.masses.items()
    )
