"""RegLearn with parameters small enough for a real table."""

import math
from fractions import Fraction

import attrs
import numpy as np

from dpspec.definitions import InputError, Privacy
from dpspec.definitions._internal import positive, whole
from dpspec.dimension._internal import Labels
from dpspec.mechanisms import Coins, SparseSelection

from ._reglearn import RegLearn
from ._sample import Integers

# Selection needs more than T groups to agree, and on real tables over half of them do.
_GROUPS_PER_THRESHOLD = Fraction(5, 2)


@attrs.frozen(kw_only=True)
class Tuning:
    """The arguments of RegLearn. `step` and `slack` are in labels; the first part is a share."""

    first_share: Fraction = Fraction(1, 5)
    groups: int | None = None
    set_size: int = 100
    step: Fraction = Fraction(1, 20)
    slack: Fraction = Fraction(3, 4)
    level: int = 1
    rounds: int = 0
    radius: int | None = None
    chi: int = 5
    lbar: int = 1

    def __attrs_post_init__(self) -> None:
        if not 0 < self.first_share < 1:
            raise InputError(f"first_share={self.first_share} is out of range. Use one in (0, 1).")
        positive(self.step, "step")
        whole(self.rounds, "rounds")
        for name in ("groups", "set_size", "level", "radius", "chi", "lbar"):
            if (value := getattr(self, name)) is not None:
                whole(value, name, least=1)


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
    needed = SparseSelection.calibrated(privacy.epsilon, privacy.delta, tuning.set_size).threshold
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
        set_size=tuning.set_size,
        step=tuning.step,
        slack=tuning.slack,
        level=tuning.level,
        rounds=tuning.rounds,
        radius=tuning.radius,
        chi=tuning.chi,
        lbar=tuning.lbar,
    )
    # A sorted file would give unlike groups. Privacy holds for every order that ignores the values.
    order = np.random.default_rng(coins.below(1 << 128)).permutation(len(sample))
    return learner._run(sample[order], coins)
