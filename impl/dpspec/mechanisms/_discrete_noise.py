"""The discrete Laplace and Gaussian mechanisms of Canonne, Kamath and Steinke (2020)."""

from fractions import Fraction

import attrs

from dpspec.definitions._numbers import RationalLike, positive, whole

from ._coins import Coins
from ._enclosures import (
    GUARD_BITS,
    Bounds,
    decay_bounds,
    gaussian_total_bounds,
    laplace_total_bounds,
)


def positive_scale(value: RationalLike) -> Fraction:
    """Return a scale, which must exceed 0."""
    return positive(value, "scale")


def _variance(value: RationalLike) -> Fraction:
    return positive(value, "variance")


def _noise(value: int, output: int) -> int:
    return whole(output, "output", least=None) - whole(value, "value", least=None)


def _share(part: Bounds, total: Bounds) -> Bounds:
    return part[0] / total[1], part[1] / total[0]


@attrs.frozen
class DiscreteLaplace:
    """Add to an integer the noise z with weight exp(-|z| / scale).

    Moving the integer by at most Δ changes no probability by more than the factor e^(Δ / scale),
    so this is (Δ / scale, 0)-DP.
    """

    scale: Fraction = attrs.field(converter=positive_scale)

    @classmethod
    def calibrated(cls, epsilon: RationalLike, *, sensitivity: int = 1) -> "DiscreteLaplace":
        """Return the mechanism that is (ε, 0)-DP for an integer that moves by <= `sensitivity`."""
        return cls(whole(sensitivity, "sensitivity", least=1) / positive(epsilon, "epsilon"))

    def sample(self, value: int, coins: Coins) -> int:
        """Return the noisy value."""
        return whole(value, "value", least=None) + coins.discrete_laplace(self.scale)

    def probability_bounds(self, value: int, output: int, *, bits: int = 64) -> Bounds:
        """Enclose the probability that `value` gives `output`, to within 2^-bits."""
        bits = whole(bits, "bits", least=1) + GUARD_BITS
        weight = decay_bounds(abs(_noise(value, output)) / self.scale, bits)
        return _share(weight, laplace_total_bounds(self.scale, bits))


@attrs.frozen
class DiscreteGaussian:
    """Add to an integer the noise z with weight exp(-z^2 / (2 σ^2)), σ^2 being the `variance`.

    If the integer moves by at most Δ, the Rényi divergence of every order α is at most
    α Δ^2 / (2 σ^2), so this is Δ^2 / (2 σ^2)-zCDP. The noise's own variance is just below σ^2.
    """

    variance: Fraction = attrs.field(converter=_variance)

    @classmethod
    def calibrated(cls, *, rho: RationalLike, sensitivity: int = 1) -> "DiscreteGaussian":
        """Return the mechanism that is ρ-zCDP for an integer that moves by <= `sensitivity`."""
        return cls(whole(sensitivity, "sensitivity", least=1) ** 2 / (2 * positive(rho, "rho")))

    def sample(self, value: int, coins: Coins) -> int:
        """Return the noisy value."""
        return whole(value, "value", least=None) + coins.discrete_gaussian(self.variance)

    def probability_bounds(self, value: int, output: int, *, bits: int = 64) -> Bounds:
        """Enclose the probability that `value` gives `output`, to within 2^-bits."""
        bits = whole(bits, "bits", least=1) + GUARD_BITS
        weight = decay_bounds(_noise(value, output) ** 2 / (2 * self.variance), bits)
        return _share(weight, gaussian_total_bounds(self.variance, bits))
