"""Following Python's `random`, and so `secrets`, whose generator is a subclass."""

import random
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import marks
from .drawing import MOST_RANKED, Sampler, handled_by
from .numpy_draws import shuffle
from .patching import Patches
from .run import followed, seeding
from .steps import Pick

_NO_DRAWS = {"seed", "getstate", "setstate"}


def _gauss(sampler: Sampler, mu: Any = 0.0, sigma: Any = 1.0) -> Any:
    if np.ndim(marks.plain(mu)) or np.ndim(marks.plain(sigma)):
        return sampler.other(mu, sigma)
    return sampler.noise("gaussian", lambda: sampler.call(0.0, sigma), sigma, mu)


def _expovariate(sampler: Sampler, lambd: Any = 1.0) -> Any:
    return sampler.noise("exponential", lambda: sampler.call(lambd), 1 / marks.plain(lambd))


def _random(sampler: Sampler) -> Any:
    return sampler.uniform(sampler.call())


def _uniform(sampler: Sampler, a: Any, b: Any) -> Any:
    return sampler.rescaled(sampler.uniform(sampler.generator.random()), a, b)


def _choices(
    sampler: Sampler, population: Any, weights: Any = None, *, cum_weights: Any = None, k: int = 1
) -> Any:
    if weights is None and cum_weights is None:
        return sampler.other(population, k=k)
    weights = None if weights is None else list(marks.plain(weights))
    sampler.check_weights(cum_weights if weights is None else weights)
    sampler.depends_on(population, is_population=True)
    indices = sampler.call(range(len(population)), weights, cum_weights=cum_weights, k=k)
    chances = np.diff(cum_weights, prepend=0) if weights is None else weights
    return [population[index] for index in sampler.pick(Pick.weighted(chances, k), indices)]


def _sample(sampler: Sampler, population: Any, k: int, *, counts: Any = None) -> Any:
    result = sampler.other(population, k=k, counts=counts)
    if counts is not None or sampler.draw.seed is None or len(population) > MOST_RANKED:
        return result
    sampler.draw.signature = None
    members: Sequence[Any] | None = None if isinstance(population, range) else population
    return [population[index] for index in sampler.order(len(population), members)[:k]]


_HANDLERS: dict[str, Callable[..., Any]] = {
    "gauss": _gauss,
    "normalvariate": _gauss,
    "expovariate": _expovariate,
    "random": _random,
    "uniform": _uniform,
    "choices": _choices,
    "sample": _sample,
    "shuffle": shuffle,
}


def follow(patches: Patches) -> None:
    patches.set(random.Random, "seed", followed(random.Random.seed, seeding))
    names = {random.Random: dir(random.Random), random.SystemRandom: vars(random.SystemRandom)}
    for kind, attributes in names.items():
        for name in list(attributes):
            real = getattr(kind, name)
            if not name.startswith("_") and name not in _NO_DRAWS and callable(real):
                patches.set(kind, name, followed(real, handled_by(name, _HANDLERS.get(name))))
