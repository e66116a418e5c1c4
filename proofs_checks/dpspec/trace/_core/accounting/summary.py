"""Quantities that add up under composition, and the bounds that follow without convolution."""

import math
from typing import NamedTuple

import numpy as np

from .costs import Floats
from .grid import DELTA_ROUNDING, chernoff

# The orders tried in turning ρ into ε, as multiples of the best one for the classical formula.
_ORDER_MULTIPLES = np.geomspace(1 / 16, 2, 48)
_NEARBY = np.geomspace(1 / 1.08, 1.08, 301)
_NEWTON_STEPS = 60


class AdditiveBounds(NamedTuple):
    """A composition is no more revealing than the product of these parts.

    They are: a part whose loss is at most `forward` for P against Q and `backward` the other way;
    a Gaussian whose squared shift is `gaussian`; a part that is `concentrated`-zCDP; and a part
    that gives the data away with probability `leak_chance`. If the last three are 0, the first two
    are exact. The whole is `rho`-zCDP and √`mu_squared`-GDP. `variance` approximates the variance
    of the finite loss.
    """

    forward: float = 0.0
    backward: float = 0.0
    gaussian: float = 0.0
    concentrated: float = 0.0
    leak_chance: float = 0.0
    rho: float = 0.0
    mu_squared: float = 0.0
    variance: float = 0.0

    def plus(self, other: "AdditiveBounds") -> "AdditiveBounds":
        return AdditiveBounds(*(a + b for a, b in zip(self, other, strict=True)))

    def times(self, count: int) -> "AdditiveBounds":
        return AdditiveBounds(*(a * count for a in self))

    @property
    def bounded(self) -> float:
        return max(self.forward, self.backward)

    @property
    def largest(self) -> float:
        """The largest privacy loss, which is ε at δ = 0."""
        return math.inf if self.gaussian or self.concentrated or self.leak_chance else self.bounded

    def epsilon(self, delta: float) -> float:
        """Return an upper bound on ε at δ."""
        if delta == 0:
            return self.largest
        left = delta * (1 + DELTA_ROUNDING) - self.leak_chance
        if left <= 0:
            return math.inf
        if self.concentrated:
            apart = concentrated_epsilon(self.concentrated + self.gaussian / 2, left)
        else:
            apart = gaussian_epsilon(math.sqrt(self.gaussian), left)
        return min(
            self.bounded + apart,
            gaussian_epsilon(math.sqrt(self.mu_squared), delta),
            concentrated_epsilon(self.rho, delta),
        )

    def renyi(self, orders: Floats) -> Floats:
        """Return upper bounds on the Rényi divergences of these orders, in either direction."""
        apart = self.bounded + (self.gaussian / 2 + self.concentrated) * orders
        return np.minimum(self.rho * orders, math.inf if self.leak_chance else apart)


def of_pure(largest: Floats) -> AdditiveBounds:
    """Return the summary of steps whose losses lie between -largest[i] and largest[i]."""
    total, squares = float(largest.sum()), float(np.square(largest).sum())
    mu_squared = float(np.square(pure_mu(largest)).sum())
    return AdditiveBounds(total, total, rho=squares / 2, mu_squared=mu_squared, variance=squares)


def pure_mu(epsilons: Floats) -> Floats:
    """Return the least μ that ε-DP implies: -2 Φ⁻¹(1 / (1 + e^ε)) (Liu and others, 2022)."""
    from scipy.special import erfinv, ndtri_exp

    small = math.sqrt(8) * erfinv(np.tanh(epsilons / 2))
    return np.where(epsilons < 1, small, -2 * ndtri_exp(-np.logaddexp(0, epsilons)))


def concentrated_epsilon(rho: float, delta: float) -> float:
    """Return an ε at δ that ρ-zCDP implies."""
    if rho in (0, math.inf):
        return rho
    log_delta = math.log(delta)
    powers = math.sqrt(-log_delta) / math.sqrt(rho) * _ORDER_MULTIPLES
    # A library that calibrates its noise by this same bound leaves no slack for a coarse grid.
    powers = powers[chernoff(rho * powers * (1 + powers), powers, log_delta).argmin()] * _NEARBY
    return max(float(chernoff(rho * powers * (1 + powers), powers, log_delta).min()), 0.0)


def gaussian_epsilon(mu: float, delta: float) -> float:
    """Return the ε at which Φ(μ/2 - ε/μ) - e^ε Φ(-μ/2 - ε/μ) is δ (Balle and Wang, 2018)."""
    from scipy.special import erfcx, log_ndtr, ndtri

    if mu == math.inf or math.erf(mu / math.sqrt(8)) <= delta:
        return mu if mu == math.inf else 0.0
    # With z = ε/μ - μ/2, ln δ is concave in z, so Newton's steps come down from above.
    z = -float(ndtri(delta))
    for _ in range(_NEWTON_STEPS):
        ratio = float(erfcx((z + mu) / math.sqrt(2)) / erfcx(z / math.sqrt(2)))
        if not 0 < ratio < 1:
            break
        excess = float(log_ndtr(-z)) + math.log1p(-ratio) - math.log(delta)
        step = excess * (1 - ratio) / (mu * ratio)
        z += min(step, 0.0)
        if step > -1e-13:
            break
    return max(mu * (z + mu / 2), 0.0)
