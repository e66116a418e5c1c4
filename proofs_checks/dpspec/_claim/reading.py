"""Telling which kind of curve a user gave."""

from collections.abc import Callable, Iterable
from typing import Any

from dpspec._values.objects import signature
from dpspec.definitions import InputError

from .accountants import accountant_of, accountant_points
from .functions import from_delta_function, from_epsilon_function
from .points import Points, curve_points, renyi_points


def is_curve(given: object) -> bool:
    """Return whether this is a function, an accountant or a collection, and so no number."""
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
