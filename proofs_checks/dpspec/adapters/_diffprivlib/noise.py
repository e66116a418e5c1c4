"""The mechanisms that add noise of some other shape than plain Laplace or Gaussian noise.

Each cost is a pair of distributions that is at least as revealing as the mechanism's own outputs
on the two values, with the same largest loss. It holds only if both runs have the same settings,
such as the bounds, so a difference in those is a leak.
"""

import math
from collections.abc import Callable, Mapping
from random import Random
from typing import Any

import attrs
import numpy as np

from dpspec._claim.claim import PrivacyClaim
from dpspec.trace._core.accounting import costs
from dpspec.trace._core.following.mechanisms import scalar_sum
from dpspec.trace._core.following.noise import SAME_SCALE
from dpspec.trace._core.following.paths import Placement
from dpspec.trace._core.following.steps import Measured, Mismatch, NoisySum
from dpspec.trace._core.kinds import Family

# The outputs between the two values are cut into this many cells. The error falls as its square.
_CELLS = 64


def check_settings(recorded: Mapping[str, float], settings: Mapping[str, float]) -> None:
    if recorded.keys() != settings.keys():
        raise Mismatch("scale-differs", "it is another mechanism")
    for name, value in settings.items():
        if not math.isclose(recorded[name], value, rel_tol=SAME_SCALE):
            raise Mismatch("scale-differs", f"{name} {recorded[name]:.10g} against {value:.10g}")


@attrs.frozen(eq=False)
class ShapedSum:
    """A value under noise. `plain` is that value under Laplace noise of a like scale."""

    family: Family
    plain: NoisySum
    settings: Mapping[str, float]
    cost: Callable[[float, float], costs.Cost]
    """Given the lesser of the two values, and their distance in units of the scale."""
    nearest: Callable[[float], float] = float
    """Returns a result that the mechanism can give, near to the one that it is given."""

    def against(self, recorded: "ShapedSum", result: Any) -> Measured:
        check_settings(recorded.settings, self.settings)
        measured = self.plain.against(recorded.plain, result)
        cost = measured.cost
        if isinstance(cost, costs.Laplace):
            lesser = float(min(recorded.plain.value, self.plain.value))
            cost = self.cost(lesser, cost.shifts.item())
        if isinstance(cost, costs.Choice) and recorded.plain.value > self.plain.value:
            cost = costs.Choice(cost.second, cost.first)
        return attrs.evolve(measured, family=self.family, cost=cost)

    def placed(self, result: Any, placement: Placement, random: Random) -> Any:
        if not math.isfinite(result) or not self.plain.scale:
            return result
        return self.nearest(self.plain.placed(float(result), placement, random))


def _cut_laplace(distance: float, low: float, high: float, unshared: float = 0.0) -> costs.Choice:
    """The densities exp(-|x|) and exp(-|x - distance|) on [low, high], each with `unshared` more.

    The loss is constant on either side of the two centres. The mass of each cell between them is
    moved to the cell's ends, in the one way that keeps both sides' totals. That can be undone by
    post-processing, and gives each end tanh(width / 2) of its density.
    """
    start, stop = max(low, 0.0), min(high, distance)
    points = np.linspace(start, stop, _CELLS + 1)
    weights = np.full(len(points), 2 * math.tanh((stop - start) / _CELLS / 2))
    weights[[0, -1]] = weights[0] / 2 - np.expm1([low - start, stop - high])
    with np.errstate(divide="ignore"):
        logs, alone = np.log(weights), [np.log(unshared), -np.inf]
    sides = np.array([[*(logs - points), *alone], [*(logs + points - distance), *alone[::-1]]])
    sides -= np.logaddexp.reduce(sides, axis=1, keepdims=True)
    return costs.Choice(sides[:1], sides[1:])


def _apart(chance: float) -> costs.Choice:
    """With this chance the output tells the two values apart, and otherwise it says nothing."""
    with np.errstate(divide="ignore"):
        logs = np.log([[chance, 1 - chance, 0.0]])
    return costs.Choice(logs, logs[:, ::-1])


def bounded_domain(mechanism: Any, value: Any) -> ShapedSum:
    """Laplace noise on the clamped value, drawn again until the sum is within the bounds."""
    lower, upper, scale = float(mechanism.lower), float(mechanism.upper), float(mechanism._scale)

    def clamped(number: Any) -> Any:
        return max(min(number, upper), lower)

    def cost(lesser: float, distance: float) -> costs.Cost:
        low, high = (lower - lesser) / scale, (upper - lesser) / scale
        return _cut_laplace(distance, min(low, 0.0), max(high, distance))

    plain, settings = scalar_sum("laplace", clamped(value), scale), {"lower": lower, "upper": upper}
    return ShapedSum("laplace", plain, settings, cost, lambda sum_: np.float64(clamped(sum_)))


def bounded_noise(mechanism: Any, value: Any) -> ShapedSum:
    """Laplace noise that is drawn again until it is within a bound. δ pays for the edges."""
    scale, bound = float(mechanism._scale), float(mechanism._noise_bound)

    def cost(_: float, distance: float) -> costs.Cost:
        reach = bound / scale
        if (low := distance - reach) >= reach:
            return _apart(1.0)
        below_centre = math.exp(min(low, 0.0)) * -math.expm1(-min(distance, reach))
        return _cut_laplace(distance, low, reach, below_centre - math.expm1(-max(low, 0.0)))

    plain = scalar_sum("laplace", value, scale)
    return ShapedSum("laplace", plain, {"bound": bound}, cost, _within(value, bound))


def uniform(mechanism: Any, value: Any) -> ShapedSum:
    """Uniform noise of width sensitivity / δ."""
    sensitivity, delta = mechanism.sensitivity, mechanism.delta
    return ShapedSum(
        "declared",
        scalar_sum("laplace", value, sensitivity),
        {"delta": delta},
        lambda _, distance: _apart(min(distance * delta, 1.0)),
        _within(value, sensitivity / delta / 2),
    )


def _within(value: Any, bound: float) -> Callable[[float], float]:
    return lambda number: float(np.clip(number, value - bound, value + bound))


def staircase(mechanism: Any, value: Any) -> ShapedSum:
    """The density drops by exp(ε) once in each sensitivity, so part of one costs a whole ε."""
    claim = PrivacyClaim.parse(mechanism.epsilon, 0, None, None)

    def cost(_: float, distance: float) -> costs.Cost:
        return costs.Declared(claim, math.ceil(min(distance * (1 - SAME_SCALE), 1 / SAME_SCALE)))

    settings = {"epsilon": mechanism.epsilon, "gamma": mechanism.gamma}
    return ShapedSum(
        "declared", scalar_sum("laplace", value, mechanism.sensitivity), settings, cost
    )


def snapping(mechanism: Any, value: Any) -> ShapedSum:
    """Laplace noise on the clamped value. Rounding and clamping the sum only post-process it."""
    sensitivity, epsilon = mechanism.sensitivity, mechanism.effective_epsilon()

    def clamped(number: Any, grid: float | None = None) -> Any:
        scaled = mechanism._scale_and_offset_value(number)
        scaled = scaled if grid is None else mechanism._round_to_nearest_power_of_2(scaled, grid)
        return mechanism._reverse_scale_and_offset_value(mechanism._truncate(scaled))

    held = clamped(value) if sensitivity else mechanism._truncate(value)
    return ShapedSum(
        "laplace",
        scalar_sum("laplace", held, sensitivity / epsilon),
        {"lower": mechanism.lower, "half-width": mechanism._bound, "sensitivity": sensitivity},
        lambda _, distance: costs.Laplace(np.array([distance])),
        lambda number: clamped(number, mechanism._get_nearest_power_of_2(1 / epsilon)),
    )
