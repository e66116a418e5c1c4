"""The distribution of one noisy sum, in logarithms, so that the far tails keep their digits."""

import math
from typing import Any

import attrs
import numpy as np

from .costs import Floats
from .pairs import LOG_HALF, log_sum

# exp(-z) would overflow further into a Gumbel's thin tail.
_GUMBEL_FLOOR = -600.0
# The tail of a discrete Gaussian is summed over this many deviations, if that is few enough terms.
_DEVIATIONS, _MAX_TERMS = 12, 100_000
# In steps of the grid. A number this close to a point of it was only rounded.
_ROUNDING = 1e-6


@attrs.frozen
class Distribution:
    """`centre` + `sign` · `scale` · z, for a standard z of the `family`.

    A discrete family has the weights of its continuous one, on `centre` + multiples of `grid`.
    """

    family: str
    centre: float
    scale: float
    sign: float = 1.0
    grid: float = 0.0

    @property
    def support(self) -> tuple[float, float]:
        if self.family != "exponential":
            return -math.inf, math.inf
        return (self.centre, math.inf) if self.sign > 0 else (-math.inf, self.centre)

    def is_on_grid(self, points: Floats) -> bool:
        steps = (points - self.centre) / self.grid
        return bool((np.abs(steps - np.round(steps)) <= _ROUNDING).all())

    def _first_beyond(self, end: float, side: int) -> float:
        # Rounded continuous noise may have been rounded away from the centre.
        if not self.family.startswith("discrete"):
            return end
        steps = math.floor(side * (end - self.centre) / self.grid + _ROUNDING) + 1
        return self.centre + side * steps * self.grid

    def _standard(self, points: Any) -> Floats:
        z = (np.asarray(points) - self.centre) * (self.sign / self.scale)
        return np.asarray(np.maximum(z, _GUMBEL_FLOOR) if self.family == "gumbel" else z)

    def log_density(self, points: Floats) -> Floats:
        """Within its support, and for no Gaussian. For a discrete family it is the log-mass."""
        z = self._standard(points)
        if self.family == "discrete-laplace":
            return np.asarray(math.log(math.tanh(self.grid / self.scale / 2)) - np.abs(z))
        if self.family == "gumbel":
            return np.asarray(-z - np.exp(-z) - math.log(self.scale))
        return np.asarray(LOG_HALF * (self.family == "laplace") - np.abs(z) - math.log(self.scale))

    def bends(self, points: Floats) -> Floats | float:
        """Return how far the log-density's slope falls between points, if its centre is one."""
        if self.family != "gumbel":
            return 0.0
        return np.asarray(np.abs(np.diff(np.exp(-self._standard(points)))) / self.scale)

    def log_tail(self, points: Any, side: int) -> Floats:
        """Return ln Pr[sum ≥ point] on side 1, and ln Pr[sum ≤ point] on side -1.

        For a discrete family the points must be on its grid.
        """
        z, is_upper = self._standard(points), side * self.sign > 0
        if self.family == "gumbel":
            mean = np.exp(-z)
            if not is_upper:
                return -mean
            return np.where(z > -_GUMBEL_FLOOR, -z, np.log(-np.expm1(-mean)))
        if self.family == "exponential":
            z = np.maximum(z, 0.0)
            return -z if is_upper else np.asarray(np.log(-np.expm1(-z)))
        z, decay = z if is_upper else -z, self.grid / self.scale
        if self.family.endswith("gaussian"):
            return _gaussian_tail(z, decay if self.family == "discrete-gaussian" else 0.0)
        decay *= self.family == "discrete-laplace"
        near = -math.log1p(math.exp(-decay))
        return np.where(z > 0, near - z, np.log1p(-np.exp(near - decay - np.abs(z))))

    def log_between(self, low: Any, high: Any) -> Floats:
        """Return ln Pr[low ≤ sum ≤ high], from whichever tail keeps its digits."""
        masses = []
        for side, near, far in ((1, low, high + self.grid), (-1, high, low - self.grid)):
            whole, beyond = self.log_tail(near, side), self.log_tail(far, side)
            masses.append(whole + np.log(-np.expm1(np.fmin(beyond - whole, 0.0))))
        return np.where(np.asarray(low) >= self.centre, *masses)

    def chance_outside(self, low: float, high: float) -> float:
        """Return at least Pr[sum < low or sum > high]. It is 0 only if both are infinite."""
        with np.errstate(all="ignore"):
            return sum(
                math.exp(self.log_tail(self._first_beyond(end, side), side)) + math.ulp(0.0)
                for side, end in ((-1, low), (1, high))
                if math.isfinite(end)
            )


def _gaussian_tail(z: Floats, spacing: float) -> Floats:
    """Return ln Pr[Z ≥ z]; with a `spacing`, for the discrete Gaussian on its multiples."""
    from scipy.special import log_ndtr

    if spacing * _MAX_TERMS <= _DEVIATIONS:
        return np.asarray(log_ndtr(spacing - z))
    steps = np.arange(0.0, _DEVIATIONS + 2 * spacing, spacing)
    total = log_sum(-np.square(np.append(-steps[1:], steps)) / 2)
    tail = log_sum(-np.square((z if z > 0 else spacing - z) + steps) / 2) - total
    return np.asarray(tail if z > 0 else np.log1p(-np.exp(tail)))
