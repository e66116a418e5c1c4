"""Formulas of one or two uniform draws, and telling which law a formula has.

A formula is evaluated on a grid, and compared with the standard ways to make each law. The grid
reaches to within 2^-44 of 0, 1/2 and 1, so a guard such as `log(u + 1e-12)`, which cuts off the
tail, is no match. The formula must be analytic on each half of (0, 1): a function with a corner or
a pole at 0 is allowed only on an argument that is monotone there and keeps its sign. So a formula
cannot differ from a standard way on a stretch between two points of the grid alone.
"""

import itertools
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from .noise import SAME_SCALE, Array, Law

# The number of a draw, a constant, or a function of arrays followed by its arguments.
Formula = int | float | tuple[Any, ...]

MOST_DRAWS = 2
_WITH_A_CORNER = {"absolute", "fabs", "sign", "copysign"}
FUNCTIONS = _WITH_A_CORNER | {"log", "log1p", "log2", "log10", "sqrt", "reciprocal", "cos", "sin"}
FUNCTIONS |= {"ndtri", "erfinv"}
# These have a corner or a pole where their last argument is 0.
_SINGULAR = {"sqrt", "reciprocal", "divide", "true_divide"}
_NEAR = 2.0 ** -np.arange(8, 45, 4)
_INNER = np.arange(1, 32, 2) / 32
_POINTS = np.concatenate([_INNER, _NEAR, 1 / 2 - _NEAR, 1 / 2 + _NEAR, 1 - _NEAR])
# A few units in the last place of a uniform draw, which a logarithm magnifies near its pole.
_ROUNDING = 1e-15


class Fit(NamedTuple):
    """The formula is `offset` + `scale` · z, for a standard z of the `law`."""

    law: Law
    scale: float
    offset: float


def substituted(formula: Formula, draws: tuple[Formula, ...]) -> Formula:
    if isinstance(formula, tuple):
        return formula[0], *(substituted(part, draws) for part in formula[1:])
    return draws[formula] if isinstance(formula, int) else formula


def affine(formula: Formula, scale: float, offset: float) -> Formula:
    scaled = formula if scale == 1 else (np.multiply, formula, float(scale))
    return (np.add, scaled, float(offset)) if offset else scaled


def fit(formula: Formula, draws: int) -> Fit | None:
    """Return the law of a formula of so many independent uniforms, if it is a known one."""
    return _fit(formula, draws, repr(formula))


@lru_cache(maxsize=4096)
def _fit(formula: Formula, draws: int, _: str) -> Fit | None:
    """The text tells the draw 1 from the constant 1.0, which are equal as keys."""
    grid = _grid(draws)
    with np.errstate(all="ignore"):
        table = _evaluated(formula, grid)
    if not np.isfinite(table).all():
        return None
    nearest = np.min([np.minimum(abs(u - 1 / 2), np.minimum(u, 1 - u)) for u in grid], axis=0)
    is_inner, slack = nearest >= _INNER[0], SAME_SCALE + _ROUNDING / nearest
    inner = table[is_inner]
    for law, standard in _standard_ways(draws):
        centred = standard[is_inner] - standard[is_inner].mean()
        scale = float(centred @ inner / (centred @ centred))
        offset = float(inner.mean() - scale * standard[is_inner].mean())
        is_spread = abs(scale) > SAME_SCALE * abs(offset)
        if is_spread and (abs(table - offset - scale * standard) <= slack * abs(scale)).all():
            return Fit(law, scale, offset if abs(offset) > SAME_SCALE * abs(scale) else 0.0)
    return None


@cache
def _grid(draws: int) -> list[Array]:
    return [axis.ravel() for axis in np.meshgrid(*[_POINTS] * draws)]


def _evaluated(formula: Formula, grid: list[Array]) -> Array:
    """Return the values on the grid, or NaN if there is a corner anywhere but at 1/2."""
    if not isinstance(formula, tuple):
        return grid[formula] if isinstance(formula, int) else np.full(grid[0].shape, formula)
    function, *parts = formula
    arguments = [_evaluated(part, grid) for part in parts]
    name, halves = function.__name__, sum(2**at * (u > 1 / 2) for at, u in enumerate(grid))
    count = len(parts) if name in _WITH_A_CORNER else int(name in _SINGULAR)
    for part, argument in list(zip(parts, arguments, strict=True))[::-1][:count]:
        crosses = np.intersect1d(halves[argument < 0], halves[argument > 0]).size  # type: ignore[index]
        if crosses or not _is_monotone(part):
            return np.full(grid[0].shape, np.nan)
    return np.asarray(function(*arguments), dtype=float)


def _leaves(formula: Formula) -> Iterator[Any]:
    if isinstance(formula, tuple):
        yield formula[0]
        yield from itertools.chain(*map(_leaves, formula[1:]))
    else:
        yield formula


def _is_monotone(formula: Formula) -> bool:
    """Whether a formula names at most one draw, once, and has no wave."""
    leaves = list(_leaves(formula))
    has_a_wave = any(each is np.sin or each is np.cos for each in leaves)
    return not has_a_wave and sum(isinstance(each, int) for each in leaves) <= 1


def is_settled(formula: Formula, cuts: Array) -> Array:
    """Whether the half that one uniform lies in tells on which side of each cut its formula is."""
    is_outside = np.full(cuts.shape, _is_monotone(formula))
    with np.errstate(all="ignore"):
        table = _evaluated(formula, [_POINTS])
        for half in (table[_POINTS < 1 / 2], table[_POINTS > 1 / 2]):
            is_outside &= (cuts <= half.min()) | (cuts >= half.max())
    return is_outside


def _laplace(u: Array) -> Array:
    return np.asarray(np.sign(1 / 2 - u) * np.log(2 * np.minimum(u, 1 - u)))


_QUANTILES: dict[Law, Callable[[Array], Array]] = {
    "laplace": _laplace,
    "gaussian": np.vectorize(NormalDist().inv_cdf),
    "exponential": lambda u: -np.log(u),
    "gumbel": lambda u: -np.log(-np.log(u)),
}


def _uniforms(u: Array) -> list[Array]:
    """Return functions of a uniform draw that are uniform too."""
    return [u, 1 - u, (u + 1 / 2) - (u > 1 / 2), abs(2 * u - 1), 1 - abs(2 * u - 1)]


def _of_two(first: Array, second: Array) -> Iterator[tuple[Law, Array]]:
    for u, v in itertools.product((first, 1 - first), (second, 1 - second)):
        yield "laplace", np.log(u / v)
        yield "laplace", np.sign(v - 1 / 2) * np.log(u)
        for wave in (np.cos, np.sin):  # Box and Muller (1958)
            yield "gaussian", np.sqrt(-2 * np.log(u)) * wave(2 * np.pi * v)


@cache
def _standard_ways(draws: int) -> list[tuple[Law, Array]]:
    grid = _grid(draws)
    if draws == MOST_DRAWS:
        return [*_of_two(*grid), *_of_two(*grid[::-1])]
    return [(law, quantile(u)) for law, quantile in _QUANTILES.items() for u in _uniforms(*grid)]
