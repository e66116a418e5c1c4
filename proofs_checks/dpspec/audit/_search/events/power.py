"""Quick estimates of what an event is worth. They steer the search, and decide no verdict."""

import numpy as np

from dpspec.audit._core.claim import PrivacyClaim
from dpspec.audit._sampling.table import Floats


def _divergence(p: Floats, null: Floats) -> Floats:
    null = np.clip(null, 1e-300, 1 - 1e-15)
    inside = p * np.log(np.maximum(p, 1e-300) / null)
    return inside + (1 - p) * np.log(np.maximum(1 - p, 1e-300) / (1 - null))


def evidence_rate(p: Floats, q: Floats, claim: PrivacyClaim) -> Floats:
    """Return the nats against the claim that one draw a side gives, if p and q are the truth.

    This is the divergence from (p, q) to a nearby point where the claim is just met.
    """
    epsilon, delta = claim.tightest(q)
    factor = np.exp(epsilon)
    excess = np.maximum(p - factor * q - delta, 0.0)
    null_q = q + excess / (1 + factor)
    null_p = np.minimum(factor * null_q + delta, 1.0)
    first_variance, second_variance = null_p * (1 - null_p), null_q * (1 - null_q)
    share = factor * second_variance / (first_variance + factor**2 * second_variance + 1e-300)
    null_q = q + excess * share
    rate = _divergence(p, factor * null_q + delta) + _divergence(q, null_q)
    return np.where(excess > 0, rate, 0.0)


def log_ratio(
    first: Floats, second: Floats, n: Floats, claim: PrivacyClaim
) -> tuple[Floats, Floats, Floats]:
    """Return estimates of ε from the counts, their standard errors, and the ε claimed there."""
    p, q = (first + 0.3) / (n + 1), (second + 0.7) / (n + 1)
    epsilon, delta = claim.tightest(q)
    above = np.maximum(p - delta, 1e-3 * p)
    error = np.sqrt((p * (1 - p) / above**2 + (1 - q) / q) / (n + 1))
    return np.log(above / q), error, epsilon


def discount(
    first: Floats, second: Floats, error: Floats, caution: Floats, claim: PrivacyClaim
) -> Floats:
    """Return what to take off an estimate of ε to be `caution` standard errors on the safe side.

    The standard error overstates the doubt in a count near 0, whose square root is nearer normal.
    """
    if claim.delta > 1e-4 or claim.epsilon is None:
        return caution * error
    above = (np.sqrt(second + 1) + caution / 2) ** 2 / (second + 0.7)
    below = np.maximum(np.sqrt(first) - caution / 2, 1e-9) ** 2 / (first + 0.3)
    return np.minimum(caution * error, np.where(first > 30, np.log(above / below), np.inf))
