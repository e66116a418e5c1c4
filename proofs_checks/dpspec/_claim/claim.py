"""What is claimed of a mechanism, and the (ε, δ) pairs that follow from it."""

import math
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from dpspec._arguments import real
from dpspec._values.objects import signature
from dpspec.definitions import InputError

from .functions import accountant_of, accountant_points, from_delta_function, from_epsilon_function
from .points import Points, curve_points, curve_words, renyi_points, renyi_words

Floats = NDArray[np.float64]

# Beyond this no number of draws refutes anything, and exp would overflow.
MAX_EPSILON = 200.0
# A curve is tested at so many ε, up to so many deviations of its privacy loss above the mean.
_CURVE_POINTS, _CURVE_DEVIATIONS = 141, 7
# Rényi orders are followed down to about this δ.
_LEAST_DELTA = 1e-12
# Orders above this gain nothing from an event's complement, and would lose digits.
_MAX_TWO_SIDED_ORDER, _TANGENT_STEPS = 1e4, 18


@attrs.frozen(cache_hash=True)
class PrivacyClaim:
    """One of (epsilon, delta)-DP, rho-zCDP, mu-Gaussian DP, a `curve` and `renyi` orders.

    (ε, δ)-DP: Pr[A(S) ∈ E] ≤ e^ε Pr[A(S') ∈ E] + δ for all neighbours S, S' and events E.
    ρ-zCDP: the Rényi divergence of each order a > 1 between A(S) and A(S') is at most ρa.
    μ-GDP: telling A(S) from A(S') is no easier than telling N(0, 1) from N(μ, 1).
    A curve: (ε, δ)-DP for each of its points, which have rising ε.
    Rényi DP: for each point (a, d), the Rényi divergence of order a is at most d.
    """

    epsilon: float | None = None
    delta: float = 0.0
    rho: float | None = None
    mu: float | None = None
    curve: Points = ()
    renyi: Points = ()

    def __attrs_post_init__(self) -> None:
        given = {n: v for n in ("epsilon", "rho", "mu") if (v := getattr(self, n)) is not None}
        for name, checked in (("curve", curve_points), ("renyi", renyi_points)):
            if points := getattr(self, name):
                object.__setattr__(self, name, checked(points))
                given[name] = 0.0
        if len(given) != 1:
            raise InputError(
                f"The claim has {' and '.join(given) or 'no parameter'}. Pass exactly one of "
                "epsilon (with delta, if any), rho for zCDP, mu for Gaussian DP, curve, or renyi."
            )
        [(name, value)] = given.items()
        if not 0 <= value < math.inf:
            raise InputError(f"{name}={value} is not a privacy loss. Pass a number from 0 up.")
        if not 0 <= self.delta < 1:
            raise InputError(f"delta={self.delta} is not in [0, 1). Pass one such as 1e-6.")
        if self.delta and self.epsilon is None:
            raise InputError(f"delta={self.delta} does not go with {name}. Leave it out.")

    @classmethod
    def parse(
        cls,
        epsilon: object,
        delta: object,
        rho: object,
        mu: object,
        curve: object = None,
        renyi: object = None,
    ) -> "PrivacyClaim":
        """Return the claim given by any kind of number, text, points, function or accountant."""
        if curve is None and is_curve(epsilon):
            epsilon, curve = None, epsilon
        elif curve is None and callable(delta):
            delta, curve = 0.0, delta
        return cls(
            None if epsilon is None else real(epsilon, "epsilon"),
            real(delta, "delta"),
            None if rho is None else real(rho, "rho"),
            None if mu is None else real(mu, "mu"),
            *stated_points(curve, renyi),
        )

    def stated(self) -> dict[str, Any]:
        """Return the parameters as keywords of `audit`, with no empty curve."""
        return attrs.asdict(self, recurse=False, filter=lambda _, value: value != ())

    def __str__(self) -> str:
        if self.curve or self.renyi:
            return curve_words(self.curve) if self.curve else renyi_words(self.renyi)
        if self.rho is not None:
            return f"zCDP with rho = {self.rho:.6g}"
        if self.mu is not None:
            return f"Gaussian DP with mu = {self.mu:.6g}"
        delta = f", delta = {self.delta:.6g}" if self.delta else ""
        return f"epsilon = {self.epsilon:.6g}{delta}"

    def implied_pairs(self) -> tuple[Floats, Floats]:
        """Return rising ε and their δ, such that the claim implies (ε, δ)-DP for each."""
        return _implied_pairs(self)

    def ceiling(self, q: Floats) -> Floats:
        """Return the most that an event's probability can be, if it is q on a neighbour."""
        epsilons, deltas = self.implied_pairs()
        factors = np.exp(np.minimum(epsilons, MAX_EPSILON))
        return np.asarray(np.min(factors * q[:, None] + deltas, axis=1, initial=1.0))


@lru_cache(maxsize=32)
def _implied_pairs(claim: PrivacyClaim) -> tuple[Floats, Floats]:
    if claim.epsilon is not None:
        return np.array([claim.epsilon]), np.array([claim.delta])
    if claim.curve:
        epsilons, deltas = np.array(claim.curve).T
        return epsilons, deltas
    if claim.renyi:
        orders, divergences = np.array(claim.renyi).T
        enough = np.min(divergences - math.log(_LEAST_DELTA) / (orders - 1))
        # Squares, since low orders reach far and the curve bends most near 0.
        epsilons = min(enough, MAX_EPSILON) * np.linspace(0, 1, _CURVE_POINTS) ** 2
        deltas = [f(orders, divergences, epsilons) for f in (renyi_delta, two_sided_renyi_delta)]
        return epsilons, np.fmin(*deltas)
    spread = claim.mu if claim.mu is not None else math.sqrt(2 * (claim.rho or 0.0))
    if spread == 0:
        return np.zeros(1), np.zeros(1)
    greatest = min(spread * (spread / 2 + _CURVE_DEVIATIONS), MAX_EPSILON)
    epsilons = np.linspace(0, greatest, _CURVE_POINTS)
    if claim.mu is not None:
        return epsilons, gaussian_delta(claim.mu, epsilons)
    return epsilons, concentrated_delta(claim.rho or 0.0, epsilons)


def gaussian_delta(mu: float, epsilons: Floats) -> Floats:
    """Return δ(ε) = Φ(μ/2 - ε/μ) - e^ε Φ(-μ/2 - ε/μ) (Dong, Roth and Su, 2022), rounded up."""
    from scipy.special import ndtr

    inside = ndtr(mu / 2 - epsilons / mu)
    deltas = inside * (1 + 1e-12) - np.exp(epsilons) * ndtr(-mu / 2 - epsilons / mu)
    return np.asarray(np.clip(deltas, 0.0, 1.0))


def concentrated_delta(rho: float, epsilons: Floats) -> Floats:
    """Return a δ(ε) implied by ρ-zCDP, from a grid of its orders."""
    orders = 1 + np.geomspace(1e-4, 10 + 20 / math.sqrt(rho), 2000)
    return renyi_delta(orders, orders * rho, epsilons)


def renyi_delta(orders: Floats, divergences: Floats, epsilons: Floats) -> Floats:
    """Return a δ(ε) implied by Rényi divergences (Canonne, Kamath and Steinke, 2020).

    A divergence d of order a > 1 gives δ = exp((a - 1)(d - ε)) (1 - 1/a)^a / (a - 1), so the
    least over the orders holds too.
    """
    a, d = orders[:, None], divergences[:, None]
    logs = (a - 1) * (d - epsilons) + a * np.log1p(-1 / a) - np.log(a - 1)
    return np.asarray(np.exp(np.minimum(logs.min(axis=0) + 1e-9, 0.0)))


def two_sided_renyi_delta(orders: Floats, divergences: Floats, epsilons: Floats) -> Floats:
    """Return a δ(ε) that counts an event's complement too, which matters if divergences are small.

    An event of probabilities p and q has f(p, q) + f(1 - p, 1 - q) ≤ M = exp((a - 1) d), where
    f(x, y) = x^a y^(1-a) ≥ a r^(a-1) x - (a - 1) r^a y for every r > 0. Taking r for the event and
    s = tr < r for its complement gives p ≤ e^ε q + δ, with

        e^ε = r (a - 1)(1 - t^a) / (a (1 - t^(a-1))),
        δ = (M - s^(a-1) (a - (a - 1) s)) / (a r^(a-1) (1 - t^(a-1))).

    So every t in (0, 1) gives a true δ, and the search for the best need not succeed.
    """
    usable = orders <= _MAX_TWO_SIDED_ORDER
    a, log_m = orders[usable, None], ((orders - 1) * divergences)[usable, None]

    def log_delta(x: Floats) -> Floats:
        log_t = -epsilons - np.exp(x)
        log_gap = np.log(-a * np.expm1((a - 1) * log_t))
        log_r = epsilons + log_gap - np.log((1 - a) * np.expm1(a * log_t))
        log_s = log_r + log_t
        complement = np.exp((a - 1) * log_s - log_m) * (1 - (a - 1) * np.expm1(log_s))
        return np.asarray(log_m + np.log(1 + 1e-9 - complement) - (a - 1) * log_r - log_gap)

    x, step = np.full((len(a), len(epsilons)), -4.0), 4.0
    with np.errstate(all="ignore"):
        for _ in range(_TANGENT_STEPS):
            x = np.where(log_delta(x + 1e-3 * step) < log_delta(x), x + step, x - step)
            step /= 2
        return np.asarray(np.exp(np.fmin.reduce(log_delta(x) + 1e-9, axis=0, initial=0.0)))


def is_curve(given: object) -> bool:
    """Return whether this is a function, an accountant or a collection, rather than a number."""
    if isinstance(given, str | bytes) or getattr(given, "ndim", None) == 0:
        return False
    return callable(given) or isinstance(given, Iterable) or accountant_of(given) is not None


def stated_points(curve: object, renyi: object) -> tuple[Points, Points]:
    """Return the (ε, δ) points and the (order, divergence) points. None states none."""
    if curve is not None and renyi is not None:
        raise InputError("The claim has curve and renyi. Pass one of them.")
    given = renyi if curve is None else curve
    if (accountant := accountant_of(given)) is not None:
        return accountant_points(accountant)
    if curve is None:
        return (), () if renyi is None else renyi_points(renyi)
    if not callable(curve):
        return curve_points(curve), ()
    sampled = from_epsilon_function if _takes_delta(curve) else from_delta_function
    return sampled(curve), ()


def _takes_delta(function: Callable[..., Any]) -> bool:
    if getattr(function, "__name__", None) == "get_epsilon":
        return True
    try:
        first = next(iter(signature(function).parameters), "").lower()
    except (TypeError, ValueError):
        return False
    return first in ("d", "δ") or "delta" in first
