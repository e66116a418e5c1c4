"""Rényi divergence, Rényi DP and zero-concentrated DP."""

import math
from fractions import Fraction
from functools import cache

import attrs

from ._distribution import Distribution, T, check_distributions
from ._enclosures import Bounds, Enclosure, narrowed, root
from ._errors import InputError, brief, numeral
from ._numbers import RationalLike, between, rational, whole
from ._privacy import MAX_EPSILON, Privacy, PrivacyProfile

# `holds` refuses a claim that it cannot decide at these precisions, or from so many orders.
PRECISIONS = (64, 256, 1024)
_MAX_ORDERS = 4096


def renyi_bounds(
    p: Distribution[T], q: Distribution[T], *, order: RationalLike, bits: int = 64
) -> Bounds | tuple[float, float]:
    """Enclose D_a(P || Q) = ln(sum_o p(o)^a q(o)^(1-a)) / (a - 1), for the order a > 1.

    The order 1 gives its limit, the Kullback-Leibler divergence sum_o p(o) ln(p(o)/q(o)). Both
    bounds are math.inf if P has an outcome that Q lacks.
    """
    check_distributions(p, q)
    a = rational(order, "order")
    if a < 1:
        raise InputError(f"order={numeral(a)} is below 1. Pass an order such as 2.")
    if not all(q[o] for o in p.support):
        return math.inf, math.inf
    return narrowed(lambda precision: _divergence(p, q, a, precision), bits)


def _divergence(p: Distribution[T], q: Distribution[T], a: Fraction, precision: int) -> Enclosure:
    ratios = p.map(lambda o: p[o] / q[o])
    if a == 1:
        return Enclosure.sum(mass * Enclosure.of(r).log(precision) for r, mass in ratios.items())
    # With the largest ratio taken out, no power exceeds 1.
    largest = max(ratios.support)
    mean = Enclosure.sum(
        mass * ((a - 1) * Enclosure.of(r / largest).log(precision).at_most(0)).exp(precision)
        for r, mass in ratios.items()
    )
    return Enclosure.of(largest).log(precision) + mean.log(precision) / (a - 1)


def loss(value: RationalLike, name: str) -> Fraction:
    """Return a privacy parameter, which is a rational from 0 up to the ρ of the largest ε."""
    return between(value, 0, MAX_EPSILON**2, name)


def too_close(claim: object) -> InputError:
    """Return the error for a claim that is too nearly tight to decide."""
    return InputError(f"{brief(claim)} is too close to the least that holds to decide. Round it.")


def _order(value: RationalLike) -> Fraction:
    order = rational(value, "order")
    if order <= 1:
        raise InputError(f"order={numeral(order)} is not above 1. Pass an order such as 2.")
    return order


def _divergence_allowed(value: RationalLike) -> Fraction:
    return loss(value, "divergence")


def _rho(value: RationalLike) -> Fraction:
    return loss(value, "rho")


@attrs.frozen
class RenyiPrivacy(PrivacyProfile):
    """The claim that D_a(A(S) || A(S')) <= d for all neighbours, at one order a > 1.

    Mironov (2017). It implies δ(ε) = min(1, exp((a - 1)(d - ε)) (1 - 1/a)^(a-1) / a): Canonne,
    Kamath and Steinke (2020).
    """

    order: Fraction = attrs.field(converter=_order)
    divergence: Fraction = attrs.field(converter=_divergence_allowed)

    def holds(self, p: Distribution[T], q: Distribution[T]) -> bool:
        """Return whether the claim holds, in both orders, for outputs A(S) ~ p and A(S') ~ q."""
        for bits in PRECISIONS:
            both = [renyi_bounds(*pair, order=self.order, bits=bits) for pair in ((p, q), (q, p))]
            if all(high <= self.divergence for _, high in both):
                return True
            if any(low > self.divergence for low, _ in both):
                return False
        raise too_close(self)

    def _delta(self, epsilon: Fraction, precision: int) -> Enclosure:
        a = self.order
        exponent = (a - 1) * (self.divergence - epsilon + Enclosure.of(1 - 1 / a).log(precision))
        return (exponent - Enclosure.of(a).log(precision)).at_most(0).exp(precision)


@attrs.frozen
class ConcentratedPrivacy(PrivacyProfile):
    """The claim that D_a(A(S) || A(S')) <= ρ a for all neighbours and all orders a > 1.

    This is ρ-zCDP: Bun and Steinke (2016). Its δ(ε) is the infimum of those of its orders. For
    ρ > 0, the order 1 + λ is the best one at

        ε = (2λ + 1) ρ - ln(1 + 1/λ),  where it gives  δ = exp(-ρ λ^2) / (1 + λ).

    As λ grows, that ε rises and that δ falls.
    """

    rho: Fraction = attrs.field(converter=_rho)

    @classmethod
    def of_pure(cls, epsilon: RationalLike) -> "ConcentratedPrivacy":
        """Return ρ = ε^2/2, which (ε, 0)-DP implies."""
        return cls(Privacy(epsilon).epsilon ** 2 / 2)

    def at_order(self, order: RationalLike) -> RenyiPrivacy:
        """Return what the claim says of one order."""
        return RenyiPrivacy(order, self.rho * _order(order))

    def group(self, size: int) -> "ConcentratedPrivacy":
        """Return k^2 ρ, which holds of datasets k steps apart."""
        return ConcentratedPrivacy(whole(size, "size", least=1) ** 2 * self.rho)

    def holds(self, p: Distribution[T], q: Distribution[T]) -> bool:
        """Return whether the claim holds, in both orders, for outputs A(S) ~ p and A(S') ~ q."""
        check_distributions(p, q)
        if set(p.support) != set(q.support) or not self.rho:
            return p == q
        return self._bounds_divergences(p, q) and self._bounds_divergences(q, p)

    def _bounds_divergences(self, p: Distribution[T], q: Distribution[T]) -> bool:
        """Decide whether K(λ) = λ D_(1+λ)(P || Q) is at most ρ λ (1 + λ) for all λ > 0.

        K is convex, so a range of λ is cleared once K's chord is below that parabola. Other ranges
        are halved. No divergence exceeds ln max p(o)/q(o), which clears all large λ.
        """

        @cache
        def cumulant(power: Fraction) -> Enclosure:
            for bits in PRECISIONS:
                value = power * Enclosure(
                    *narrowed(lambda n: _divergence(p, q, 1 + power, n), bits)
                )
                if not value.low <= self.rho * power * (1 + power) < value.high:
                    return value
            raise too_close(self)

        largest = Enclosure.of(max(p[o] / q[o] for o in p.support)).log(PRECISIONS[0])
        ranges = [(Fraction(0), Fraction(math.floor(largest.high / self.rho) + 1))]
        for count, (left, right) in enumerate(ranges):
            if count > _MAX_ORDERS:
                raise too_close(self)
            if cumulant(right).low > self.rho * right * (1 + right):
                return False
            slope = (cumulant(right).high - cumulant(left).high) / (right - left)
            nearest = min(max((slope / self.rho - 1) / 2, left), right)
            if cumulant(left).high + slope * (nearest - left) > self.rho * nearest * (1 + nearest):
                ranges += [(left, (left + right) / 2), ((left + right) / 2, right)]
        return True

    def _best_epsilon(self, power: Fraction, precision: int) -> Enclosure:
        return (2 * power + 1) * self.rho - Enclosure.of(1 + 1 / power).log(precision)

    def _best_log_delta(self, power: Fraction, precision: int) -> Enclosure:
        return -self.rho * power**2 - Enclosure.of(1 + power).log(precision)

    def _delta(self, epsilon: Fraction, precision: int) -> Enclosure:
        if not self.rho:
            return Enclosure.of(0)
        power = root(lambda x: self._best_epsilon(x, precision) - epsilon, precision)
        low, high = (self._best_log_delta(x, precision) for x in (power.high, power.low))
        return Enclosure(low.low, high.high).exp(precision)

    def epsilon_bounds(self, delta: RationalLike, *, bits: int = 64) -> Bounds:
        """Enclose the least ε >= 0 with δ(ε) <= δ."""
        target = Privacy(0, delta).delta
        if not self.rho or target == 1:
            return Fraction(0), Fraction(0)
        if not target:
            raise InputError("zCDP gives no epsilon at delta=0. Pass a delta such as '1e-6'.")

        def epsilon(precision: int) -> Enclosure:
            log_target = Enclosure.of(target).log(precision)
            power = root(lambda x: log_target - self._best_log_delta(x, precision), precision)
            low = self._best_epsilon(power.low, precision).low if power.low else Fraction(0)
            return Enclosure(low, max(low, self._best_epsilon(power.high, precision).high))

        return narrowed(epsilon, bits)

    def at_delta(self, delta: RationalLike) -> Privacy:
        """Return the (ε, δ) claim that follows, with the least ε that has δ(ε) <= δ rounded up."""
        epsilon = self.epsilon_bounds(delta)[1]
        if epsilon > MAX_EPSILON:
            raise InputError(f"No epsilon up to {MAX_EPSILON} gives this delta. Lower rho.")
        return Privacy(epsilon, delta)
