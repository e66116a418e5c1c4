"""The curves of accountants, which are known by their methods: no library is imported."""

import sys
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from dpspec.definitions import InputError

from .functions import from_delta_function, from_epsilon_function, rounded_up
from .points import Points, renyi_points

# What Opacus's PRV accountant allows itself by default: 0.01 on ε, and a thousandth of δ.
_PRV_EPSILON_ERROR, _PRV_DELTA_SHARE = 0.01, 1e-3
# One composition serves every δ, so it is made as finely as for the least.
_PRV_DELTA_ERROR = 1e-10
# Its own answers come from coarser meshes, and differ from this one's by less than this.
_PRV_MESH_ROOM = 1e-3

_DELTA_METHODS = ("get_delta", "get_delta_for_epsilon")
_METHODS = (*_DELTA_METHODS, "get_epsilon")
_LIBRARIES = ("opacus", "dp_accounting")
# dp_accounting's names for the relations that domains have.
_RELATIONS = {"ADD_OR_REMOVE_ONE": "add-remove", "REPLACE_ONE": "replace"}


def accountant_of(given: object) -> Any:
    """Return the accountant that `given` is or holds, as a PrivacyEngine does, or else None.

    Only a library's own method is looked behind. Another may add to what its accountant says.
    """
    if getattr(given, "__name__", None) in _METHODS and _library(given) in _LIBRARIES:
        given = getattr(given, "__self__", None)
    held = getattr(given, "accountant", None)
    if held is not None and all(_library(method) == "opacus" for method in _methods(given)):
        given = held
    return given if not isinstance(given, type) and _methods(given) else None


def _methods(given: object) -> list[object]:
    return [method for name in _METHODS if callable(method := getattr(given, name, None))]


def _library(defined: object) -> str:
    return str(getattr(defined, "__module__", None)).partition(".")[0]


def accountant_points(accountant: Any) -> tuple[Points, Points]:
    """Return what it claims now, as (ε, δ) points or else as Rényi orders."""
    if getattr(accountant, "history", None) == [] or _has_empty_ledger(accountant):
        raise InputError(
            f"The {type(accountant).__name__} has counted no step, so it claims that nothing is "
            "released. Pass it after training, or after telling it of the steps."
        )
    for name in _DELTA_METHODS:
        if callable(delta_at := getattr(accountant, name, None)):
            return from_delta_function(_capped(delta_at)), ()
    # Opacus composes anew for each δ, which takes up to seconds. A subclass that answers in its
    # own way is asked all the same, since its answers are the claim.
    try:
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            if _is_unchanged(accountant, "opacus.accountants.rdp", "get_privacy_spent"):
                return (), renyi_points(_opacus_divergences(accountant))
            if _is_unchanged(accountant, "opacus.accountants.prv", "_get_dprv"):
                return from_delta_function(_opacus_prv_delta(accountant)), ()
    except (AttributeError, TypeError):
        pass  # Another release of Opacus: its public method still answers.
    except (ArithmeticError, MemoryError, RuntimeError, ValueError) as error:
        raise InputError(
            f"The {type(accountant).__name__} gives no curve for its steps "
            f"({type(error).__name__}: {error}). Check its noise multiplier and sample rate."
        ) from None
    return from_epsilon_function(accountant.get_epsilon), ()


def check_relation(relation: str, *stated: object) -> None:
    """Refuse an accountant among `stated` that counts for the other relation between datasets."""
    for accountant in (each for each in map(accountant_of, stated) if each is not None):
        own = getattr(getattr(accountant, "neighboring_relation", None), "name", None)
        of_opacus = "opacus" in map(_library, type(accountant).__mro__)
        assumed = "add-remove" if of_opacus else _RELATIONS.get(own or "")
        if assumed and relation in _RELATIONS.values() and relation != assumed:
            raise InputError(
                f"The accountant's curve is for {assumed} neighbours, and these are {relation} "
                f"neighbours, of which it claims nothing. Give the domain relation='{assumed}', "
                "or pass a list of (epsilon, delta) points as a claim of your own."
            )


def _capped(delta_at: Callable[[float], float]) -> Callable[[float], float]:
    """A pessimistic accountant's δ can pass 1."""
    return lambda epsilon: min(delta_at(epsilon), 1.0)


def _has_empty_ledger(accountant: Any) -> bool:
    return type(getattr(accountant, "ledger", None)).__name__ == "NoOpDpEvent"


def _is_unchanged(accountant: Any, module: str, helper: str) -> bool:
    methods = (getattr(accountant, name, None) for name in ("get_epsilon", helper))
    return all(getattr(method, "__module__", None) == module for method in methods)


def _opacus_divergences(accountant: Any) -> list[tuple[float, float]]:
    compute_rdp = sys.modules["opacus.accountants.rdp"].privacy_analysis.compute_rdp
    orders = accountant.DEFAULT_ALPHAS
    total = sum(
        compute_rdp(q=rate, noise_multiplier=noise, steps=steps, orders=orders)
        for noise, rate, steps in accountant.history
    )
    return list(zip(orders, map(rounded_up, np.asarray(total).tolist()), strict=True))


def _opacus_prv_delta(accountant: Any) -> Callable[[float], float]:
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
