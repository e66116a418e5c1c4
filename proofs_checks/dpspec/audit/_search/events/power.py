"""Quick estimates of an event's power. They steer the search, and decide no verdict."""

import math
from functools import lru_cache

import numpy as np

from dpspec._claim.claim import MAX_EPSILON, PrivacyClaim
from dpspec.audit._core.feature import Floats

# Up to this δ, a count near 0 is judged as under pure DP, if the other is large enough to trust.
_NEGLIGIBLE_DELTA, _MIN_TRUSTED_HITS = 1e-4, 30


@lru_cache(maxsize=32)
def _envelope(claim: PrivacyClaim) -> tuple[Floats, Floats, Floats]:
    """Return the ε and δ that bind for some q, and the falling q at which each gives way.

    These are the lower convex hull in (e^ε, δ). A list of points may have others.
    """
    epsilons, deltas = claim.implied_pairs()
    epsilons = np.minimum(epsilons, MAX_EPSILON)
    factors = np.expm1(epsilons)

    def crossing(i: int, j: int) -> float:
        return float((deltas[i] - deltas[j]) / (factors[j] - factors[i]))

    kept, crossings = [0], [math.inf]
    for i in range(1, len(epsilons)):
        if factors[i] <= factors[kept[-1]] or deltas[i] >= deltas[kept[-1]]:
            continue
        while len(kept) > 1 and crossing(kept[-1], i) >= crossings[-1]:
            del kept[-1], crossings[-1]
        crossings.append(crossing(kept[-1], i))
        kept.append(i)
    return epsilons[kept], deltas[kept], np.array(crossings[1:])


def binding_pair(q: Floats, claim: PrivacyClaim) -> tuple[Floats, Floats]:
    """Return, for each probability q, the implied (ε, δ) with the least e^ε q + δ."""
    epsilons, deltas, crossings = _envelope(claim)
    chosen = np.searchsorted(-crossings, -q) if len(epsilons) > 1 else slice(None)
    return epsilons[chosen], deltas[chosen]


def binding_epsilon(q: float, claim: PrivacyClaim) -> float:
    return float(binding_pair(np.array([q]), claim)[0][0])


def deviation(hits: int, n: int) -> float:
    return math.sqrt((hits + 0.5) * (n - hits + 0.5) / (n + 1))


def _divergence(p: Floats, null: Floats) -> Floats:
    null = np.clip(null, 1e-300, 1 - 1e-15)
    inside = p * np.log(np.maximum(p, 1e-300) / null)
    return inside + (1 - p) * np.log(np.maximum(1 - p, 1e-300) / (1 - null))


def evidence_rate(p: Floats, q: Floats, claim: PrivacyClaim) -> Floats:
    """Return the nats against the claim that one draw a side gives, if p and q are the truth.

    This is the divergence from (p, q) to a nearby point where an implied (ε, δ) is just met, for
    the pair that makes it greatest.
    """
    epsilon, delta = (each[:, None] for each in claim.implied_pairs())
    factor = np.exp(np.minimum(epsilon, MAX_EPSILON))
    excess = np.maximum(p - factor * q - delta, 0.0)
    null_q = q + excess / (1 + factor)
    null_p = np.minimum(factor * null_q + delta, 1.0)
    first_variance, second_variance = null_p * (1 - null_p), null_q * (1 - null_q)
    share = factor * second_variance / (first_variance + factor**2 * second_variance + 1e-300)
    null_q = q + excess * share
    rate = _divergence(p, factor * null_q + delta) + _divergence(q, null_q)
    return np.asarray(np.where(excess > 0, rate, 0.0).max(axis=0))


def log_ratio(
    first: Floats, second: Floats, n: Floats, claim: PrivacyClaim
) -> tuple[Floats, Floats, Floats]:
    """Return estimates of ε from the counts, their standard errors, and the ε claimed there."""
    p, q = (first + 0.3) / (n + 1), (second + 0.7) / (n + 1)
    epsilon, delta = binding_pair(q, claim)
    above = np.maximum(p - delta, 1e-3 * p)
    error = np.sqrt((p * (1 - p) / above**2 + (1 - q) / q) / (n + 1))
    return np.log(above / q), error, epsilon


def discount(
    first: Floats, second: Floats, error: Floats, caution: Floats, claim: PrivacyClaim
) -> Floats:
    """Return what to take off an estimate of ε to be `caution` standard errors on the safe side.

    The standard error overstates the doubt in a count near 0, whose square root is nearer normal.
    """
    if claim.delta > _NEGLIGIBLE_DELTA or claim.epsilon is None:
        return caution * error
    above = (np.sqrt(second + 1) + caution / 2) ** 2 / (second + 0.7)
    below = np.maximum(np.sqrt(first) - caution / 2, 1e-9) ** 2 / (first + 0.3)
    return np.minimum(
        caution * error, np.where(first > _MIN_TRUSTED_HITS, np.log(above / below), np.inf)
    )
