"""Checking that a mechanism depends only on its data and its coins, as enumeration assumes."""

import contextlib
import gc
import itertools
import os
import pickle
import random
import sys
from collections.abc import Callable, Iterator, Mapping
from types import FrameType, FunctionType
from typing import Any

from dpspec._calling.reach import ReachableObjects
from dpspec._values.objects import is_a
from dpspec.definitions import InputError
from dpspec.mechanisms import Coins

from ._domain import FiniteDomain, Positions
from ._exploration import Exploration, PathRunner
from ._loss import Law
from ._path_coins import not_repeatable

WATCHED_RUNS = 256
_SOURCE_NAMES = {"urandom", "getrandom", "uuid4", "Random", "SystemRandom", "Coins", "secrets"}
_MIN_REPLAYS = 512
_MAX_REPLAYS = 8192
_REORDERED_DATASETS = 16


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
    reach, sources = ReachableObjects(mechanism), (random.Random, Coins)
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


class GeneratorStates:
    """The states of `random` and of every numpy generator. Drawing from one changes its state.

    No call on a numpy generator can be watched, so the garbage collector lists them, whether a
    module, a closure or an object holds them.
    """

    def __init__(self) -> None:
        self._global_state = random.getstate()
        self._numpy_states: dict[Any, bytes] = {}
        self.find_new()

    def find_new(self) -> None:
        """Take in the numpy generators made since the last look, as by a late import."""
        if base := getattr(sys.modules.get("numpy.random"), "BitGenerator", None):
            kinds = set(base.__subclasses__())
            for generator in [found for found in gc.get_objects() if type(found) in kinds]:
                self._numpy_states.setdefault(generator, pickle.dumps(generator.state))

    def check_unused(self) -> None:
        """Refuse the mechanism if a generator has moved since it was first seen."""
        if random.getstate() != self._global_state:
            raise other_randomness("the random module")
        for generator, state in self._numpy_states.items():
            if pickle.dumps(generator.state) != state:
                raise other_randomness("numpy.random")


def check_replays(
    runner: PathRunner, explorations: list[Exploration], out_of_time: Callable[[], bool]
) -> bool:
    """Run finished paths again, in another order, and refuse the mechanism if one differs.

    Return whether there was time for enough of them.
    """
    paths = [(each, path, key) for each in explorations for path, key in each.kept_paths]
    if not paths:
        return True
    chosen = random.Random(0).sample(paths, min(len(paths), _MAX_REPLAYS))
    replays = itertools.islice(itertools.cycle(chosen), max(len(chosen), _MIN_REPLAYS))
    for count, (exploration, path, key) in enumerate(replays):
        if out_of_time():
            return count >= min(len(chosen), _MIN_REPLAYS)
        with watching_calls() if count < WATCHED_RUNS else contextlib.nullcontext():
            run = runner.run(exploration.data(), path)
        if run.end is not path:
            raise not_repeatable("made more tosses")
        if run.key != key:
            raise not_repeatable("gave another output")
    return True


def check_symmetry(
    domain: FiniteDomain,
    explored: Mapping[Positions, Exploration],
    explore: Callable[[Positions], Law],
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
