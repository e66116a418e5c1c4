"""Each call of one of diffprivlib's mechanisms is a step, with the real scale of its noise."""

import math
import sys
from collections.abc import Callable
from functools import lru_cache, partial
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
from dpspec.trace._core.following.run import Run
from dpspec.trace._core.following.steps import NoisySum, StepInput, WeightedChoice

from . import noise
from .bingham import Direction

# A cumulative table of chances is no closer than this.
_TABLE_ROUNDING = 1e-12
# A subclass may replace these methods, since we read only the attributes that they leave.
_FREE_TO_REPLACE = ("__", "_check_", "_find_", "_build_")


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


def _categorical(mechanism: Any, value: Any) -> StepInput:
    """The weights are worked out in the call, but their total when the mechanism was made."""
    totals = mechanism._normalising_constant
    chances = np.array([mechanism._get_prob(value, each) for each in totals]) / totals[value]
    if not math.isclose(chances.sum(), 1, rel_tol=_TABLE_ROUNDING):
        chances = np.diff(np.minimum(np.cumsum(chances[:-1]), 1), prepend=0.0, append=1.0)
    with np.errstate(divide="ignore"):
        return labelled_choice(list(totals), np.log(chances))


def _discrete_gaussian(mechanism: Any, value: Any) -> StepInput:
    if abs(value) >= 2**63:
        raise CouldNotTest(f"GaussianDiscrete was given {value}. Keep its input within 64 bits.")
    scale = np.asarray(float(mechanism._scale))
    return NoisySum("discrete-gaussian", np.asarray(int(value)), scale, np.ones(()))


def _vector(*_: Any, **__: Any) -> StepInput:
    raise CouldNotTest(
        "diffprivlib's Vector mechanism, which its LogisticRegression uses, adds noise to a "
        "function that is then minimised. A trace cannot follow that. Use audit."
    )


def _label_leaves(run: Run, real: Any, tree: Any, rows: Any, classes: Any) -> Any:
    """Labelling a tree is one step, with a permute-and-flip choice for each leaf.

    The library labels an empty leaf uniformly instead, which is that choice on counts of 0.
    """
    leaves = [node.node_id for node in tree.nodes if node.left_child == tree._TREE_LEAF]

    def labels() -> Any:
        return real(tree, rows, classes).values_[leaves, 0].argmax(axis=1)

    def choices() -> StepInput:
        _check_release()
        reached = tree.apply(rows)
        members = (classes[reached == leaf] for leaf in leaves)
        counts = (tuple(int(np.sum(each == kind)) for kind in tree.classes) for each in members)
        return WeightedChoice(np.array([_leaf_logs(each, tree.epsilon) for each in counts]))

    chosen = run.whole_step("fit", labels, choices)
    tree.values_[leaves, 0] = np.eye(len(tree.classes))[chosen]
    return tree


@lru_cache(maxsize=1024)
def _leaf_logs(counts: tuple[int, ...], epsilon: float) -> Any:
    if not any(counts):
        return np.zeros(len(counts))
    gaps = np.array(counts, dtype=float) - max(counts)
    with np.errstate(invalid="ignore"):
        return permute_and_flip_logs(np.where(gaps == 0, 0.0, epsilon * gaps))


DESCRIBERS: dict[str, Callable[..., StepInput]] = {
    "Laplace": _laplace,
    "Geometric": lambda m, value: IntegerSum(int(value), 1 / m._scale),
    "Gaussian": lambda m, value: scalar_sum("gaussian", value, m._scale),
    "Exponential": _exponential,
    "PermuteAndFlip": _permute_and_flip,
    "Binary": _binary,
    "LaplaceBoundedDomain": noise.bounded_domain,
    "LaplaceBoundedNoise": noise.bounded_noise,
    "Snapping": noise.snapping,
    "Staircase": noise.staircase,
    "Uniform": noise.uniform,
    "GaussianDiscrete": _discrete_gaussian,
    "ExponentialCategorical": _categorical,
    "Bingham": Direction.of,
    "Vector": _vector,
}


def follow(patches: Patches, diffprivlib: Any) -> None:
    """The truncated and folded mechanisms call these, and then only post-process."""
    library = getattr(diffprivlib, "mechanisms", None)
    for name, describe in DESCRIBERS.items():
        if hasattr(library, name):
            follow_as_step(
                patches, getattr(library, name), "randomise", partial(_described, describe)
            )
    forest = sys.modules.get("diffprivlib.models.forest")
    if forest is not None and hasattr(forest, "_FittingTree"):
        patches.follow(forest._FittingTree, "fit", _label_leaves)


def _check_release() -> None:
    if adapter := adapter_of("diffprivlib"):
        adapter.check_release()


def _described(
    describe: Callable[..., StepInput], mechanism: Any, *args: Any, **options: Any
) -> StepInput:
    _check_release()
    kinds = type(mechanism).__mro__
    known = [kind for kind in kinds if kind.__module__.startswith("diffprivlib.")]
    owners = (mechanism, *kinds[: kinds.index(known[0])])
    for name in (name for owner in owners for name in vars(owner)):
        is_helper = name.startswith("_") and not name.startswith(_FREE_TO_REPLACE)
        if is_helper and callable(getattr(known[0], name, None)):
            raise CouldNotTest(
                f"{kinds[0].__name__} replaces `{name}`, so its noise is not known. Declare it "
                "with @step."
            )
    return describe(mechanism, *args, **options)
