"""Following numpy's generators, and so scipy's and pandas's, which draw from them."""

import numbers
import sys
from collections.abc import Callable
from functools import partial, wraps
from typing import Any

import numpy as np

from dpspec.trace._core.following import arithmetic, coins, marks, mixed
from dpspec.trace._core.following.drawing import as_uniform
from dpspec.trace._core.following.noise import SAME_SCALE, Law, Parameter
from dpspec.trace._core.following.patching import Patches
from dpspec.trace._core.following.run import Run, current
from dpspec.trace._core.following.sampler import MAX_RANKED, Sampler
from dpspec.trace._core.following.sites import is_watched
from dpspec.trace._core.following.steps import WeightedChoice

from . import sums

_NO_DRAWS = {"seed", "get_state", "set_state", "spawn", "bit_generator"}
_ARRAY_MAKERS = ("array", "asarray", "fromiter")
_PCG_INCREMENT = 1


class _NumpySampler(Sampler):
    # Setting a generator's state is much quicker than making a new one.
    _modern = np.random.Generator(np.random.PCG64(0))
    _legacy = np.random.RandomState(np.random.PCG64(0))

    def seeded(self, generator: Any, seed: int) -> Any:
        state: Any = {"bit_generator": "PCG64", "state": {"state": seed, "inc": _PCG_INCREMENT}}
        state |= {"has_uint32": 0, "uinteger": 0}
        if isinstance(generator, np.random.Generator):
            self._modern.bit_generator.state = state
            return self._modern
        self._legacy.set_state(state | {"has_gauss": 0, "gauss": 0.0})
        return self._legacy


def _located(law: Law, sampler: Sampler, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
    zeros = np.zeros(np.shape(marks.plain(loc)))
    return sampler.noise(law, lambda: sampler.call(zeros, scale, size), scale, loc)


def _standard(law: Law, sampler: Sampler, *args: Any, **options: Any) -> Any:
    return sampler.noise(law, lambda: sampler.call(*args, **options), 1.0)


def _filling(handler: Callable[..., Any], sampler: Sampler, *args: Any, **options: Any) -> Any:
    """Answer a sampler that may be given a buffer to fill."""
    if (buffer := options.get("out")) is None:
        return handler(sampler, *args, **options)
    sampler.run.facts.fills_buffers = True
    sampler.call(*args, **options)  # for its errors
    options |= {"out": None} | ({} if args else {"size": buffer.shape})
    drawn = handler(sampler, *args, **options)
    buffer[...] = marks.plain(drawn)
    noise = marks.noise_in(sampler.run, drawn)
    result = buffer if noise is None else marks.mark(sampler.run, marks.plain(buffer), noise)
    return marks.filled(sampler.run, buffer, result)


def _exponential(sampler: Sampler, scale: Any = 1.0, size: Any = None) -> Any:
    return sampler.noise("exponential", lambda: sampler.call(scale, size), scale)


def _geometric(sampler: Sampler, p: Any, size: Any = None) -> Any:
    with np.errstate(all="ignore"):
        scale = -1 / np.log1p(-np.asarray(marks.plain(p), dtype=float))
    return sampler.noise("geometric", lambda: sampler.call(p, size), scale)


def _multivariate_normal(sampler: Sampler, mean: Any, cov: Any, *args: Any, **options: Any) -> Any:
    matrix = np.asarray(marks.plain(cov), dtype=float)
    if matrix.ndim != 2 or not np.array_equal(matrix, np.diag(np.diag(matrix))):
        return _correlated(sampler, mean, matrix, *args, **options)
    zeros, scale = np.zeros(np.shape(marks.plain(mean))), np.sqrt(np.abs(np.diag(matrix)))
    return sampler.noise(
        "gaussian", lambda: sampler.call(zeros, cov, *args, **options), scale, mean
    )


def _correlated(sampler: Sampler, mean: Any, cov: Any, *args: Any, **options: Any) -> Any:
    """Return `mean` + Lz, for standard Gaussians z and LLᵀ = `cov`."""
    is_symmetric = mixed.is_invertible(cov) and np.allclose(cov, cov.T, SAME_SCALE, 0)
    if not is_symmetric or np.linalg.eigvalsh(cov).min() <= 0:
        return sampler.other(mean, cov, *args, **options)
    run, centre = sampler.run, np.asarray(marks.plain(mean), dtype=float)
    shape, root = sampler.call(centre, cov, *args, **options).shape, np.linalg.cholesky(cov).T
    drawn = sampler.noise("gaussian", partial(sampler.generator.standard_normal, shape), 1.0)
    sampler.draw.parameters.append(Parameter(cov.copy(), tolerance=SAME_SCALE))
    values, standard = marks.plain(drawn) @ root, marks.noise_in(run, drawn)
    total = values + centre
    if (noise := standard and mixed.multiplied(standard, root, values)) is None:
        return total
    return marks.with_outcome(run, arithmetic.apply(run, "add", noise, centre, total), total)


def _uniform(sampler: Sampler, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
    if np.ndim(marks.plain(low)) or np.ndim(marks.plain(high)) or sampler.draw.seed is None:
        return sampler.other(low, high, size)
    sampler.call(low, high, size)  # for its errors
    drawn = sampler.uniform(sampler.generator.random(size))
    return sampler.rescaled(drawn, float(marks.plain(low)), float(marks.plain(high)))


def _filled(drawn: Any, value: Any) -> Any:
    """Return a draw that has this value throughout, unless that is None."""
    if value is None:
        return drawn
    return np.full_like(drawn, value) if isinstance(drawn, np.ndarray) else type(drawn)(value)


def _integers(sampler: Sampler, low: Any, high: Any = None, *args: Any, **options: Any) -> Any:
    drawn = sampler.other(low, high, *args, **options)
    if np.ndim(low) or np.ndim(high):
        return drawn
    start, stop = (0, int(low)) if high is None else (int(low), int(high))
    stop += bool(options.get("endpoint"))
    index = sampler.forced_index(stop - start, start, np.shape(drawn))
    drawn = _filled(drawn, None if index is None else start + index)
    return sampler.fair_coin(drawn, range(start, stop)[:3])


def _poisson(sampler: Sampler, lam: Any = 1.0, size: Any = None) -> Any:
    drawn = sampler.other(lam, size=size)
    forced = {"low": 0, "high": drawn + (np.asarray(lam) > 0)}
    return _filled(drawn, forced.get(sampler.draw.forcing))


def _binomial(sampler: Sampler, n: Any, p: Any, size: Any = None) -> Any:
    chances = np.asarray(marks.plain(p), dtype=float)
    if np.ndim(n) or n != 1:
        drawn = sampler.other(n, p, size)
        sampler.depends_on(n, is_population=True)
        sampler.draw.parameters.append(Parameter(chances.copy()))
        forced = {"low": np.where(chances < 1, 0, n), "high": np.where(chances > 0, n, 0)}
        return _filled(drawn, forced.get(sampler.draw.forcing))
    drawn = sampler.call(n, p, size)
    if size is None or chances.ndim:
        each = np.broadcast_to(chances, np.shape(drawn)).reshape(-1, 1)
        drawn = sampler.pick(WeightedChoice.weighted(np.hstack([1 - each, each])), drawn)
        return sampler.fair_coin(drawn, (0, 1)) if (each == 1 / 2).all() else drawn
    if sampler.draw.seed is None:
        return drawn
    # One coin for each of many things is a Poisson sample.
    uniform = as_uniform(sampler.run, sampler.draw, sampler.generator.random(size))
    heads = coins.compared(sampler.run, uniform, "lt", chances, uniform.values < chances)
    return heads.astype(drawn.dtype)


def _multinomial(sampler: Sampler, n: Any, pvals: Any, size: Any = None) -> Any:
    if np.ndim(n) or np.ndim(marks.plain(pvals)) != 1:
        return sampler.other(n, pvals, size)
    sampler.run.check_weights(pvals)
    drawn, chances = sampler.call(n, pvals, size), np.array(marks.plain(pvals), dtype=float)
    # numpy gives the last outcome whatever the others leave.
    if not np.isclose(chances.sum(), 1):
        chances[-1] = 1 - chances[:-1].sum()

    def counts(indices: Any) -> Any:
        return _filled(drawn, n * (np.arange(len(chances)) == indices.flat[0]))

    return sampler.pick(WeightedChoice.weighted(chances, int(drawn.sum()), result_of=counts), drawn)


def _choice(
    sampler: Sampler,
    a: Any,
    size: Any = None,
    replace: Any = True,
    p: Any = None,
    *others: Any,
    **options: Any,
) -> Any:
    options |= dict(zip(("axis", "shuffle"), others, strict=False))
    is_count = isinstance(a, numbers.Integral)
    members = None if is_count else np.asarray(marks.plain(a))
    is_played_back = p is None and (replace or sampler.draw.seed is None)
    if is_played_back or options.get("axis") or (members is not None and not members.ndim):
        drawn = sampler.other(a, size, replace, p, **options)
        sampler.depends_on(a, p, is_population=p is None)
        if not is_played_back or not replace or (members is not None and members.ndim != 1):
            return drawn
        index = sampler.forced_index(
            int(a) if members is None else len(members), 0, np.shape(drawn)
        )
        if members is None or index is None:
            drawn = _filled(drawn, index)
        else:
            drawn = members[index if size is None else np.full(np.shape(drawn), index)]
        return sampler.fair_coin(drawn, range(int(a)) if members is None else members)
    if p is not None:
        sampler.run.check_weights(p)
    sampler.call(a, size, replace, p, **options)  # for its errors
    count = int(a) if members is None else len(members)
    indices = sampler.call(count, size, replace, p)
    sampler.depends_on(a, is_population=True)
    if p is None and count <= MAX_RANKED:
        items = None if members is None else members.tolist()
        indices = sampler.subset(count, np.size(indices), items).reshape(np.shape(indices))
        indices = int(indices) if size is None else indices
    elif p is not None:
        given = WeightedChoice.weighted(marks.plain(p), int(np.size(indices)), distinct=not replace)
        indices = sampler.pick(given, indices)
        if replace and np.array_equal(marks.plain(p), [1 / 2, 1 / 2]):
            indices = sampler.fair_coin(indices, (0, 1))
    return indices if members is None else members[indices]


def _permutation(sampler: Sampler, x: Any, *args: Any, **options: Any) -> Any:
    result = sampler.other(x, *args, **options)
    if sampler.draw.seed is None or any((*args, *options.values())):
        return result
    sampler.draw.signature = None
    if isinstance(x, numbers.Integral):
        return sampler.order(len(result))
    members = np.asarray(marks.plain(x))
    return members[sampler.order(len(members), members.tolist())]


_HANDLERS: dict[str, Callable[..., Any]] = {
    "laplace": partial(_located, "laplace"),
    "normal": partial(_located, "gaussian"),
    "gumbel": partial(_located, "gumbel"),
    "standard_normal": partial(_filling, partial(_standard, "gaussian")),
    "randn": partial(_standard, "gaussian"),
    "multivariate_normal": _multivariate_normal,
    "exponential": _exponential,
    "standard_exponential": partial(_filling, partial(_standard, "exponential")),
    "geometric": _geometric,
    "random": partial(_filling, Sampler.random),
    "random_sample": Sampler.random,
    "rand": Sampler.random,
    "uniform": _uniform,
    "integers": _integers,
    "randint": _integers,
    "poisson": _poisson,
    "binomial": _binomial,
    "multinomial": _multinomial,
    "choice": _choice,
    "permutation": _permutation,
    "shuffle": Sampler.shuffle,
}


def _keeping_marks(real: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(real)
    def make(*args: Any, **options: Any) -> Any:
        array, run = real(*args, **options), current.run
        if run is None or not run.unadded_noise or not args or not is_watched(sys._getframe(1)):
            return array
        return marks.gathered(run, args[0], array)

    return make


def _seeding(run: Run, real: Any, /, *args: Any, **options: Any) -> Any:
    """`default_rng` returns the generator that it seeds, and `seed` seeds the global one."""
    made = real(*args, **options)
    if made is None or not args or made is not args[0]:
        run.seeded(made or np.random.mtrand._rand, *args, *options.values())
    return made


def _searching(real: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(real)
    def search(table: Any, v: Any, side: str = "left", sorter: Any = None) -> Any:
        if marks.is_marked(v):
            return np.searchsorted(table, v, side, sorter)  # type: ignore[call-overload]
        return real(table, v, side, sorter)

    return search


def follow(patches: Patches, _: Any) -> None:
    for name in ("default_rng", "seed"):
        patches.follow(np.random, name, _seeding)
    for kind in (np.random.Generator, np.random.RandomState):
        _NumpySampler.follow(patches, kind, vars(kind).keys() - _NO_DRAWS, _HANDLERS)
    patches.for_lost_noise.append(sums.follow)
    for name in _ARRAY_MAKERS:
        patches.set(np, name, _keeping_marks(getattr(np, name)))
    patches.set(np.ndarray, "searchsorted", _searching(np.ndarray.searchsorted))
