"""What goes into a step, and the privacy cost of giving a neighbouring dataset the same result."""

from collections.abc import Callable, Iterable
from random import Random
from typing import Any, Protocol

import attrs
import numpy as np

from dpspec.trace._core.accounting import costs
from dpspec.trace._core.accounting.pairs import skewed
from dpspec.trace._core.kinds import Family, FindingKind

from .noise import SAME_SCALE, SKEWED, Array
from .paths import TAILS, Placement
from .sites import Site

# A computed value is trusted to this many units in its last place.
_ROUNDING_UNITS = 4
# But on a large value those units are real shifts, so at most this share of the scale is ignored.
_MAX_ROUNDING = 1e-4
# A sum that is put beside a target lies at most this far from it.
_MAX_TARGET_DISTANCE = 0.25
_OFF_GRID = 1e-6
_SAFE_TO_SQUARE = 1e100
EXACT_INTEGERS, _EXACT_SINGLES = 2**53, 2**24
# Where the exponential of a score underflows, the ratio of two probabilities means nothing.
_UNDERFLOW_MARGIN = 1e10
# A narrow float underflows where a probability still matters.
_MIN_PROBABILITY = 1e-25


class Mismatch(Exception):
    """The two inputs of a step cannot be compared, or no noise lies between them."""

    def __init__(self, kind: FindingKind, detail: str) -> None:
        super().__init__(kind, detail)
        self.kind, self.detail = kind, detail


@attrs.frozen(eq=False)
class Measured:
    """One step on one pair. `cost` is None if nothing moved, and `moved` marks what did."""

    family: Family
    size: int
    scale: float | None
    shift: float = 0.0
    cost: costs.Cost | None = None
    moved: Array | None = None
    rounding: float = 0.0
    """The share of the shift that may come of adding up in single precision."""
    is_compared: bool = False
    """Whether its sums are only compared, and `cost` is the exact loss of what that shows."""
    threshold: float | None = None
    """The value above which a key that only one dataset has is shown, if that is the `cost`."""


class StepInput(Protocol):
    """The input of a step: a value and a scale, weights, or the arguments of a declared call."""

    def against(self, recorded: Any, result: Any) -> Measured:
        """Return the cost of giving `result`, drawn for `recorded`, here too; or raise Mismatch."""

    def placed(self, result: Any, placement: Placement, random: Random) -> Any:
        """Return another result that the step could have had, as near as can be to where asked."""


@attrs.frozen(eq=False)
class TakenStep:
    """A step as one run took it. `sources` are the sites that drew its randomness.

    For a sum of marked noise, `ids` are the draws that it used up and `origin` is their origin.
    """

    site: Site
    given: StepInput
    result: Any
    sources: frozenset[Site]
    ids: tuple[Array, ...] = ()
    origin: Site | None = None

    def is_made_like(self, other: "TakenStep") -> bool:
        """Whether two runs' steps come of the same code, so that their draws are played back."""
        return self.site is other.site and self.sources == other.sources


def precision(*arrays: Array) -> float:
    """Return the relative rounding error that is allowed for numbers of these types."""
    floats = [float(np.finfo(array.dtype).eps) for array in arrays if array.dtype.kind == "f"]
    return _ROUNDING_UNITS * max(floats, default=0.0)


def gaps(first: Array, second: Array, scale: Array | float) -> tuple[Array, Array]:
    """Return |first - second|, and the same less any rounding that is slight beside `scale`."""
    if first.shape != second.shape:
        raise Mismatch("shape-differs", f"shape {first.shape} against {second.shape}")
    one, other = (
        side if side.dtype.kind == "f" else side.astype(float) for side in (first, second)
    )
    with np.errstate(all="ignore"):
        gap = np.asarray(np.abs(np.subtract(one, other, dtype=float)))
        if first.dtype.kind in "iu" and second.dtype.kind in "iu" and _is_past_floats(one, other):
            gap = np.asarray(np.abs(first.astype(object) - second.astype(object)), dtype=float)
        slack = precision(first, second) * np.maximum(np.abs(one), np.abs(other))
        slack = np.fmin(slack, _MAX_ROUNDING * scale)
        if not np.isfinite(gap).all():
            same = (one == other) | (np.isnan(one) & np.isnan(other))
            if (odd := ~same & ~(np.isfinite(one) & np.isfinite(other))).any():
                raise Mismatch("not-a-number", f"{one[odd][0]:.6g} against {other[odd][0]:.6g}")
            gap, slack = np.where(same, 0.0, gap), np.where(same, 0.0, slack)
    return gap, np.asarray(np.maximum(gap - slack, 0.0))


def _is_past_floats(*sides: Array) -> bool:
    return any((np.abs(side) >= EXACT_INTEGERS).any() for side in sides)


def _single_rounding(values: Array, gap: Array) -> float:
    size = np.abs(values.astype(float))
    is_count = (size % 1 == 0) & (size < _EXACT_SINGLES)
    is_single = (size.astype(np.float32) == size) & ~is_count
    return float(precision(np.zeros(0, np.float32)) * size[is_single].sum() / gap.sum())


def _length(vector: Array) -> float:
    """The Euclidean length, also where the squares would overflow or vanish."""
    quick = float(np.sqrt(np.einsum("i,i", vector, vector)))
    return (
        quick if 1 / _SAFE_TO_SQUARE < quick < _SAFE_TO_SQUARE else float(np.hypot.reduce(vector))
    )


@attrs.frozen(eq=False)
class NoisySum:
    """Noise of a `family` and a `scale`, added to a `value`. It is a multiple of `grid`, if any.

    `coarse` is the type of the noise's floats, if the sum has more digits than they have. `sign`
    is -1 where the noise is subtracted, which matters only if its law is skewed.
    """

    family: Family
    value: Array
    scale: Array
    grid: Array = attrs.field(factory=lambda: np.zeros(()))
    coarse: np.dtype[Any] | None = None
    sign: Array = attrs.field(factory=lambda: np.ones(()))

    def against(self, recorded: "NoisySum", result: Any) -> Measured:
        if self.family != recorded.family:
            raise Mismatch("scale-differs", f"{recorded.family} against {self.family} noise")
        size = self.value.size
        still = Measured(self.family, size, float(self.scale.min()) if size else None)
        if np.array_equal(recorded.value, self.value):
            self._check_scale(recorded)
            return still
        gap, shift = gaps(recorded.value, self.value, self.scale)
        self._check_scale(recorded)
        moved = np.asarray(shift > 0)
        if not moved.any():
            return still
        for value in (recorded.value[moved], self.value[moved]) if self.coarse else ():
            if (bare := value.astype(self.coarse) != value).any():
                detail = f"{float(value[bare][0])!r} has more digits than {self.coarse} noise"
                raise Mismatch("off-grid", detail)
        gap, shift = (part.ravel() if moved.all() else part[moved] for part in (gap, shift))
        scales, grid = (
            np.broadcast_to(part, moved.shape)[moved] if part.ndim else part
            for part in (self.scale, self.grid)
        )
        if not scales.all():
            raise Mismatch("no-noise", f"it moved by {(gap * (scales == 0)).max():.6g}")
        with np.errstate(all="ignore"):
            if self.family in SKEWED:
                ways = np.where(self.value > recorded.value, self.sign, -self.sign)[moved]
                cost: costs.Cost = skewed(self.family, ways * shift / scales)
            else:
                cost = self._cost(gap, shift, scales, grid)
            rounding = max(_single_rounding(each.value[moved], gap) for each in (recorded, self))
            length = _length(gap) if self.family.endswith("gaussian") else gap.sum()
        return Measured(
            self.family, size, float(scales.min()), float(length), cost, moved, rounding
        )

    def placed(self, result: Any, placement: Placement, random: Random) -> Any:
        numbers, side = np.asarray(result), placement.side
        with np.errstate(all="ignore"):
            reach, noise = TAILS[self.family] * self.scale, numbers - self.value.astype(float)
            if placement.target is None:
                wanted = noise + side * reach
            else:
                beside = np.where(
                    self.grid, self.grid, _MAX_TARGET_DISTANCE * np.tanh(abs(noise) / self.scale)
                )
                wanted = placement.target + side * beside - self.value.astype(float)
            if self.family.endswith("gaussian") and not placement.is_beyond:
                # δ pays for what lies beyond.
                wanted = np.clip(wanted, -reach - abs(noise), reach + abs(noise))
            way = np.where(self.scale, wanted - noise, 0)
            if placement.is_scattered and way.size > 1:
                ranks = np.random.default_rng(random.getrandbits(64)).random(way.shape)
                way = np.where(ranks <= random.choice([ranks.min(), np.median(ranks)]), way, 0)
            way = np.where(self.grid, np.round(way / self.grid) * self.grid, way)
            exact = np.asarray(numbers + way)
            moved = exact.astype(numbers.dtype)
        if not np.isfinite(moved).all() or not np.allclose(moved, exact, _MAX_ROUNDING):
            return result
        return moved if isinstance(result, np.ndarray) else type(result)(moved.item())

    def _check_scale(self, recorded: "NoisySum") -> None:
        sides = [
            each.scale * each.sign if self.family in SKEWED else each.scale
            for each in (recorded, self)
        ]
        for old, new in (sides, (recorded.grid, self.grid)):
            if old.shape == new.shape and old.tobytes() == new.tobytes():
                continue
            tolerance = max(SAME_SCALE, precision(self.value, self.scale))
            old, new = np.broadcast_arrays(old, new)
            if (differs := ~np.isclose(old, new, tolerance, 0, equal_nan=True)).any():
                detail = f"{old[differs][0]:.10g} against {new[differs][0]:.10g}"
                raise Mismatch("scale-differs", detail)

    def _cost(self, gap: Array, shift: Array, scales: Array, grid: Array) -> costs.Cost:
        if not np.isfinite(scales).all():
            raise Mismatch("not-a-number", "the scale is not finite")
        if grid.any():
            grid = np.broadcast_to(grid, gap.shape)
            steps = np.round(gap / grid)
            if (off := np.abs(gap - steps * grid) > _OFF_GRID * grid + (gap - shift)).any():
                detail = f"it moved by {gap[off][0]:.6g}, on a grid of {grid[off][0]:.6g}"
                raise Mismatch("off-grid", detail)
            if self.family == "discrete-laplace":
                return costs.DiscreteLaplace(steps, grid / scales)
            if self.family == "discrete-gaussian":
                return costs.DiscreteGaussian(steps, np.asarray(scales / grid))
        if self.family == "gaussian":
            return costs.Gaussian(_length(shift / scales))
        if self.family not in ("laplace", "discrete-laplace"):
            raise NotImplementedError(f"No cost is known for {self.family} noise here.")
        return costs.Laplace(shift / scales)


@attrs.frozen(eq=False)
class WeightedChoice:
    """Choices by weight: each row of `logs` holds log-weights, and is drawn from `times` times.

    With `distinct`, the result lists indices drawn without replacement. With `labels`, outcomes
    are matched by name, so one side may lack some. Below `floor`, a log-weight is unreliable.
    """

    logs: Array
    times: int = 1
    distinct: bool = False
    labels: tuple[Any, ...] | None = None
    floor: float = -np.inf
    rounding: float = 0.0
    result_of: Callable[[Array], Any] | None = None
    """Turns the indices drawn into the result, unless that is the indices themselves."""

    @classmethod
    def of(cls, logs: Iterable[float]) -> "WeightedChoice":
        return cls(np.array([list(logs)]))

    @classmethod
    def weighted(cls, weights: Any, times: int = 1, **others: Any) -> "WeightedChoice":
        given = np.asarray(weights)
        kind: Any = given.dtype if given.dtype.kind == "f" else np.dtype(float)
        floor = np.log(min(float(np.finfo(kind).tiny) * _UNDERFLOW_MARGIN, _MIN_PROBABILITY))
        with np.errstate(all="ignore"):
            logs = np.log(np.atleast_2d(given.astype(float)))
        rounding = min(precision(np.zeros(0, kind)), _MAX_ROUNDING)
        return cls(logs, times, floor=floor, rounding=rounding, **others)

    def placed(self, result: Any, placement: Placement, random: Random) -> Any:
        ranks = np.random.default_rng(random.getrandbits(64)).random(self.logs.shape)
        if placement == Placement(1):
            ranks = self.logs
        elif placement == Placement(-1):
            ranks = np.broadcast_to(-np.arange(ranks.shape[1]), ranks.shape)
        is_possible = _normalised(self.logs) > self.floor
        order = np.argsort(np.where(is_possible, ranks, np.inf), axis=1, kind="stable")
        indices = order[:, : self.times] if self.distinct else order[:, [0] * self.times]
        if not indices.size or not np.take_along_axis(is_possible, indices, 1).all():
            return result
        return self.outcome(result, indices)

    def chances(self) -> Array:
        """Return the chance of each outcome of the first row."""
        return np.asarray(np.exp(_normalised(self.logs)[0]))

    def outcome(self, result: Any, index: Array | int) -> Any:
        """Return a result like this one, in which these indices were drawn."""
        indices = (
            np.asarray(index) if np.ndim(index) else np.full((len(self.logs), self.times), index)
        )
        if self.result_of is not None:
            return self.result_of(indices)
        if isinstance(result, np.ndarray):
            return indices.reshape(result.shape).astype(result.dtype)
        return indices.ravel().tolist() if type(result) is list else type(result)(indices.item())

    def against(self, recorded: "WeightedChoice", result: Any) -> Measured:
        first, second = self._matched(recorded)
        if first.shape != second.shape:
            detail = f"{first.size:,} weights against {second.size:,}"
            raise Mismatch("shape-differs", detail)
        if (self.times, self.distinct) != (recorded.times, recorded.distinct):
            raise Mismatch("shape-differs", f"{recorded.times:,} choices against {self.times:,}")
        size, times = self.times * len(first), self.times
        if not size or np.array_equal(first, second, equal_nan=True):
            return Measured("choice", size, None)
        if self.distinct:
            order = np.ravel(result)
            first, second, times = _remaining(first[0], order), _remaining(second[0], order), 1
        first, second = _normalised(first), _normalised(second)
        with np.errstate(invalid="ignore"):
            same = (np.maximum(first, second) <= self.floor) | (first == second)
            same |= np.abs(first - second) <= self.rounding
            second = np.where(same, first, second)
            ratios = np.where(same, 0.0, np.abs(first - second))
        if np.isnan(ratios).any():
            raise Mismatch("not-a-number", "a weight is not a number")
        if not ratios.any():
            return Measured("choice", size, None)
        rows = ratios.any(axis=1)
        cost = costs.Choice(first[rows], second[rows], times)
        return Measured("choice", size, None, float(ratios.max()), cost)

    def _matched(self, recorded: "WeightedChoice") -> tuple[Array, Array]:
        if self.labels is None or recorded.labels is None:
            return recorded.logs, self.logs
        every = dict.fromkeys([*recorded.labels, *self.labels])
        first = dict(zip(recorded.labels, recorded.logs[0], strict=True))
        second = dict(zip(self.labels, self.logs[0], strict=True))
        rows = [[side.get(label, -np.inf) for label in every] for side in (first, second)]
        return np.array(rows[:1]), np.array(rows[1:])


def _remaining(logs: Array, order: Array) -> Array:
    """Return a row for each draw without replacement, with the earlier outcomes ruled out."""
    turn = np.full(len(logs), len(order))
    turn[order] = np.arange(len(order))
    return np.where(turn >= np.arange(len(order))[:, None], logs, -np.inf)


def _normalised(logs: Array) -> Array:
    with np.errstate(invalid="ignore"):
        return np.asarray(logs - np.logaddexp.reduce(logs, axis=1, keepdims=True))
