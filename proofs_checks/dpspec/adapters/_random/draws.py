"""Following Python's `random`, and so `secrets`, whose generator is a subclass."""

import bisect
import random
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

import numpy as np

from dpspec.trace._core.following import marks
from dpspec.trace._core.following.drawing import UNIFORM_ENDS
from dpspec.trace._core.following.patching import Patches
from dpspec.trace._core.following.paths import Path
from dpspec.trace._core.following.run import Run, current, seeding
from dpspec.trace._core.following.sampler import MAX_RANKED, Sampler
from dpspec.trace._core.following.steps import WeightedChoice

from . import transforms

_NO_DRAWS = {"seed", "getstate", "setstate"}
# The equally likely outcomes of a method, or enough of them to tell that there are more than two.
_OUTCOMES: dict[str, Callable[..., Any]] = {
    "choice": lambda members: members,
    "randint": lambda first, last: range(int(first), int(last) + 1)[:3],
    "randrange": lambda *ends: range(*(int(end) for end in ends if end is not None))[:3],
    "getrandbits": lambda bits: range(2 ** min(bits, 2)),
}


class _ForcedRandom(random.Random):
    """Python's generator, whose next number is forced as a path says."""

    path: Path | None = None
    listed: Callable[[int], int | None] | None = None
    """Gives the next integer, where the outcomes of discrete draws are being listed."""
    forces_all = False
    """Whether every uniform is forced. A rejection sampler would then never end."""

    def _index(self, count: int) -> int | None:
        path, self.path, listed, self.listed = self.path, None, self.listed, None
        if listed is not None:
            return listed(count)
        return path.forced_index(count) if path else None

    def random(self) -> float:
        path, self.path = self.path, self.path if self.forces_all else None
        return UNIFORM_ENDS[path.draws] if path and path.draws in UNIFORM_ENDS else super().random()

    def getrandbits(self, k: int) -> int:
        return super().getrandbits(k) if (index := self._index(2**k)) is None else index

    def _randbelow(self, n: int) -> int:
        index = self._index(n)
        return super()._randbelow(n) if index is None else index  # type: ignore[misc]


class _PythonSampler(Sampler):
    _ours = _ForcedRandom(0)

    def seeded(self, generator: Any, seed: int) -> Any:
        self._ours.seed(seed)
        self._ours.path = self._ours.listed = None
        return self._ours

    def other(self, *args: Any, **options: Any) -> Any:
        if self.generator is self._ours and self.draw.forcing != "none":
            self._ours.path, self._ours.forces_all = self.run.script, self.name == "choices"
        if self.generator is self._ours and self.run.lanes and self.name in _OUTCOMES:
            self._ours.listed = self.forced_index
        drawn = super().other(*args, **options)
        if self.name in _OUTCOMES and not options:
            return self.fair_coin(drawn, _OUTCOMES[self.name](*args))
        return drawn


def _gauss(sampler: Sampler, mu: Any = 0.0, sigma: Any = 1.0) -> Any:
    if np.ndim(marks.plain(mu)) or np.ndim(marks.plain(sigma)):
        return sampler.other(mu, sigma)
    return sampler.noise("gaussian", lambda: sampler.call(0.0, sigma), sigma, mu)


def _expovariate(sampler: Sampler, lambd: Any = 1.0) -> Any:
    return sampler.noise("exponential", lambda: sampler.call(lambd), 1 / marks.plain(lambd))


def _uniform(sampler: Sampler, a: Any, b: Any) -> Any:
    return sampler.rescaled(sampler.uniform(sampler.generator.random()), a, b)


def _choices(
    sampler: Sampler, population: Any, weights: Any = None, *, cum_weights: Any = None, k: int = 1
) -> Any:
    if weights is None and cum_weights is None:
        return sampler.other(population, k=k)
    weights = None if weights is None else list(marks.plain(weights))
    sampler.run.check_weights(cum_weights if weights is None else weights)
    sampler.depends_on(population, is_population=True)
    indices = sampler.call(range(len(population)), weights, cum_weights=cum_weights, k=k)
    chances = np.diff(cum_weights, prepend=0) if weights is None else weights
    return [
        population[index] for index in sampler.pick(WeightedChoice.weighted(chances, k), indices)
    ]


def _sample(sampler: Sampler, population: Any, k: int, *, counts: Any = None) -> Any:
    result = sampler.other(population, k=k, counts=counts)
    if counts is not None or sampler.draw.seed is None or len(population) > MAX_RANKED:
        return result
    sampler.draw.signature = None
    members: Sequence[Any] | None = None if isinstance(population, range) else population
    return [population[index] for index in sampler.subset(len(population), k, members)]


_HANDLERS: dict[str, Callable[..., Any]] = {
    "gauss": _gauss,
    "normalvariate": _gauss,
    "expovariate": _expovariate,
    "random": Sampler.random,
    "uniform": _uniform,
    "choices": _choices,
    "sample": _sample,
    "shuffle": Sampler.shuffle,
}


def _bisecting(real: Callable[..., int], side: str) -> Callable[..., int]:
    """A search of a whole table is one comparison with all of it, which shows every interval."""

    @wraps(real)
    def search(*args: Any, **options: Any) -> Any:
        if options or len(args) != 2 or not marks.is_marked(args[1]):
            return real(*args, **options)
        table, value = args
        if type(table) not in (list, tuple, np.ndarray) or any(map(marks.is_marked, table)):
            return real(table, value)
        return marks.looked_up(current.run, table, value, side, real(table, marks.plain(value)))

    return search


def _below(run: Run, real: Any, generator: Any, count: int) -> Any:
    """`secrets.randbelow` calls this. Its tries at random bits are too many to list."""
    current.run = run
    return generator.randrange(count) if run.lanes else real(generator, count)


def follow(patches: Patches, _: Any) -> None:
    for name, side in (("bisect", "right"), ("bisect_right", "right"), ("bisect_left", "left")):
        patches.set(bisect, name, _bisecting(getattr(bisect, name), side))
    patches.follow(random.Random, "seed", seeding)
    _PythonSampler.follow(patches, random.Random, {*dir(random.Random)} - _NO_DRAWS, _HANDLERS)
    patches.for_lost_noise.append(transforms.follow)
    system = random.SystemRandom
    patches.follow(system, "_randbelow", _below)
    _PythonSampler.follow(patches, system, vars(system).keys() - _NO_DRAWS, _HANDLERS)
