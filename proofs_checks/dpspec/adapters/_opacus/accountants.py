"""The curves of Opacus's accountants."""

import sys
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from dpspec._claim.functions import from_delta_function, rounded_up
from dpspec._claim.points import Points, renyi_points
from dpspec.definitions import InputError

# What Opacus's PRV accountant allows itself by default: 0.01 on ε, and a thousandth of δ.
_PRV_EPSILON_ERROR, _PRV_DELTA_SHARE = 0.01, 1e-3
# One composition serves every δ, so it is made as finely as for the least.
_PRV_DELTA_ERROR = 1e-10
# Its own answers come from coarser meshes, and differ from this one's by less than this.
_PRV_MESH_ROOM = 1e-3


def points(accountant: Any) -> tuple[Points, Points] | None:
    """Return its (ε, δ) points or its Rényi orders, or None if `get_epsilon` has to be asked.

    That composes anew for each δ, which takes up to seconds. A subclass that answers in its own
    way is asked all the same, since its answers are the claim.
    """
    try:
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            if _is_unchanged(accountant, "opacus.accountants.rdp", "get_privacy_spent"):
                return (), renyi_points(_divergences(accountant))
            if _is_unchanged(accountant, "opacus.accountants.prv", "_get_dprv"):
                return from_delta_function(_prv_delta(accountant)), ()
    except (AttributeError, TypeError):
        pass  # Another release of Opacus: its public method still answers.
    except (ArithmeticError, MemoryError, RuntimeError, ValueError) as error:
        raise InputError(
            f"The {type(accountant).__name__} gives no curve for its steps "
            f"({type(error).__name__}: {error}). Check its noise multiplier and sample rate."
        ) from None
    return None


def _is_unchanged(accountant: Any, module: str, helper: str) -> bool:
    methods = (getattr(accountant, name, None) for name in ("get_epsilon", helper))
    return all(getattr(method, "__module__", None) == module for method in methods)


def _divergences(accountant: Any) -> list[tuple[float, float]]:
    compute_rdp = sys.modules["opacus.accountants.rdp"].privacy_analysis.compute_rdp
    orders = accountant.DEFAULT_ALPHAS
    total = sum(
        compute_rdp(q=rate, noise_multiplier=noise, steps=steps, orders=orders)
        for noise, rate, steps in accountant.history
    )
    return list(zip(orders, map(rounded_up, np.asarray(total).tolist()), strict=True))


def _prv_delta(accountant: Any) -> Callable[[float], float]:
    """Return the inverse of its `get_epsilon`, error terms included (Gopi, Lee and Wutschitz).

    For the composed loss L, δ(ε) ≤ E[max(1 - exp(ε - ε_error - L), 0)] + δ_error.
    """
    composed = accountant._get_dprv(eps_error=_PRV_EPSILON_ERROR, delta_error=_PRV_DELTA_ERROR)
    losses, masses = composed.domain.ts, composed.pmf
    tails = np.cumsum(masses[::-1])[::-1]
    neighbour_tails = np.cumsum((masses * np.exp(-losses))[::-1])[::-1]

    def delta_at(epsilon: float) -> float:
        shifted = epsilon - _PRV_EPSILON_ERROR - _PRV_MESH_ROOM
        i = np.searchsorted(losses, shifted)
        estimate = tails[i] - np.exp(shifted) * neighbour_tails[i] if i < len(losses) else 0.0
        return min((max(float(estimate), 0.0) + _PRV_DELTA_ERROR) / (1 - _PRV_DELTA_SHARE), 1.0)

    return delta_at
