"""Each call of one of diffprivlib's mechanisms is a step, with the real scale of its noise."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from dpspec._errors import CouldNotTest
from dpspec._registry import adapter_of
from dpspec.trace._core.following.mechanisms import (
    IntegerSum,
    follow_as_step,
    labelled_choice,
    permute_and_flip_logs,
    scalar_sum,
)
from dpspec.trace._core.following.patching import Patches
from dpspec.trace._core.following.steps import StepInput, WeightedChoice

# A cumulative table of chances is no closer than this.
_TABLE_ROUNDING = 1e-12


def _laplace(mechanism: Any, value: Any) -> StepInput:
    scale = mechanism.sensitivity / (mechanism.epsilon - math.log1p(-mechanism.delta))
    return scalar_sum("laplace", value, scale)


def _binary(mechanism: Any, value: Any) -> StepInput:
    kept = min(
        (math.exp(mechanism.epsilon) + mechanism.delta) / (math.exp(mechanism.epsilon) + 1), 1
    )
    chances = [kept, 1 - kept] if value == mechanism.value0 else [1 - kept, kept]
    return labelled_choice((mechanism.value0, mechanism.value1), np.log(chances))


def _over_candidates(mechanism: Any, logs: Any) -> StepInput:
    candidates = mechanism.candidates
    return labelled_choice(candidates, logs) if candidates else WeightedChoice.of(logs)


def _exponential(mechanism: Any, value: Any = None) -> StepInput:
    """The mechanism draws from a cumulative table, which has lost the small probabilities.

    So they are worked out again, unless its attributes have changed since it made the table.
    """
    gaps = np.array(mechanism.utility, dtype=float) - max(mechanism.utility)
    with np.errstate(all="ignore"):
        rate = np.float64(mechanism.epsilon) / mechanism.sensitivity / (2 - mechanism.monotonic)
        logs = np.where(gaps == 0, 0.0, rate * gaps) + np.log(mechanism.measure or 1.0)
        table = np.diff(mechanism._probabilities, prepend=0.0)
        chances = np.exp(logs - np.logaddexp.reduce(logs))
        if table.shape != chances.shape or not np.allclose(table, chances, 0, _TABLE_ROUNDING):
            logs = np.log(table)
    return _over_candidates(mechanism, logs)


def _permute_and_flip(mechanism: Any, value: Any = None) -> StepInput:
    return _over_candidates(
        mechanism, permute_and_flip_logs(np.asarray(mechanism._probabilities, dtype=float))
    )


def follow(patches: Patches, diffprivlib: Any) -> None:
    """The truncated and folded mechanisms call these, and then only post-process."""
    describers: dict[str, Callable[..., StepInput]] = {
        "Laplace": _laplace,
        "Geometric": lambda m, value: IntegerSum(int(value), 1 / m._scale),
        "Gaussian": lambda m, value: scalar_sum("gaussian", value, m._scale),
        "Exponential": _exponential,
        "PermuteAndFlip": _permute_and_flip,
        "Binary": _binary,
    }
    library = getattr(diffprivlib, "mechanisms", None)
    for name, describe in describers.items():
        if hasattr(library, name):
            follow_as_step(
                patches, getattr(library, name), "randomise", partial(_described, describe)
            )


def _described(
    describe: Callable[..., StepInput], mechanism: Any, *args: Any, **options: Any
) -> StepInput:
    if adapter := adapter_of("diffprivlib"):
        adapter.check_release()
    kinds = type(mechanism).__mro__
    known = [kind for kind in kinds if kind.__module__.startswith("diffprivlib.")]
    for name in (name for kind in kinds[: kinds.index(known[0])] for name in vars(kind)):
        if name.endswith("_sampler") and hasattr(known[0], name):
            raise CouldNotTest(
                f"{kinds[0].__name__} replaces `{name}`, so its noise is not known. Declare it "
                "with @step."
            )
    return describe(mechanism, *args, **options)
