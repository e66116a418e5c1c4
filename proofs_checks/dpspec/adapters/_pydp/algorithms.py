"""PyDP's algorithms: Count, the bounded sum, mean and variance, and the order statistics.

What an algorithm holds is read from its own summary, so entries count however they were added or
merged, and as the native code clamped and summed them. A count, sum, mean or variance is then
its one to three noisy sums, with the scales, midpoints and rounding of the C++ source. Its result
is computed from those and from the bounds, so bounds that come from the data show in a scale or
in the output. An order statistic is a claim for each record added or removed, and all its
parameters must be equal on both sides.
"""

import math
import sys
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import attrs
import numpy as np

from dpspec._claim.claim import PrivacyClaim
from dpspec.trace._core.following.declared import Call
from dpspec.trace._core.following.run import Run
from dpspec.trace._core.following.steps import precision

from .steps import NativeCalls, add_noise, take_step
from .summaries import Fields, number_in, summary_of

# The numbers of the summaries' fields.
_COUNT, _SQUARES, _ENTRIES = 1, 4, 2
_SUM = {"BoundedSum": 1, "BoundedMean": 2, "BoundedVariance": 2, "BoundedStandardDeviation": 2}
_INFERRED_BOUNDS = dict(zip(_SUM, (3, 4, 6, 6), strict=True))
_LARGEST = {"int": 2**31 - 1, "int64": 2**63 - 1, "float": sys.float_info.max / 2}
# Halving the range of the floats this often leaves a single one.
_MAX_HALVINGS = 2100
_ROUNDING = precision(np.zeros(0))
_PARITY_ADVICE = (
    "This is a bug in PyDP: on integers whose bounds have an odd sum, BoundedMean reveals whether "
    "the number of entries is odd. Pass dtype='float'."
)

Bounds = tuple[Any, Any]


@attrs.frozen
class _Totals:
    """The totals of a count, or of a bounded algorithm, about to be given noise."""

    run: Run
    name: str
    held: Fields
    scale: float
    """That of the noise on a count that has the whole budget."""
    is_integer: bool
    lower: Any = None
    upper: Any = None

    @property
    def size(self) -> int:
        return sum(self.held[_COUNT])

    @property
    def total(self) -> Any:
        return number_in(*self.held[_SUM[self.name]])

    def _noisy(self, value: Any, factor: float, *, is_rounded: bool = False) -> Any:
        return add_noise(self.run, "laplace", value, factor * self.scale, is_rounded=is_rounded)

    def count(self, parts: int = 1) -> Any:
        """Return the noisy count, for one of so many equal `parts` of the budget."""
        scale = parts * self.scale
        return add_noise(self.run, "laplace", self.size, scale, action="count", is_rounded=True)

    def sum(self) -> Any:
        largest = max(abs(self.lower), abs(self.upper))
        return self._noisy(self.total, largest, is_rounded=self.is_integer)

    def mean(self) -> float:
        half = (self.upper - self.lower) / 2
        middle = self.lower + half
        if self.is_integer and middle % 1:
            self.run.advice["off-grid"] = _PARITY_ADVICE
        # Floats are centred as they are added, and integers only after the noise.
        centred = self.total - self.size * middle if self.is_integer else self.total
        count = max(1, self.count(parts=2))
        mean = middle + self._noisy(centred, 2 * half, is_rounded=self.is_integer) / count
        return float(min(max(mean, self.lower), self.upper))

    def variance(self) -> float:
        lower, upper = self.lower, self.upper
        squares = (0, max(lower**2, upper**2)) if lower < 0 < upper else (lower**2, upper**2)
        count = self.count(parts=3)
        mean = self._moment(self.total, (lower, upper), count)
        mean_square = self._moment(sum(self.held[_SQUARES]), squares, count)
        return float(min(max(mean_square - mean * mean, 0), (upper - lower) ** 2 / 4))

    def _moment(self, total: float, bounds: Bounds, count: int) -> float:
        half = (bounds[1] - bounds[0]) / 2
        # C++ divides integers without a remainder, so their midpoint may be off centre.
        middle = float(bounds[0] + (math.trunc(half) if self.is_integer else half))
        centred: float = self._noisy(total - self.size * middle, 3 * abs(half))
        return middle + (centred / count if count > 1 else 0)


_RESULTS: dict[str, Callable[[_Totals], Any]] = {
    "Count": _Totals.count,
    "BoundedSum": _Totals.sum,
    "BoundedMean": _Totals.mean,
    "BoundedVariance": _Totals.variance,
    "BoundedStandardDeviation": lambda totals: math.sqrt(totals.variance()),
}


@attrs.frozen(eq=False)
class _OnEntries(Call):
    """Entries that differ only by rounding are the same, as totals in another order may do."""

    def _shift(self, recorded: Call) -> tuple[float, int]:
        added = sorted((self.value - recorded.value).elements())
        removed = sorted((recorded.value - self.value).elements())
        changed = 0
        while added and removed:
            new, old = added[-1], removed[-1]
            if isinstance(new, float) and math.isclose(new, old, rel_tol=_ROUNDING):
                del added[-1], removed[-1]
            else:
                (added if new > old else removed).pop()
                changed += 1
        return float(changed + len(added) + len(removed)), 1


class _Algorithms:
    def __init__(self) -> None:
        self._bounds: WeakKeyDictionary[Any, Bounds] = WeakKeyDictionary()
        """By native object. It does not show them, so they are noted when it is made."""

    def create(self, run: Run, real: Any, algorithm: Any, /, **terms: Any) -> None:
        real(algorithm, **terms)
        bounds = terms.get("lower_bound"), terms.get("upper_bound")
        number = float if algorithm.dtype == "float" else int
        lower, upper = (None if each is None else number(each) for each in bounds)
        self._bounds[_native(algorithm)] = lower, upper

    def result(self, run: Run, real: Any, algorithm: Any, /, *args: Any, **options: Any) -> Any:
        native = _native(algorithm)
        name = type(native).__name__.removesuffix("Double").removesuffix("64").removesuffix("Int")
        if name in _SUM and summary_of(native)[_INFERRED_BOUNDS[name]]:
            raise run.refusal(
                f"This {name} infers its bounds in native code, which is not followed. Pass "
                "public numbers as lower_bound and upper_bound, or audit this code."
            )
        drawn = real(algorithm, *args, **options)
        with run.own_work(name):
            held, limits = (
                summary_of(native),
                (algorithm.l0_sensitivity, algorithm.linf_sensitivity),
            )
            # Percentile has no such parameters, and gives a text for them.
            records = math.prod(1 if isinstance(each, str) else int(each) for each in limits)
            if name not in _RESULTS:
                return self._order_statistic(run, native, name, held, records, drawn)
            if name in _SUM and native not in self._bounds:
                self._bounds[native] = _probed_bounds(native, name, algorithm.dtype)
            bounds, is_integer = self._bounds.get(native, ()), algorithm.dtype != "float"
            totals = _Totals(run, name, held, records / native.epsilon, is_integer, *bounds)
            return _RESULTS[name](totals)

    def _order_statistic(
        self, run: Run, native: Any, name: str, held: Fields, records: int, drawn: Any
    ) -> Any:
        """A binary search on noisy counts, in which one record moves one count by 1 each round."""
        lower, upper = bounds = self._bounds.get(native, (None, None))
        terms = {"algorithm": type(native).__name__, "bounds": repr(bounds)}
        terms["percentile"] = repr(getattr(native, "percentile", None))
        if native not in self._bounds:
            terms["bounds"] = f"those of object {id(native)}"
        entries = Counter(map(number_in, held[_ENTRIES]))
        claim = PrivacyClaim(epsilon=native.epsilon / records)
        given = _OnEntries(name, None, terms, claim, 1, "records", entries, adapter="pydp")

        def within_bounds(uniform: float) -> Any:
            if None in bounds:
                return drawn
            point = lower * (1 - uniform) + upper * uniform
            return type(drawn)(round(point) if isinstance(lower, int) else point)

        return take_step(run, name, given, within_bounds)


def _native(algorithm: Any) -> Any:
    return algorithm._MetaAlgorithm__algorithm


def _probed_bounds(native: Any, name: str, dtype: str) -> Bounds:
    """Find the bounds of an algorithm that is older than the trace, from how it clamps entries.

    It has just given its result, and is left so.
    """

    def clamped(entry: float) -> Any:
        native.reset()
        native.add_entry(entry)
        return number_in(*summary_of(native)[_SUM[name]])

    saved, low, high = native.serialize(), -_LARGEST[dtype], _LARGEST[dtype]
    lower, upper = clamped(low), clamped(high)
    # A mean of floats subtracts its midpoint, which an entry between the bounds shows.
    for _ in range(_MAX_HALVINGS if (name, dtype) == ("BoundedMean", "float") else 0):
        centred = clamped(entry := (low + high) / 2)
        if lower < centred < upper:
            lower, upper = lower + entry - centred, upper + entry - centred
            break
        low, high = (entry, high) if centred <= lower else (low, entry)
    native.reset()
    native.merge(saved)
    native.partial_result()
    return lower, upper


def follow(calls: NativeCalls, pydp: Any) -> None:
    algorithms = _Algorithms()
    method = partial(calls.follow, pydp.algorithms._algorithm.MetaAlgorithm)
    method("__init__", algorithms.create)
    method("result", algorithms.result)
    method("quick_result", algorithms.result)
