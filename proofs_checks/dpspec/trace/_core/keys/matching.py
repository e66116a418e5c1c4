"""Trying the ways to match two runs' steps: in order, by their labels, and by their effect."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, Literal

import attrs

from dpspec.trace._core.accounting.accountant import Accountant
from dpspec.trace._core.calls import Caller
from dpspec.trace._core.following.keyed import Matching
from dpspec.trace._core.following.script import Script
from dpspec.trace._core.measurement import Measurement

from .order import matchings_by_effect

Way = Literal["order", "labels", "effect"]
Attempt = Callable[[Script], Measurement]

# Holding a key removes the steps that followed from it, which may uncover others.
_MAX_PASSES = 3
# A key that is shown with such a chance is under no threshold.
_ALL_BUT_SURE = 0.99
# A way that has never helped is given up after this many leaks, or after one excess.
_MAX_MISSES = {True: 5, False: 1}


class Matcher:
    def __init__(self, caller: Caller, accountant: Accountant) -> None:
        self._caller, self._accountant = caller, accountant
        self._ways: list[Way] = ["order", "labels", "effect"]
        """The one that worked last comes first."""
        self._worked: set[Way] = {"order"}
        self._misses: Counter[bool] = Counter()

    def best(self, attempt: Attempt, script: Script, *datasets: list[Any]) -> Measurement:
        """Return the first measurement that is within the claim, or else the least."""
        best: Measurement | None = None
        chosen = self._ways[0]
        for way in list(self._ways):
            is_spent = best and self._misses[bool(best.leaks)] >= _MAX_MISSES[bool(best.leaks)]
            # Without a δ, entries that are held as keys can explain a leak but not an excess.
            is_futile = best and not best.leaks and way == "effect" and self._accountant.is_pure
            if (is_spent or is_futile) and way not in self._worked:
                continue
            for matching in self._matchings(way, script, *datasets):
                found = _with_keys_held(attempt, attrs.evolve(script, matching=matching))
                if best is None or self._is_better(found, best):
                    best, chosen = found, way
                if not best.leaks and self._accountant.fits(best.costs):
                    return self._adopted(best, chosen)
        assert best is not None  # The steps can always be taken in order.
        self._misses[bool(best.leaks)] += 1
        return best if best.leaks else self._adopted(best, chosen)

    def usual(self, attempt: Attempt, script: Script, *datasets: list[Any]) -> Measurement:
        """Return the measurement by the way that worked last, for datasets that are far apart."""
        matching = next(self._matchings(self._ways[0], script, *datasets), None)
        low = matching and attrs.evolve(matching, hold="low")
        return _with_keys_held(attempt, attrs.evolve(script, matching=low))

    def _is_better(self, found: Measurement, best: Measurement) -> bool:
        keyed, loss = found.second.run.keyed, self._accountant.loss
        if found.leaks or (keyed and keyed.is_in_step and not best.second.run.keyed):
            return False
        if self._accountant.fits(found.costs):
            return True
        if not best.leaks:
            return loss(found.costs) < loss(best.costs)
        if found.key_chance > _ALL_BUT_SURE:
            return False
        # Unless the steps themselves differ, a leak on a rare path is better shown as one.
        has_keys = len(self._worked) > 1 and not self._accountant.is_pure
        return has_keys or best.leaks[0].kind in ("shape-differs", "step-added")

    def _adopted(self, measurement: Measurement, way: Way) -> Measurement:
        # Pairs with the same keys can be taken in order, but the next may not be.
        if way != "order":
            self._ways.sort(key=lambda each: each != way)
            self._worked.add(way)
        return measurement

    def _matchings(
        self, way: Way, script: Script, *datasets: list[Any]
    ) -> Iterator[Matching | None]:
        if way == "effect":
            return matchings_by_effect(self._caller, script, *datasets)
        return iter([Matching() if way == "labels" else None])


def _with_keys_held(attempt: Attempt, script: Script) -> Measurement:
    """Hold a key at its own value, and if it shows there, far down."""
    measurement = attempt(script)
    for _ in range(_MAX_PASSES):
        keyed, matching = measurement.second.run.keyed, script.matching
        if keyed is None or matching is None or not measurement.leaks:
            break
        if missing := keyed.unmatched().keys() - matching.absent:
            matching = attrs.evolve(matching, absent=matching.absent | missing)
        elif matching.hold == "centre" and not keyed.is_in_step:
            matching = attrs.evolve(matching, hold="low")
        else:
            break
        measurement = attempt(script := attrs.evolve(script, matching=matching))
    return measurement
