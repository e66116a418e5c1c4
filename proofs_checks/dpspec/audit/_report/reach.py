"""The smallest leak that an audit which found nothing would have detected: its reach.

A leak must be both picked out by the search and confirmed by a test, so the smaller of their two
samples sets the reach. Counts are taken one standard deviation worse than expected, so a leak of
this size is detected about nine times in ten.
"""

import math
from collections.abc import Callable

import attrs
import numpy as np

from dpspec._claim.claim import PrivacyClaim
from dpspec.audit._core.bounds import strongest_bound

_UNLUCKY_DEVIATIONS = 1.0
_BISECTIONS = 14
_LEAST_LEAK, _GREATEST_EXCESS = 1e-9, 12.0
# With a larger δ, an event of probability 1/2 says little of ε.
_MAX_DELTA = 0.25


@attrs.frozen
class Reach:
    """What `draws` on each input can detect, in a test whose false-alarm chance is `error`."""

    claim: PrivacyClaim
    draws: int
    error: float

    def rare_outcome(self) -> float:
        """Return the least detectable probability of an output impossible on the neighbour."""
        return _rounded_up(self._least(lambda chance: (chance, 0.0), 1.0) or 1.0, digits=2)

    def words(self) -> str:
        chance = self.rare_outcome()
        rare = f"an output with probability {chance:.2g} on one input and 0 on the other"
        common = self._common_leak()
        if common:
            return f"{common}, or {rare}"
        return rare if chance < 1 else f"only the largest possible leak: {rare}"

    def _common_leak(self) -> str | None:
        if self.claim.curve or self.claim.renyi:
            return self._common_leak_of_curve()
        epsilon, delta = self.claim.epsilon, self.claim.delta
        if epsilon is not None:
            excess = self._least_excess(epsilon, delta)
            if excess is None or delta >= _MAX_DELTA:
                return None
            detected = _rounded_up(epsilon + excess)
            return f"a true epsilon of {detected:.4g} on an event of probability 1/2"
        shift = self._least(lambda mu: (0.5, math.erfc(mu / math.sqrt(2)) / 2), _GREATEST_EXCESS)
        if shift is None:
            return None
        name, value = ("mu", shift) if self.claim.mu is not None else ("rho", shift**2 / 2)
        return f"Gaussian noise with a true {name} of {_rounded_up(value):.4g}"

    def _common_leak_of_curve(self) -> str | None:
        """Use the point of the curve that is tightest for an event of probability 1/2."""
        epsilons, deltas = self.claim.implied_pairs()
        binding = int(np.argmax((0.5 - deltas) * np.exp(-epsilons)))
        epsilon, delta = float(epsilons[binding]), float(deltas[binding])
        if delta >= 0.5 or (excess := self._least_excess(epsilon, delta)) is None:
            return None
        return (
            f"a true epsilon of {_rounded_up(epsilon + excess):.4g} at delta = {delta:.3g}, where "
            f"the claim allows {epsilon:.4g}, on an event of probability 1/2"
        )

    def _least_excess(self, epsilon: float, delta: float) -> float | None:
        return self._least(
            lambda more: (0.5, (0.5 - delta) * math.exp(-epsilon - more)), _GREATEST_EXCESS
        )

    def _least(self, rates: Callable[[float], tuple[float, float]], most: float) -> float | None:
        """Return the least detectable leak up to `most`, given its event's two probabilities."""
        low, high = _LEAST_LEAK, most
        if not self._is_detected(*rates(high)):
            return None
        for _ in range(_BISECTIONS):
            middle = math.sqrt(low * high)
            low, high = (low, middle) if self._is_detected(*rates(middle)) else (middle, high)
        return high

    def _is_detected(self, p: float, q: float) -> bool:
        n = self.draws
        luck = [_UNLUCKY_DEVIATIONS * math.sqrt(max(n * r * (1 - r), 0)) for r in (p, q)]
        first, second = math.floor(n * p - luck[0]), math.ceil(n * q + luck[1])
        counts = min(max(first, 0), n), min(max(second, 0), n)
        return strongest_bound(*counts, n, self.claim, self.error).refutes


def _rounded_up(value: float, digits: int = 4) -> float:
    scale = 10.0 ** (digits - 1 - math.floor(math.log10(value)))
    return math.ceil(value * scale) / scale
