"""The chance that a standard draw lies between two points, as a logarithm, also far in a tail."""

import math
from collections.abc import Callable

import numpy as np

from .noise import Array, Law

# Beyond this many deviations `erfc` underflows, and the series below is good to 12 digits.
_FAR_DEVIATIONS = 35.0
_TAIL_SERIES = (105, -15, 3, -1, 1)
# Beyond this, 1 - exp(-exp(-z)) is exp(-z) to the last digit.
_FAR_GUMBEL = 40.0


def _laplace_above(z: Array) -> Array:
    return np.where(z > 0, -z - math.log(2), np.log1p(-np.exp(z) / 2))


def _gaussian_above(z: Array) -> Array:
    near = np.log(np.vectorize(math.erfc, otypes=[float])(z / math.sqrt(2)) / 2)
    far = -z * z / 2 + np.log(np.polyval(_TAIL_SERIES, 1 / (z * z)) / z / math.sqrt(math.tau))
    return np.asarray(np.where(z > _FAR_DEVIATIONS, far, near))


# For each law: ln Pr[Z < z] and ln Pr[Z > z].
_TAILS: dict[Law, tuple[Callable[[Array], Array], Callable[[Array], Array]]] = {
    "laplace": (lambda z: _laplace_above(-z), _laplace_above),
    "gaussian": (lambda z: _gaussian_above(-z), _gaussian_above),
    "exponential": (lambda z: np.log(-np.expm1(-np.maximum(z, 0))), lambda z: -np.maximum(z, 0)),
    "gumbel": (
        lambda z: -np.exp(-z),
        lambda z: np.where(z > _FAR_GUMBEL, -z, np.log(-np.expm1(-np.exp(-z)))),
    ),
}
KNOWN_LAWS: tuple[Law, ...] = ("uniform", *_TAILS)


@np.errstate(all="ignore")
def log_mass(law: Law, low: Array, high: Array) -> Array:
    """Return ln Pr[low < Z < high], which is -inf for an empty interval."""
    if law == "uniform":
        return np.asarray(np.log(np.maximum(np.minimum(high, 1) - np.maximum(low, 0), 0)))
    below, above = _TAILS[law]
    whole = np.where(low > 0, above(low), below(high))
    beyond = np.where(low > 0, above(high), below(low))
    return np.where(whole > beyond, whole + np.log(-np.expm1(beyond - whole)), -np.inf)


def as_laplace_cut(halves: Array, decay: Array) -> Array:
    """Return where Laplace noise has the tails that discrete noise has at these half-integers."""
    way = decay * (np.abs(halves) + 1 / 2) + np.log((1 + np.exp(-decay)) / 2)
    return np.asarray(np.sign(halves) * way)
