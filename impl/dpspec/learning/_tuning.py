"""RegLearn with parameters small enough for a real table, or with the paper's thresholds."""

import math
from fractions import Fraction
from typing import Any, Literal, TypeAlias

import attrs
import numpy as np

from dpspec.definitions import InputError, Privacy
from dpspec.definitions._numbers import positive, whole
from dpspec.dimension._irreducibility.subclasses import Labels
from dpspec.mechanisms import Coins, SparseSelection

from ._cells import MAX_CELLS
from ._reglearn import RegLearn
from ._sample import Integers

# Selection needs more than T groups to agree, and on real tables over half of them do.
_GROUPS_PER_THRESHOLD = Fraction(5, 2)

Thresholds: TypeAlias = Literal["small", "paper"]
# A high level can take exponential time. At a low one, the slack drops any SOA of large error.
_SMALL = {
    "set_size": 100,
    "step": Fraction(1, 20),
    "slack": Fraction(3, 4),
    "level": 1,
    "rounds": 0,
}


@attrs.frozen(kw_only=True)
class Tuning:
    """The arguments of RegLearn. `step` and `slack` are in labels; the first part is a share.

    Those of `set_size`, `step`, `slack`, `level` and `rounds` that are left out follow
    `thresholds`. With "paper" no set is cut, and the rest are RegLearn's own defaults. The sizes
    of the first part and the groups are never the paper's, which no table could fill.
    """

    thresholds: Thresholds = "small"
    first_share: Fraction = Fraction(1, 5)
    groups: int | None = None
    set_size: int | None = None
    step: Fraction | None = None
    slack: Fraction | None = None
    level: int | None = None
    rounds: int | None = None
    radius: int | None = None
    chi: int = 5
    lbar: int = 1

    def __attrs_post_init__(self) -> None:
        if not 0 < self.first_share < 1:
            raise InputError(f"first_share={self.first_share} is out of range. Use one in (0, 1).")
        if self.thresholds == "paper" and self.slack is not None:
            raise InputError("A `slack` takes the place of the paper's thresholds. Keep one.")
        if self.step is not None:
            positive(self.step, "step")
        for name in ("rounds", "groups", "set_size", "level", "radius", "chi", "lbar"):
            if (value := getattr(self, name)) is not None:
                whole(value, name, least=0 if name == "rounds" else 1)

    def threshold_arguments(self, members: int) -> dict[str, Any]:
        """Return those of the five that RegLearn is to be given, for a class of `members`."""
        # A group names disjoint subclasses, or with the filter its cells, so this cuts no set.
        paper = {"set_size": max(members, MAX_CELLS)}
        given = {name: value for name in _SMALL if (value := getattr(self, name)) is not None}
        return {**(paper if self.thresholds == "paper" else _SMALL), **given}


def run_tuned(
    tuning: Tuning,
    functions: list[list[int]],
    labels: int,
    privacy: Privacy,
    sample: Integers,
    coins: Coins,
) -> Labels | None:
    """Run RegLearn on the shuffled examples. Sizes follow from their number, which is public."""
    first_part = math.ceil(tuning.first_share * len(sample))
    rest = len(sample) - first_part
    arguments = tuning.threshold_arguments(len(functions))
    selection = SparseSelection.calibrated(privacy.epsilon, privacy.delta, arguments["set_size"])
    needed = selection.threshold
    if tuning.groups is None and rest <= needed:
        raise InputError(
            f"RegLearn needs over {needed} groups to agree at this epsilon and delta, and there "
            "are too few records for that. Raise those two, or use the exponential method."
        )
    learner = RegLearn(
        functions,
        labels=labels,
        epsilon=privacy.epsilon,
        delta=privacy.delta,
        first_part=first_part,
        groups=tuning.groups or min(rest, math.ceil(_GROUPS_PER_THRESHOLD * needed)),
        radius=tuning.radius,
        chi=tuning.chi,
        lbar=tuning.lbar,
        **arguments,
    )
    # A sorted file would give unlike groups. Privacy holds for every order that ignores the values.
    order = np.random.default_rng(coins.below(1 << 128)).permutation(len(sample))
    return learner._run(sample[order], coins)
