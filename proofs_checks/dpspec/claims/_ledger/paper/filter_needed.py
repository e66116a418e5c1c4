"""A problem that RegLearn solves with the filter, and not without it."""

import random

import numpy as np

from dpspec.definitions._irreducibility import Labelling, distance
from dpspec.learning import RegLearn
from dpspec.learning._sample import Integers
from dpspec.mechanisms import Coins

from ..._claim import Claim, Outcome, only_listed
from .cases import PAPER
from .main_theorem import reglearn, uniform_examples

LABELS, GROUPS, GROUP_SIZE = 1024, 100, 20_000
CENTRES = 100, 200

_POINTS = 16
# The class has d = 2, so ReduceTreeReg's first round reduces the members of error up to a_1 - D,
# which is 45 above the least error. A spike this tall is among them in about one group in six.
_TALL = 45 * _POINTS + 20


def _cluster(centre: int) -> list[Labelling]:
    """Return functions that leave the centre at one point: a dip of 1 or a tall spike, at each.

    The tree asks the points of the spikes that a group happens to keep. The dips there become
    outputs of their own, and the SOA of the other dips is 1 below the centre at every other point.
    """
    one_point = np.eye(_POINTS, dtype=int)
    return list(map(tuple, np.vstack([centre - one_point, centre + _TALL * one_point]).tolist()))


FUNCTIONS = [row for centre in CENTRES for row in _cluster(centre)]


def learner(*, filtered: bool) -> RegLearn:
    """Return RegLearn with the paper's D, χ and l', and the whole filter or none."""
    return reglearn(
        FUNCTIONS,
        labels=LABELS,
        first_part=GROUP_SIZE,
        groups=GROUPS,
        set_size=len(FUNCTIONS),
        rounds=None if filtered else 0,
    )


def centre_and_examples(seed: int) -> tuple[Labelling, Integers]:
    """Return a centre, and examples that it labels."""
    source = random.Random(seed)
    (centre,) = source.choices(CENTRES)
    teacher = (centre,) * _POINTS
    return teacher, uniform_examples(source, GROUP_SIZE * (GROUPS + 1), teacher)


def _only_the_filter_succeeds(seed: int) -> Outcome:
    centre, examples = centre_and_examples(seed)
    found, bare = (learner(filtered=on).sample(examples, Coins(seed=seed)) for on in (True, False))
    gaps = [
        "nothing" if h is None else f"one at distance {distance(h, centre)}" for h in (found, bare)
    ]
    return Outcome(
        found is not None and distance(found, centre) <= 1,
        nontrivial=bare is None,
        note=f"With the filter it names {gaps[0]}, and without it {gaps[1]}.",
    )


CLAIMS = [
    Claim(
        id="reglearn-needs-the-filter",
        statement="On two clusters with members whose error lies on a threshold, RegLearn with the "
        "paper's D, χ and l' names a hypothesis within 1 of the true centre (measured on seeded "
        "runs in which, without the filter, it names none).",
        source=f"{PAPER}, Section 6; the talk's strong stability lemma",
        check=_only_the_filter_succeeds,
        listed=lambda profile: range(1 if profile == "quick" else 10),
        code=["dpspec.learning.RegLearn", "dpspec.learning.StabilityFilter"],
        **only_listed(1, 10),
    ),
]
