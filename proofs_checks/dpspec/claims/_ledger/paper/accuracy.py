"""The main theorem and its corollary for finite classes, as they are proved in Lean."""

import itertools
import math
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from dpspec.definitions import Distribution, LabelledClass
from dpspec.definitions._stability import Schedule
from dpspec.definitions._trees import Pair

from ..._claim import Claim, Outcome, Profile
from .cases import PAPER, REPAIR, only_listed

# A dataset is good if each member's empirical error is within D/6 = 3 of its true error.
_SCHEDULE = Schedule(0, 18, 1)
_TOO_LARGE = "Wherever its bound says anything, it needs more examples than a test can draw."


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


_proved_only = partial(Claim, expected="cited", reason=_TOO_LARGE)

CLAIMS = [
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
