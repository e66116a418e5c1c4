"""Sampling a curve that is a function, or an accountant that is known by its methods."""

import math
import warnings
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from dpspec._registry import Accountants, adapter_of
from dpspec.definitions._errors import InputError, brief

from .points import Points, curve_points

_DELTA_METHODS = ("get_delta", "get_delta_for_epsilon")
_METHODS = (*_DELTA_METHODS, "get_epsilon")
# The names that an accountant's `neighboring_relation` has for the relations of our domains.
_RELATIONS = {"ADD_OR_REMOVE_ONE": "add-remove", "REPLACE_ONE": "replace"}


def accountant_of(given: object) -> Any:
    """Return the accountant that `given` is or holds, as a training engine does, or else None.

    Only a library's own method is replaced by its accountant. Any other may add to what that says.
    """
    if getattr(given, "__name__", None) in _METHODS and _accountants_of(given):
        given = getattr(given, "__self__", None)
    held = getattr(given, "accountant", None)
    libraries = map(_accountants_of, _methods(given))
    if held is not None and all(each and each.are_wrapped for each in libraries):
        given = held
    return given if not isinstance(given, type) and _methods(given) else None


def _methods(given: object, names: tuple[str, ...] = _METHODS) -> list[Any]:
    return [method for name in names if callable(method := getattr(given, name, None))]


def _accountants_of(defined: object) -> Accountants | None:
    """Return what is known of the accountants of the library that defines a class or a method."""
    adapter = adapter_of(getattr(defined, "__module__", None))
    return adapter.accountants if adapter else None


def accountant_points(accountant: Any) -> tuple[Points, Points]:
    """Return what it claims now, as (ε, δ) points or else as Rényi orders."""
    has_empty_ledger = type(getattr(accountant, "ledger", None)).__name__ == "NoOpDpEvent"
    if has_empty_ledger or getattr(accountant, "history", None) == []:
        raise InputError(
            f"The {type(accountant).__name__} has counted no step, so it claims that nothing is "
            "released. Pass it after training, or after telling it of the steps."
        )
    if delta_at := _methods(accountant, _DELTA_METHODS):
        # A pessimistic accountant's δ can pass 1.
        return from_delta_function(lambda epsilon: min(delta_at[0](epsilon), 1.0)), ()
    library = _accountants_of(accountant.get_epsilon)
    if library and library.points and (points := library.points(accountant)):
        return points  # type: ignore[no-any-return]
    return from_epsilon_function(accountant.get_epsilon), ()


def check_relation(relation: str, *stated: object) -> None:
    """Refuse an accountant among `stated` that counts for the other relation between datasets."""
    for accountant in (each for each in map(accountant_of, stated) if each is not None):
        own = getattr(getattr(accountant, "neighboring_relation", None), "name", None)
        libraries = filter(None, map(_accountants_of, type(accountant).__mro__))
        fixed = (library.relation for library in libraries if library.relation)
        assumed = next(fixed, _RELATIONS.get(own or ""))
        if assumed and relation in _RELATIONS.values() and relation != assumed:
            raise InputError(
                f"The accountant's curve is for {assumed} neighbours, and these are {relation} "
                f"neighbours, of which it claims nothing. Give the domain relation='{assumed}', "
                "or pass a list of (epsilon, delta) points as a claim of your own."
            )


# A curve is followed down to this δ, or up to this ε, past which no draws refute anything.
_LEAST_DELTA, _GREATEST_EPSILON = 1e-12, 200.0
_FIRST_EPSILON, _HALVINGS, _POINTS = 2.0**-10, 24, 141
# A curve has levelled off when it is within this factor of its last value.
_FLAT_RATIO = 1.001
# Room for a function's own rounding, given to the claim.
_RELATIVE_SLACK, _ABSOLUTE_SLACK = 1e-9, 1e-15
# A function that is off by more than this is no privacy curve.
_MAX_RISE = 1e-6
# Draws refute at large δ, where these are dense. Claims are quoted at powers of ten.
_DELTAS = sorted(
    {
        *(float(f"1e-{power}") for power in range(1, 13)),
        *(float(f"{delta:.3g}") for delta in np.geomspace(1e-6, 0.1, 41)),
        *(percent / 100 for percent in range(12, 100, 3)),
    }
)


class _SampledFunction:
    """The values of a function. Accountants fail at extreme arguments, and claim nothing there."""

    def __init__(self, function: Callable[[float], Any], argument: str) -> None:
        self._function, self._argument = function, argument
        self.values: dict[float, float] = {}
        self._failure = "it gave no finite number"

    def at(self, x: float) -> float:
        """Return the value, or infinity if there is none."""
        try:
            with warnings.catch_warnings(), np.errstate(all="ignore"):
                warnings.simplefilter("ignore")
                value = float(self._function(x))
        except Exception as error:
            self._failure = f"at {self._argument} = {x:g}, {type(error).__name__}: {error}"
            return math.inf
        if not math.isfinite(value):
            return math.inf
        self.values[x] = value
        return value

    def falling(self) -> list[tuple[float, float]]:
        """Return the (argument, value) by rising argument, or refuse a function that rises."""
        if not self.values:
            raise InputError(
                f"The curve {brief(self._function)} failed for every {self._argument}: "
                f"{self._failure}. Check that it takes one float and returns a finite one."
            )
        samples = sorted(self.values.items())
        for (x, y), (next_x, next_y) in pairwise(samples):
            if next_y > max(y, 0.0) * _FLAT_RATIO + _MAX_RISE:
                raise InputError(
                    f"The curve rises from {y:.6g} at {self._argument} = {x:.6g} to {next_y:.6g} "
                    f"at {next_x:.6g}, and a privacy curve never rises. Where its formula does "
                    "not hold, return NaN."
                )
        return samples


def from_delta_function(delta_at: Callable[[float], Any]) -> Points:
    """Return points of δ(ε), evenly spread up to the ε at which it vanishes or levels off."""
    samples = _SampledFunction(delta_at, "epsilon")
    epsilon = _FIRST_EPSILON
    while samples.at(epsilon) > _LEAST_DELTA and epsilon < _GREATEST_EPSILON:
        epsilon = min(2 * epsilon, _GREATEST_EPSILON)
    floor = max(min(delta for _, delta in samples.falling()) * _FLAT_RATIO, _LEAST_DELTA)
    low, high = 0.0, min(e for e, delta in samples.values.items() if delta <= floor)
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        low, high = (low, middle) if samples.at(middle) <= floor else (middle, high)
    grid = [float(f"{e:.4g}") for e in np.linspace(0, high, _POINTS)[:-1]] + [high]
    deltas = [samples.at(e) for e in grid]
    epsilon, delta = max(samples.falling(), key=lambda sample: sample[1])
    if delta > _FLAT_RATIO:
        raise InputError(
            f"The curve gives delta = {delta:.6g} at epsilon = {epsilon:.6g}, and delta is at most "
            "1. If the function goes from delta to epsilon, call its parameter `delta`. If it is "
            "a loose bound, cap it with min(1, ...)."
        )
    points = [(e, min(rounded_up(d), 1.0)) for e, d in zip(grid, deltas, strict=True)]
    return _without_repeats(points)


def from_epsilon_function(epsilon_at: Callable[[float], Any]) -> Points:
    """Return points of ε(δ). One with a negative ε is stored at ε = 0, which is weaker."""
    samples = _SampledFunction(epsilon_at, "delta")
    for delta in _DELTAS:
        if samples.at(delta) <= 0:
            break
    return _without_repeats([(rounded_up(e), delta) for delta, e in samples.falling()])


def rounded_up(value: float) -> float:
    return max(value, 0.0) * (1 + _RELATIVE_SLACK) + _ABSOLUTE_SLACK


def _without_repeats(points: list[tuple[float, float]]) -> Points:
    """Leave out each point whose δ is claimed at a smaller ε already."""
    kept: list[tuple[float, float]] = []
    for epsilon, delta in curve_points(points):
        if not kept or delta < kept[-1][1]:
            kept.append((epsilon, delta))
    return tuple(kept)
