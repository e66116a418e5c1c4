"""(ε, δ)-differential privacy, decided exactly: as one claim, as a trade-off curve, and as δ(ε)."""

import abc
import itertools
from fractions import Fraction

import attrs

from ._distribution import Distribution, T, check_distributions
from ._enclosures import MAX_BITS, NEGLIGIBLE, Bounds, Enclosure, narrowed
from ._errors import InputError, brief, numeral
from ._numbers import RationalLike, between, exp_bounds, rational, whole

# e^ε is held as a rational, which has about 1.44 ε bits.
MAX_EPSILON = 10_000

# `at_delta` finds ε to within this.
_EPSILON_STEP = Fraction(1, 2**48)
_LONG_DELTA_BITS = 80


def _ratio(ratio: RationalLike) -> Fraction:
    r = rational(ratio, "ratio")
    if r < 1:
        raise InputError(f"ratio={numeral(r)} is below 1. Pass e^epsilon, not epsilon.")
    return r


def hockey_stick(p: Distribution[T], q: Distribution[T], r: Fraction) -> Fraction:
    """Return H_r(P, Q) = sum_o max(0, p(o) - r q(o)), the largest P(E) - r Q(E) of an event E."""
    return Fraction(sum(max(Fraction(0), mass - r * q[o]) for o, mass in p.items()))


def least_delta(p: Distribution[T], q: Distribution[T], *, ratio: RationalLike) -> Fraction:
    """Return the least δ with P(E) <= r Q(E) + δ and Q(E) <= r P(E) + δ for every event E.

    The ratio r >= 1 stands for e^ε. The worst event holds the outcomes with p(o) > r q(o), so δ is
    the larger, over both orders, of sum_o max(0, p(o) - r q(o)).
    """
    check_distributions(p, q)
    r = _ratio(ratio)
    return max(hockey_stick(p, q, r), hockey_stick(q, p, r))


def _epsilon(value: RationalLike) -> Fraction:
    return between(value, 0, MAX_EPSILON, "epsilon")


def _delta(value: RationalLike) -> Fraction:
    return between(value, 0, 1, "delta")


@attrs.frozen
class Privacy:
    """The claim that Pr[A(S) in E] <= e^ε Pr[A(S') in E] + δ for all neighbours and events.

    A mechanism A that meets it is (ε, δ)-DP: Golowich (2021), Definition 3.
    """

    epsilon: Fraction = attrs.field(converter=_epsilon)
    delta: Fraction = attrs.field(default=Fraction(0), converter=_delta)

    def holds(self, p: Distribution[T], q: Distribution[T]) -> bool:
        """Return whether the claim holds, in both orders, for outputs A(S) ~ p and A(S') ~ q.

        The least δ is non-increasing and piecewise linear in r, with rational pieces, and e^ε is
        irrational unless ε = 0. So a narrow enough enclosure of e^ε always decides.
        """
        bits = 64
        while True:
            low, high = exp_bounds(self.epsilon, bits=bits)
            if least_delta(p, q, ratio=low) <= self.delta:
                return True
            if least_delta(p, q, ratio=high) > self.delta:
                return False
            bits *= 2

    def trade_off_bounds(self, alpha: RationalLike, *, bits: int = 64) -> Bounds:
        """Enclose f(α) = max(0, 1 - δ - e^ε α, e^-ε (1 - δ - α)).

        The claim holds of P and Q exactly when their trade-off curve is nowhere below f.
        """
        level = between(alpha, 0, 1, "alpha")

        def curve(precision: int) -> Enclosure:
            ratio, rest = Enclosure.of(self.epsilon).exp(precision), 1 - self.delta
            return (rest - ratio * level).at_least((rest - level) / ratio).at_least(0)

        return narrowed(curve, bits)

    def group(self, size: int) -> "Privacy":
        """Return (kε, δ (1 + e^ε + ... + e^((k-1)ε))), which holds of datasets k steps apart.

        Its δ is rounded up.
        """
        k = whole(size, "size", least=1)
        epsilon = _epsilon(k * self.epsilon)
        if k == 1 or not (self.epsilon and self.delta):
            return Privacy(epsilon, min(k * self.delta, Fraction(1)))

        def delta(precision: int) -> Enclosure:
            whole_group, one = (Enclosure.of(x).exp(precision) for x in (epsilon, self.epsilon))
            # e^ε - 1 >= ε, however roughly e^ε is known.
            return self.delta * (whole_group - 1) / (one - 1).at_least(self.epsilon)

        return Privacy(epsilon, min(narrowed(delta)[1], Fraction(1)))


@attrs.frozen(init=False)
class TradeOff:
    """T(α) = the least 1 - E_Q[t] over the tests t, from outcomes to [0, 1], with E_P[t] <= α.

    Dong, Roth and Su (2022). By the Neyman-Pearson lemma, the best test takes the outcomes in order
    of falling q(o)/p(o). So T is convex, and linear between its `corners` (α, T(α)), which run from
    α = 0 to α = 1.
    """

    corners: tuple[tuple[Fraction, Fraction], ...]

    def __init__(self, p: Distribution[T], q: Distribution[T]) -> None:
        check_distributions(p, q)

        def ratio(outcome: T) -> Fraction:
            return q[outcome] / p[outcome]

        corners = [(Fraction(0), Fraction(sum(q[o] for o in p.support)))]
        for slope, tied in itertools.groupby(sorted(p.support, key=ratio, reverse=True), ratio):
            (alpha, beta), mass = corners[-1], sum(p[o] for o in tied)
            corners.append((alpha + mass, beta - slope * mass))
        object.__setattr__(self, "corners", tuple(corners))

    def __call__(self, alpha: RationalLike) -> Fraction:
        """Return T(α), for 0 <= α <= 1."""
        x = between(alpha, 0, 1, "alpha")
        (x0, y0), (x1, y1) = next(s for s in itertools.pairwise(self.corners) if x <= s[1][0])
        return y0 + (y1 - y0) * (x - x0) / (x1 - x0)

    def least_delta(self, *, ratio: RationalLike) -> Fraction:
        """Return the least δ with T(α) >= 1 - δ - r α and α >= 1 - δ - r T(α) for every α.

        This is `least_delta` of P and Q, with r >= 1 for e^ε.
        """
        r = _ratio(ratio)
        return max(1 - min(beta + r * alpha, alpha + r * beta) for alpha, beta in self.corners)


class PrivacyProfile(abc.ABC):
    """A claim that implies (ε, δ(ε))-DP for each ε >= 0, where δ(ε) never rises."""

    __slots__ = ()

    @abc.abstractmethod
    def _delta(self, epsilon: Fraction, precision: int) -> Enclosure:
        """Enclose δ(ε)."""

    def delta_bounds(self, epsilon: RationalLike, *, bits: int = 64) -> Bounds:
        """Return rationals low <= δ(ε) <= high, at most 2^-bits max(δ(ε), 2^-1100) apart."""
        checked = Privacy(epsilon).epsilon
        return narrowed(lambda precision: self._delta(checked, precision).at_most(1), bits)

    def at_epsilon(self, epsilon: RationalLike) -> Privacy:
        """Return the (ε, δ) claim that follows, with δ(ε) rounded up."""
        delta = self.delta_bounds(epsilon)[1]
        # An exact δ of some hundred claims has more digits than Python prints.
        if delta.denominator.bit_length() > MAX_BITS:
            delta = Enclosure.of(delta).rounded(_LONG_DELTA_BITS).high
        return Privacy(epsilon, delta)

    def at_delta(self, delta: RationalLike) -> Privacy:
        """Return the (ε, δ) claim that follows, with the least ε that has δ(ε) <= δ rounded up."""
        target = Privacy(0, delta).delta
        if 0 < target < NEGLIGIBLE:
            raise InputError(f"delta={brief(delta)} is below 2^-1100. Pass a larger delta.")

        def is_enough(epsilon: Fraction) -> bool:
            return self.delta_bounds(epsilon)[1] <= target

        if not is_enough(Fraction(MAX_EPSILON)):
            raise InputError(
                f"No epsilon up to {MAX_EPSILON} gives delta={numeral(target)}. "
                "Pass a larger delta."
            )
        low, high = Fraction(0), Fraction(not is_enough(Fraction(0)))
        while not is_enough(high):
            low, high = high, min(2 * high, Fraction(MAX_EPSILON))
        while high - low > _EPSILON_STEP:
            middle = (low + high) / 2
            low, high = (low, middle) if is_enough(middle) else (middle, high)
        return Privacy(high, target)
