"""The toss that each call on the coins stands for, and the paths that their outcomes form."""

import math
import sys
from collections.abc import Hashable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from dpspec.definitions import InputError
from dpspec.definitions._numbers import positive
from dpspec.mechanisms import Coins, DiscreteGaussian, DiscreteLaplace
from dpspec.mechanisms._coins import decay_rate
from dpspec.mechanisms._enclosures import decay_bounds

from ._reals import Real

# Rounding errors add up over as many outcomes as can be visited, and then some.
_GUARD_BITS = 64


class Toss(NamedTuple):
    """One call on the coins: what was asked, and its outcomes from the likeliest down.

    An outcome has probability weight / total. It has at least that if the toss `is_cut`, or if it
    has `chances`, and then the weights add up to less than the total.
    """

    call: tuple[str, object]
    outcomes: Sequence[Any]
    weights: "Sequence[int] | _NoiseWeights | None"  # None when the outcomes are equally likely
    total: int
    chances: Sequence[Real] | None = None
    """The exact probabilities, if they are not rational."""
    is_cut: bool = False
    """It has infinitely many outcomes, or not all of them were found."""
    is_for_one_path: bool = False
    """It is a sub-sampler's law that may hold only on this dataset and after these tosses."""

    def weight(self, rank: int) -> int:
        """Return the weight of outcomes[rank]."""
        return 1 if self.weights is None else self.weights[rank]


class PathStep(NamedTuple):
    """The end of a path that gave `toss` its outcome of this `rank`. Paths share their starts."""

    before: "PathStep | None"
    toss: Toss
    rank: int
    numerator: int  # of the whole path's probability, from below and not in lowest terms
    denominator: int
    depth: int

    @staticmethod
    def after(before: "PathStep | None", toss: Toss, rank: int) -> "PathStep":
        """Return the path `before`, extended by one toss."""
        top, bottom, depth = before[3:] if before else (1, 1, 0)
        return PathStep(before, toss, rank, top * toss.weight(rank), bottom * toss.total, depth + 1)

    def sibling(self) -> "PathStep | None":
        """Return the path that ends in the next likeliest outcome instead, if there is one."""
        if self.toss.outcomes[self.rank + 1 : self.rank + 2]:
            return PathStep.after(self.before, self.toss, self.rank + 1)
        return None


def steps_back(path: PathStep | None) -> list[PathStep]:
    """Return the steps of a path, the last one first."""
    steps = []
    while path:
        steps.append(path)
        path = path.before
    return steps


def exact_chance(path: PathStep | None) -> Real:
    """Return the probability of a path on which no toss is cut."""
    steps = steps_back(path)
    plain = [step for step in steps if not step.toss.chances]
    top = math.prod(step.toss.weight(step.rank) for step in plain)
    chance = Real.of(Fraction(top, math.prod(step.toss.total for step in plain)))
    irrational = (step.toss.chances[step.rank] for step in steps if step.toss.chances)
    return math.prod(irrational, start=chance)


class PathRun(NamedTuple):
    """Where a run got to and, unless it was paused there, its output and the `identity` of that."""

    end: PathStep | None
    paused: bool
    output: Any
    key: Hashable


class NotWeights(InputError):
    """`choice` was given something other than weights."""

    def __init__(self, error: InputError, given: Any) -> None:
        super().__init__(f"{error} For a mechanism on random.Random, pass interface='random'.")
        # Floats were probably meant as weights, although those must be exact.
        self.are_items = type(given) is not tuple or not any(isinstance(w, float) for w in given)


class NoiseLaw(NamedTuple):
    """The law on the integers with the weights exp(-linear |z| - quadratic z^2). One term is 0."""

    linear: Fraction
    quadratic: Fraction

    @classmethod
    def of(cls, method: str, parameter: Any) -> "NoiseLaw":
        """Return the law that this method of the coins draws from."""
        if method == "discrete_laplace":
            return cls(1 / positive(parameter, "scale"), Fraction(0))
        return cls(Fraction(0), 1 / (2 * positive(parameter, "variance")))

    def chance(self, z: int, bits: int) -> tuple[Fraction, Fraction]:
        """Enclose Pr[z]."""
        if self.linear:
            return DiscreteLaplace(1 / self.linear).probability_bounds(0, z, bits=bits)
        return DiscreteGaussian(1 / (2 * self.quadratic)).probability_bounds(0, z, bits=bits)


def noise_of_rank(rank: int) -> int:
    """Return 0, 1, -1, 2, -2, and so on."""
    return (rank + 1) // 2 if rank % 2 else -rank // 2


class _NoiseWeights:
    """Pr[z] 2^bits for the z of each rank, rounded down, and worked out as far as is asked."""

    def __init__(self, noise: NoiseLaw, bits: int) -> None:
        self._bits = fine = bits + _GUARD_BITS
        self._fine: list[int] = [math.floor(noise.chance(0, fine)[0] * 2**fine)]
        # Pr[z + 1] / Pr[z] = exp(-linear - quadratic (2 z + 1)), for z >= 0.
        self._ratio, self._slowing = (
            math.floor(decay_bounds(rate, fine)[0] * 2**fine)
            for rate in (noise.linear + noise.quadratic, 2 * noise.quadratic)
        )

    def __getitem__(self, rank: int) -> int:
        size = abs(noise_of_rank(rank))
        while len(self._fine) <= size:
            self._fine.append(self._fine[-1] * self._ratio >> self._bits)
            self._ratio = self._ratio * self._slowing >> self._bits
        return self._fine[size] >> _GUARD_BITS


class TossParser(Coins):
    """Validates a call as real coins do, but returns its outcomes and weights without drawing.

    An irrational probability is rounded down to `bits` binary places.
    """

    def __init__(self, bits: int) -> None:
        self.bits = bits
        self.methods: set[str] = set()
        """The methods called so far."""
        self._known: dict[object, Toss] = {}
        self._weights: Sequence[int] | int = ()

    def toss(self, call: tuple[str, Any]) -> Toss:
        """Return the toss that `call` asks for."""
        method, argument = call
        # 0.5 == Fraction(1, 2), but real coins refuse the float, so the types are in the key.
        key = call, tuple(map(type, argument)) if type(argument) is tuple else type(argument)
        try:
            toss = self._known.get(key)
        except TypeError:  # An argument that cannot be hashed is no number, nor a list of them.
            self._described(call)
            raise
        if toss is None:
            self.methods.add(method)
            toss = self._known[key] = self._described(call)
        return toss

    def _described(self, call: tuple[str, Any]) -> Toss:
        method, argument = call
        if method == "bernoulli_exp":
            return self._decay(call, decay_rate(argument))
        if method in ("discrete_laplace", "discrete_gaussian"):
            weights = _NoiseWeights(NoiseLaw.of(method, argument), self.bits)
            return Toss(call, range(sys.maxsize), weights, 1 << self.bits, is_cut=True)
        try:
            getattr(self, method)(argument)
        except InputError as error:
            raise (NotWeights(error, argument) if method == "choice" else error) from None
        if isinstance(given := self._weights, int):
            return Toss(call, range(given), None, given)
        outcomes = sorted((i for i, w in enumerate(given) if w), key=lambda i: -given[i])
        return Toss(call, outcomes, [given[i] for i in outcomes], sum(given))

    def _decay(self, call: tuple[str, Any], gamma: Fraction) -> Toss:
        if not gamma:
            return Toss(call, [True], None, 1)
        low, high = decay_bounds(gamma, self.bits)
        one, success = 1 << self.bits, Real.of(1, -gamma)
        rows = [
            (True, math.floor(low * one), success),
            (False, math.floor((1 - high) * one), Real.of(1) - success),
        ]
        outcomes, weights, chances = zip(*sorted(rows, key=lambda row: -row[1]), strict=True)
        return Toss(call, outcomes, weights, one, chances)

    def _pick(self, weights: Sequence[int]) -> int:
        self._weights = weights
        return 0

    def _uniform(self, n: int) -> int:
        self._weights = n
        return 0
