"""Gaussian differential privacy."""

from fractions import Fraction

import attrs

from ._distribution import Distribution, T
from ._enclosures import Bounds, Enclosure, narrowed, root
from ._errors import InputError
from ._numbers import RationalLike, between, whole
from ._privacy import Privacy, PrivacyProfile, TradeOff
from ._renyi import PRECISIONS, ConcentratedPrivacy, loss, too_close

# Most corners of a curve are far from the claim, and a few bits decide them.
_ROUGH_PRECISION = 12
_LEAST_CHANCE = Fraction(1, 2**20_000)


def _mu(value: RationalLike) -> Fraction:
    return loss(value, "mu")


def _quantile(chance: Fraction, precision: int) -> Enclosure:
    """Enclose Φ^-1(chance), for 0 < chance < 1."""
    if chance > Fraction(1, 2):
        return -_quantile(1 - chance, precision)
    if chance < _LEAST_CHANCE:
        raise InputError("A probability is within 2^-20000 of 0 or 1, which is too near. Round it.")
    return -root(lambda t: chance - Enclosure.of(-t).normal_cdf(precision), precision)


@attrs.frozen
class GaussianPrivacy(PrivacyProfile):
    """The claim that telling A(S) from A(S') is no easier than telling N(0, 1) from N(μ, 1).

    That is, their trade-off curve is nowhere below G(α) = Φ(Φ^-1(1 - α) - μ). This is μ-GDP: Dong,
    Roth and Su (2022). It is the same as (ε, δ(ε))-DP for all ε >= 0, where

        δ(ε) = Φ(μ/2 - ε/μ) - e^ε Φ(-μ/2 - ε/μ).
    """

    mu: Fraction = attrs.field(converter=_mu)

    @classmethod
    def of_pure(cls, epsilon: RationalLike) -> "GaussianPrivacy":
        """Return the least μ that (ε, 0)-DP implies, -2 Φ^-1(1/(1 + e^ε)), rounded up."""
        checked = Enclosure.of(Privacy(epsilon).epsilon)
        if not checked.high:
            return cls(0)

        def mu(precision: int) -> Enclosure:
            chance = 1 / (1 + checked.exp(precision))
            return 2 * root(lambda t: chance - Enclosure.of(-t).normal_cdf(precision), precision)

        return cls(narrowed(mu)[1])

    def concentrated(self) -> ConcentratedPrivacy:
        """Return ρ = μ^2/2, which the claim implies. No μ follows from a ρ > 0."""
        return ConcentratedPrivacy(self.mu**2 / 2)

    def group(self, size: int) -> "GaussianPrivacy":
        """Return k μ, which holds of datasets k steps apart."""
        return GaussianPrivacy(whole(size, "size", least=1) * self.mu)

    def trade_off_bounds(self, alpha: RationalLike, *, bits: int = 64) -> Bounds:
        """Enclose G(α)."""
        rest = 1 - between(alpha, 0, 1, "alpha")
        if rest in (0, 1) or not self.mu:
            return rest, rest
        return narrowed(lambda n: (_quantile(rest, n) - self.mu).normal_cdf(n), bits)

    def holds(self, p: Distribution[T], q: Distribution[T]) -> bool:
        """Return whether the claim holds for outputs A(S) ~ p and A(S') ~ q.

        G is convex, so the corners of the trade-off curve decide. It is its own inverse, so one
        order does for both.
        """
        corners = TradeOff(p, q).corners
        if set(p.support) != set(q.support) or not self.mu:
            return p == q
        return all(self._is_at_most(alpha, beta) for alpha, beta in corners[1:-1])

    def _is_at_most(self, alpha: Fraction, beta: Fraction) -> bool:
        """Decide whether G(α) <= β."""
        for precision in (_ROUGH_PRECISION, *PRECISIONS):
            needed = _quantile(1 - alpha, precision) - _quantile(beta, precision)
            if not needed.low <= self.mu < needed.high:
                return needed.high <= self.mu
        raise too_close(self)

    def _delta(self, epsilon: Fraction, precision: int) -> Enclosure:
        if not self.mu:
            return Enclosure.of(0)
        near, far = (
            Enclosure.of(side * self.mu / 2 - epsilon / self.mu).normal_cdf(precision)
            for side in (1, -1)
        )
        return near - Enclosure.of(epsilon).exp(precision) * far
