"""The main theorem and its corollary for finite classes: as Lean proves them, and as run.

The runs are of RegLearn with the paper's D, χ and l' and the whole filter.
"""

import functools
import itertools
import math
import random
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dpspec.definitions import Discretisation, Distribution, LabelledClass
from dpspec.definitions._irreducibility import Labelling
from dpspec.definitions._stability import Schedule
from dpspec.definitions._trees import Pair
from dpspec.learning import RegLearn
from dpspec.learning._sample import Integers
from dpspec.mechanisms import Coins

from ..._claim import Claim, Effort, Outcome, Profile, only_listed
from ...strategies._labelled import spikes
from .cases import PAPER, REPAIR

FIRST_PART, GROUPS, GROUP_SIZE = 2000, 100, 100
# A spike of K labels makes errors vary widely, so those runs need more examples.
_SPIKE_FIRST_PART, _SPIKE_GROUP_SIZE = 200_000, 5000

# Every value here is a multiple of a power of 1/2, so floats hold it, and sums of them, exactly.
_POINTS, _COEFFICIENTS = np.linspace(-1, 1, 9), np.linspace(-1, 1, 33)
LINES = np.array([(a * _POINTS + b) / 2 for a in _COEFFICIENTS for b in _COEFFICIENTS])
_NOISE_STEPS = np.linspace(-1, 1, 9)

_NOISY, _NOISELESS = "with label noise", "without label noise"

# A dataset is good if each member's empirical error is within D/6 = 3 of its true error.
_SCHEDULE = Schedule(0, 18, 1)
_TOO_LARGE = "Wherever its bound says anything, it needs more examples than a test can draw."

reglearn = functools.partial(RegLearn, epsilon=1, delta="1e-6", groups=GROUPS)
"""RegLearn at the budget of every measured run."""


def uniform_examples(source: random.Random, count: int, teacher: Labelling) -> Integers:
    """Return `count` rows (x, y) of a random point and the label that `teacher` gives it."""
    # Python keeps a seed's bytes from version to version; numpy does not promise to.
    xs = np.frombuffer(source.randbytes(2 * count), dtype="<u2").astype(np.int64) % len(teacher)
    return np.column_stack([xs, np.array(teacher)[xs]])


class LineTrial(NamedTuple):
    """K, the most that noise moves a label, and the seed of the true line, the data and the coins.

    Points are uniform. The noise is uniform on 9 steps, and a label is clipped to [-1, 1].
    """

    K: int
    noise: float
    seed: int


class Accuracy(NamedTuple):
    """The excess error of a run, None if it named no hypothesis; and that of each line."""

    excess: float | None
    of_lines: NDArray[np.float64]
    dimension: int
    bound: float


def _labelled(values: NDArray[np.float64], labels: int) -> Integers:
    grid = Discretisation(labels)
    distinct, places = np.unique(values.ravel(), return_inverse=True)
    return np.array([grid.label(Fraction(y)) for y in distinct])[places].reshape(values.shape)


@functools.lru_cache(maxsize=1)
def _learner(labels: int) -> RegLearn:
    rows = _labelled(LINES, labels).tolist()
    return reglearn(rows, labels=labels, first_part=FIRST_PART, set_size=len(rows))


def accuracy(trial: LineTrial) -> Accuracy:
    """Run RegLearn once. Errors are those on the distribution itself, before any rounding."""
    source, learner = random.Random(trial.seed), _learner(trial.K)
    (line,) = source.choices(LINES)
    targets = np.clip(line[:, None] + trial.noise * _NOISE_STEPS, -1, 1)
    support = [(x, y) for x, row in enumerate(_labelled(targets, trial.K).tolist()) for y in row]
    examples = source.choices(support, k=FIRST_PART + GROUPS * GROUP_SIZE)
    found = learner.sample(examples, Coins(seed=trial.seed))

    def error(h: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.asarray(np.abs(h[..., None] - targets).mean(axis=(-2, -1)))

    alpha, errors, d = 2 / trial.K, error(LINES), learner._dimension()
    least = errors.min()
    excess = None if found is None else float(error(alpha * (np.array(found) - 1) - 1) - least)
    return Accuracy(excess, errors - least, d, 30 * (d + 2) * alpha)


def _is_within_the_bound(trial: LineTrial) -> Outcome:
    """A case is non-trivial if most lines, and so a learner that guessed, would miss the bound."""
    excess, of_lines, _, bound = accuracy(trial)
    if excess is None:
        return Outcome(False, note="RegLearn names no hypothesis.")
    return Outcome(
        excess <= bound,
        nontrivial=bool(np.median(of_lines) > bound),
        tags=[_NOISY if trial.noise else _NOISELESS],
        note=f"With noise up to {trial.noise}, the excess error is {excess:.3f} of {bound:.3f}.",
        measured=True,
    )


class SpikeTrial(NamedTuple):
    """Functions that are K at one point and 1 at the others, on uniform points all labelled K.

    Their SOA is 1 everywhere, which is worse than each of them by (K - 1) / `points` labels. It is
    what RegLearn names if l' is too low for ReduceTreeReg to take the class apart.
    """

    K: int
    points: int
    seed: int


def _spikes_are_within_the_bound(trial: SpikeTrial) -> Outcome:
    """A case is non-trivial if the class's own SOA would miss the bound. Errors are in labels."""
    K, points, seed = trial
    rows = spikes(points, spike=K)
    learner = reglearn(rows, labels=K, first_part=_SPIKE_FIRST_PART, set_size=len(rows))
    count = _SPIKE_FIRST_PART + GROUPS * _SPIKE_GROUP_SIZE
    examples = uniform_examples(random.Random(seed), count, (K,) * points)
    found = learner.sample(examples, Coins(seed=seed))
    if found is None:
        return Outcome(False, note="RegLearn names no hypothesis.")
    excess, bound = Fraction(sum(rows[0]) - sum(found), points), 30 * (learner._dimension() + 2)
    return Outcome(
        excess <= bound,
        nontrivial=Fraction(K - 1, points) > bound,
        note=f"On {points} points the excess error is {float(excess):.0f} labels, of {bound}.",
        measured=True,
    )


def _trials(kind: type, settings: Iterable[float], profile: Profile) -> Iterator[object]:
    seeds = range(1 if profile == "quick" else 10)
    return itertools.starmap(kind, itertools.product([4096], settings, seeds))


class Draws(NamedTuple):
    """N examples, each of which is `rare` with probability 1 / (1 + odds), and else `usual`."""

    F: LabelledClass
    rare: Pair
    usual: Pair
    odds: int
    N: int

    def chance_of_bad_dataset(self) -> Fraction:
        """Return the exact probability, as a sum over the number of rare examples."""
        truth = self._mixture(1, self.odds)
        weight = sum(
            math.comb(self.N, rare) * self.odds ** (self.N - rare)
            for rare in range(self.N + 1)
            if not _SCHEDULE.is_good(self.F, truth, self._mixture(rare, self.N - rare))
        )
        return Fraction(weight, (1 + self.odds) ** self.N)

    def _mixture(self, rare: int, usual: int) -> Distribution[Pair]:
        return Distribution.weighted([(self.rare, rare), (self.usual, usual)])


def _tail(labels: int, dimension: int, draws: int) -> Fraction:
    growth = Fraction(1 + 4 * labels * draws) ** dimension
    return 2 * growth * (1 - Fraction(1, 10 * labels**2)) ** draws


def _converges(case: Draws) -> Outcome:
    """A case is non-trivial if a bad dataset is possible, and the bound is below 1/2."""
    chance, bound = case.chance_of_bad_dataset(), _tail(case.F.labels, case.F.dimension, case.N)
    return Outcome(chance <= bound, nontrivial=chance > 0 and bound < Fraction(1, 2))


def _draws(profile: Profile) -> Iterator[Draws]:
    """Each size is a little above the least at which the bound is below 1/2."""
    sizes = [([(1,)], 350), ([(1,), (2,)], 400)]
    if profile == "thorough":
        sizes += [([(1,), (5,)], 3200), ([(1,), (3,), (4,)], 3200)]
    for (rows, size), odds in itertools.product(sizes, (4, 20)):
        yield Draws(LabelledClass.of(rows, labels=5), (0, 5), (0, 1), odds, size)


_run = functools.partial(Claim, code=["dpspec.learning.RegLearn"])
_proved_only = functools.partial(Claim, expected="cited", reason=_TOO_LARGE)

CLAIMS = [
    _run(
        id="theorem-44-on-lines",
        statement="On 1,089 lines with K = 4096, ε = 1 and δ = 10^-6, RegLearn with the paper's D, "
        "χ and l' and the whole filter has excess error at most 30 (d + 2) η for η = 2/K, from "
        "12,000 examples with or without label noise (measured on seeded runs).",
        source=f"{PAPER}, Theorem 44, with the repairs",
        caveat="The theorem asks for far more examples, and adds an unknown multiple of η. So "
        "these runs test the learner, and do not test the theorem.",
        check=_is_within_the_bound,
        listed=functools.partial(_trials, LineTrial, (0, 1 / 8)),
        quick=Effort(generated=0, nontrivial=2, tagged={_NOISY: 1, _NOISELESS: 1}),
        thorough=Effort(generated=0, nontrivial=16, tagged={_NOISY: 8, _NOISELESS: 8}),
    ),
    _run(
        id="theorem-44-on-point-functions",
        statement="On 12 or 40 point functions with K = 4096, ε = 1 and δ = 10^-6, where each "
        "member is far better than their SOA, RegLearn with the paper's D, χ and l' and the whole "
        "filter has excess error at most 30 (d + 2) labels (measured on seeded runs).",
        source=f"{PAPER}, Claim 47 and Theorem 44, with the repairs",
        check=_spikes_are_within_the_bound,
        listed=functools.partial(_trials, SpikeTrial, (12, 40)),
        **only_listed(2, 20),
    ),
    Claim(
        id="uniform-convergence",
        statement="For a class with K labels and dimension at most d, the chance that N examples "
        "put some member's empirical error more than 3 from its true error is at most "
        "2 (1 + 4 K N)^d (1 - 1/(10 K^2))^N.",
        source=f"{REPAIR}, in place of Corollaries 21 and 22",
        caveat="No case comes near this bound.",
        check=_converges,
        listed=_draws,
        code=["dpspec.definitions._stability.Schedule.is_good"],
        **only_listed(4, 8),
    ),
    _proved_only(
        id="reglearn-accurate",
        statement="With D = 18, χ >= 2, the whole filter, and l', the set size and the number of "
        "groups large enough, RegLearn has an excess error of at most (22 + 2χ) d + 36 + χ labels. "
        "The chance that it fails has an explicit bound, which does not depend on the size of the "
        "class or of its domain.",
        source=f"{PAPER}, Theorem 44, with the repairs",
        reason=f"{_TOO_LARGE} theorem-44-on-lines runs RegLearn with far fewer.",
        code=["dpspec.learning.RegLearn"],
    ),
    _proved_only(
        id="theorem-1-finite",
        statement="Let H be finite, with sfat_α(H) <= d, and let α, ε, δ and β lie in (0, 1]. "
        "RegLearn with the repairs is (ε, δ)-DP, and with probability 1 - β has excess error at "
        "most α (39 d + 60), from at most 10^9 (d + 3)^(7 (d + 1)) L^3 / (ε α^4) examples. Here L "
        "is the number of bits of 16 ceil(1/(α ε δ β)).",
        source=f"{PAPER}, Theorem 1, for finite classes; the talk's main theorem",
    ),
    _proved_only(
        id="corollary-2-finite",
        statement="Let liminf α φ(α) = 0 as α -> 0. For all ε, δ, η and β, one number of examples, "
        "polynomial in log(1/δ), is enough to learn privately every finite class with "
        "sfat_α <= φ(α) at each α, however large the class and its domain.",
        source=f"{PAPER}, Corollary 2, for finite classes",
    ),
]
