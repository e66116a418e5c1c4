"""The Bingham mechanism, which draws a direction near the top eigenvector of a matrix A.

With T = ε (λ_max I - A) / (4 sensitivity), the Bingham density of a unit vector u in d dimensions
is proportional to exp(-u'Tu). The library proposes from (u'Ωu)^(-d/2), with Ω = I + 2T/b, and its
test divides by (u'Ωu)^(d/2) where it should multiply. So it really draws from

    f(u) ∝ exp(-u'Tu) (u'Ωu)^(-d),

which is sharper. We charge that law, as a pure claim.

Eigenvalues bound the log-ratio of two such densities, before they are normalised, to an interval.
The log-ratio of their totals lies in it too. That is estimated by importance sampling, with a
margin of several standard errors. If the estimate is poor, the interval's whole width is charged.
"""

import math
from random import Random
from typing import Any

import attrs
import numpy as np

from dpspec._claim.claim import PrivacyClaim
from dpspec.trace._core.accounting import costs
from dpspec.trace._core.following.noise import Array
from dpspec.trace._core.following.paths import Placement
from dpspec.trace._core.following.steps import Measured, Mismatch, gaps

from .noise import check_settings

_SAMPLES, _FEWEST_EFFECTIVE, _STANDARD_ERRORS = 4096, 200, 6
_BISECTIONS = 60


@attrs.frozen(eq=False)
class Direction:
    matrix: Array
    epsilon: float
    sensitivity: float

    @classmethod
    def of(cls, mechanism: Any, value: Any) -> "Direction":
        return cls(np.array(value, dtype=float), mechanism.epsilon, mechanism.sensitivity)

    def placed(self, result: Any, placement: Placement, random: Random) -> Any:
        return result

    def against(self, recorded: "Direction", result: Any) -> Measured:
        check_settings(
            *({"epsilon": d.epsilon, "sensitivity": d.sensitivity} for d in (recorded, self))
        )
        size = len(self.matrix)
        if not gaps(recorded.matrix, self.matrix, self.sensitivity)[1].any() or size == 1:
            return Measured("declared", size, self.sensitivity)
        shift = float(np.linalg.norm(self.matrix - recorded.matrix, 2))
        if self.sensitivity / self.epsilon == 0:
            raise Mismatch("no-noise", f"it moved by {shift:.6g}")
        loss = _largest_loss(recorded._exponents(), self._exponents())
        cost = costs.Declared(PrivacyClaim.parse(loss, 0, None, None)) if loss > 0 else None
        return Measured("declared", size, self.sensitivity, shift, cost)

    def _exponents(self) -> tuple[Array, Array]:
        """Return T and Ω. The number b makes Σ 1 / (b + 2 t) equal 1 over T's eigenvalues t."""
        rate, identity = self.epsilon / self.sensitivity / 4, np.eye(len(self.matrix))
        eigenvalues = np.linalg.eigvalsh(self.matrix)
        drops = rate * (eigenvalues.max() - eigenvalues)
        low, high = 1.0, float(len(drops))
        for _ in range(_BISECTIONS):
            b = (low + high) / 2
            low, high = (b, high) if (1 / (b + 2 * drops)).sum() > 1 else (low, b)
        exponent = rate * (eigenvalues.max() * identity - self.matrix)
        exponent = (exponent + exponent.T) / 2
        return exponent, identity + 2 * exponent / low


def _largest_loss(first: tuple[Array, Array], second: tuple[Array, Array]) -> float:
    size = len(first[0])
    root = np.linalg.inv(np.linalg.cholesky(first[1]))
    linear = np.linalg.eigvalsh(first[0] - second[0])
    powers = -size * np.log(np.linalg.eigvalsh(root @ second[1] @ root.T))
    least, most = linear.min() + powers.min(), linear.max() + powers.max()
    # The library's own proposals for the first side.
    units = np.random.Generator(np.random.PCG64(0)).standard_normal((_SAMPLES, size)) @ root
    units /= np.linalg.norm(units, axis=1, keepdims=True)
    logs = np.array([_log_density(units, *side) for side in (first, second)])
    logs += size / 2 * np.log(_form(units, first[1]))
    totals = np.logaddexp.reduce(logs, axis=1)
    weights = np.exp(logs - totals[:, None])
    if np.square(weights).sum(axis=1).max() > 1 / _FEWEST_EFFECTIVE:
        return float(most - least)
    ratio, error = totals[1] - totals[0], math.dist(*weights)
    estimate = max(most - ratio, ratio - least) + _STANDARD_ERRORS * error
    return float(min(estimate, most - least))


def _log_density(units: Array, exponent: Array, omega: Array) -> Array:
    return np.asarray(-_form(units, exponent) - len(omega) * np.log(_form(units, omega)))


def _form(units: Array, matrix: Array) -> Array:
    return np.asarray(((units @ matrix) * units).sum(axis=1))
