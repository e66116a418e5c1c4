"""PyDP's numerical mechanisms, distributions and partition selection."""

import math
from collections.abc import Callable
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np

from dpspec.trace._core.following.patching import Patches
from dpspec.trace._core.following.run import Run, current
from dpspec.trace._core.following.steps import WeightedChoice
from dpspec.trace._core.kinds import Family

from . import algorithms, quantile_trees
from .steps import NativeCalls, add_noise, take_step

# A small dataset seldom has a partition that is kept, and what is released for one would go
# unchecked. A trace may try any path, and charges a step by its law and not by its result. So a
# partition that can be kept is kept this often, or its count is drawn this many scales above the
# threshold.
_MIN_KEEP_CHANCE, _SCALES_ABOVE = 0.9, 2
_INT32_RANGE = 2**32
_NOT_FOLLOWED = {
    "_util": ("UniformDouble", "Geometric"),
    "_distributions.GeometricDistribution": ("sample", "get_uniform_double"),
    "_distributions.LaplaceDistribution": ("get_uniform_double",),
    "_algorithms.QuantileTree": ("compute_quantiles_and_confidence_intervals",),
}
_generator = np.random.default_rng()


def _law(native: Any, mechanism: Any) -> tuple[Family, float]:
    """The scale is read through the native class, since a subclass may report another."""
    laplace, gaussian = native._mechanisms.LaplaceMechanism, native._mechanisms.GaussianMechanism
    if isinstance(mechanism, laplace):
        return "laplace", laplace.diversity.fget(mechanism)
    return "gaussian", gaussian.std.fget(mechanism)


def _add_noise(native: Any, run: Run, real: Any, mechanism: Any, result: Any) -> Any:
    """The value's type picks the overload: all but a float is cut to an integer, a float32 too."""
    drawn, (family, scale) = real(mechanism, result), _law(native, mechanism)
    if type(drawn) is float:
        noisy = add_noise(run, family, float(result), scale)
        return noisy if math.isfinite(result) else drawn
    noisy = add_noise(run, family, int(result), scale, is_rounded=True)
    return _as_int32(noisy) if _as_int32(int(result)) == int(result) else noisy


def _as_int32(number: int) -> int:
    return (number + _INT32_RANGE // 2) % _INT32_RANGE - _INT32_RANGE // 2


def _above_threshold(
    native: Any, run: Run, real: Any, mechanism: Any, value: Any, threshold: Any
) -> bool:
    real(mechanism, value, threshold)
    family, scale = _law(native, mechanism)
    return bool(add_noise(run, family, float(value) - float(threshold), scale) > 0)


def _should_keep(kind: Any, run: Run, real: Any, strategy: Any, num_users: Any) -> bool:
    real(strategy, num_users)
    chance = min(kind.probability_of_keep(strategy, num_users), 1.0)
    often = chance and max(chance, _MIN_KEEP_CHANCE)
    coin = WeightedChoice.weighted([1 - chance, chance])
    return bool(take_step(run, "should_keep", coin, lambda uniform: int(uniform < often)))


def _value_if_kept(
    native: Any, family: Family, run: Run, real: Any, strategy: Any, num_users: Any
) -> float | None:
    real(strategy, num_users)
    partitions, count = strategy.max_partitions_contributed, float(num_users)
    scale = partitions / strategy.epsilon
    if family == "gaussian":
        # The other half of δ sets the threshold.
        terms = strategy.epsilon, strategy.delta / 2, math.sqrt(partitions)
        scale = native._mechanisms.GaussianMechanism(*terms).std
    above = max(count, strategy.threshold + _SCALES_ABOVE * scale)
    noisy: float = add_noise(run, family, count, scale, action="threshold", drawn_around=above)
    return noisy if noisy > strategy.threshold else None


def _sample(
    sample: Callable[..., float], run: Run, real: Any, /, *args: Any, **options: Any
) -> float:
    """Bare noise is drawn by numpy, and so is followed to the value that it is added to."""
    real(*args, **options)
    current.run = run
    try:
        return sample(*args, **options)
    finally:
        current.run = None


def _laplace_noise(distribution: Any) -> Any:
    return _generator.laplace(0, distribution.get_diversity())


def _gaussian_noise(distribution: Any, scale: float = 1.0) -> Any:
    return _generator.normal(0, scale * distribution.stddev)


def _refuse(name: str, run: Run, *_: Any, **__: Any) -> None:
    raise run.refusal(
        f"PyDP's {name} draws in native code, and is not followed. Use its mechanisms, its "
        "algorithms or compute_quantiles instead, or audit this code."
    )


def follow(patches: Patches, pydp: Any) -> None:
    calls = NativeCalls(patches)
    native, method = pydp._pydp, calls.follow
    mechanism, selection = native._mechanisms.NumericalMechanism, native._partition_selection
    method(mechanism, "add_noise", partial(_add_noise, native))
    method(mechanism, "noised_value_above_threshold", partial(_above_threshold, native))
    for name in ("TruncatedGeometric", "Laplace", "Gaussian", "PreThresholding"):
        kind = getattr(selection, f"{name}PartitionSelectionStrategy")
        method(kind, "should_keep", partial(_should_keep, kind))
        if hasattr(kind, "noised_value_if_should_keep"):
            family: Family = "laplace" if name == "Laplace" else "gaussian"
            method(kind, "noised_value_if_should_keep", partial(_value_if_kept, native, family))
    method(native._distributions.LaplaceDistribution, "sample", partial(_sample, _laplace_noise))
    method(native._distributions.GaussianDistribution, "sample", partial(_sample, _gaussian_noise))
    algorithms.follow(calls, pydp)
    quantile_trees.follow(calls, native)
    # An algorithm's own call of these is made outside the run.
    bare = (name for name, kind in vars(native._algorithms).items() if hasattr(kind, "result"))
    refused = _NOT_FOLLOWED | {f"_algorithms.{name}": ("result", "partial_result") for name in bare}
    for path, names in refused.items():
        for name in names:
            method(
                attrgetter(path)(native), name, partial(_refuse, f"{path}.{name}".partition(".")[2])
            )
