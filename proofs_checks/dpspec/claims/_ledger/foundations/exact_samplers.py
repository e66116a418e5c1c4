"""The samplers of Canonne, Kamath and Steinke, and permute-and-flip: their laws and privacy."""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

from dpspec.definitions import exp_bounds
from dpspec.exact import prove
from dpspec.mechanisms import Coins, DiscreteGaussian, DiscreteLaplace, PermuteAndFlip

from ..._claim import Claim, Outcome, Profile, only_listed
from .exact_privacy import enumerated

_SOURCE = "Canonne, Kamath and Steinke (2020)"
_LEFTOVER = Fraction(1, 10**9)
_TOSS_BUDGETS = [2**k for k in range(5, 13)]
# A claim this much smaller must be refuted, so that the mechanism adds no more noise than it says.
_NEARLY = Fraction(999, 1000)

_followed = partial(enumerated, budgets=_TOSS_BUDGETS, leftover=_LEFTOVER)


class _CoinsMethod(NamedTuple):
    method: str
    parameter: Fraction

    def stated(self, outcome: Any) -> tuple[Fraction, Fraction]:
        if self.method == "bernoulli_exp":
            low, high = exp_bounds(-self.parameter)
            return (low, high) if outcome else (1 - high, 1 - low)
        kind = DiscreteLaplace if self.method == "discrete_laplace" else DiscreteGaussian
        return kind(self.parameter).probability_bounds(0, outcome)


def _has_its_law(case: _CoinsMethod) -> Outcome:
    """The method of `Coins` makes its tosses, while that of the coins given is the shortcut."""
    tossed, unplaced = _followed(lambda coins: getattr(Coins, case.method)(coins, case.parameter))
    shortcut, cut = _followed(lambda coins: getattr(coins, case.method)(case.parameter))
    for outcome in tossed | shortcut:
        least, used = tossed.get(outcome, 0), shortcut.get(outcome, 0)
        low, high = case.stated(outcome)
        if max(least, used, low) > min(least + unplaced, used + cut, high):
            return Outcome(False, note=f"{outcome} is tossed with probability {float(least):.9g}")
    return Outcome(True, nontrivial=unplaced <= _LEFTOVER, note=f"{float(unplaced):.1g} unplaced")


def _samplers(
    method: str, quick: list[str], more: list[str], profile: Profile
) -> list[_CoinsMethod]:
    return [_CoinsMethod(method, Fraction(p)) for p in quick + more * (profile == "thorough")]


class _ScaledScores(NamedTuple):
    scale: Fraction
    scores: list[int]


def _selects_by_its_law(case: _ScaledScores) -> Outcome:
    mechanism = PermuteAndFlip(case.scale)
    tossed, unplaced = _followed(partial(mechanism.sample, case.scores))
    stated = {i: mechanism.probability_bounds(case.scores, i) for i in range(len(case.scores))}
    holds = all(low - unplaced <= tossed.get(i, 0) <= high for i, (low, high) in stated.items())
    return Outcome(holds, nontrivial=unplaced <= _LEFTOVER)


class _Calibrated(NamedTuple):
    """A mechanism calibrated to `budget`, an ε or a ρ, on a sum or on scores."""

    kind: Any
    unit: str
    budget: Fraction
    sensitivity: int


def _is_private(case: _Calibrated) -> Outcome:
    """Non-trivial if a claim that is a thousandth smaller is refuted."""
    mechanism = case.kind.calibrated(**{case.unit: case.budget}, sensitivity=case.sensitivity)
    statistic: Any = list if case.kind is PermuteAndFlip else sum

    def release(data: list[int], coins: Coins) -> Any:
        return mechanism.sample(statistic(case.sensitivity * record for record in data), coins)

    size = 2 if case.kind is PermuteAndFlip else 1
    claim: dict[str, Any] = {case.unit: case.budget}
    proof = prove(release, range(3), size, relation="linf", **claim)
    tight = proof.epsilon_lower if proof.rho_lower is None else proof.rho_lower
    is_tight = tight > _NEARLY * case.budget
    return Outcome(proof.verdict == "proved", nontrivial=is_tight, note=str(proof))


def _calibrations(kind: Any, unit: str, profile: Profile) -> Iterator[_Calibrated]:
    more = [("1/10", 1), ("1", 5), ("8", 2)] if profile == "thorough" else []
    for budget, sensitivity in [("2/3", 1), ("3", 2), *more]:
        yield _Calibrated(kind, unit, Fraction(budget), sensitivity)


_listed = partial(Claim, source=_SOURCE, **only_listed(2, 2))
_exact = partial(_listed, check=_has_its_law)
_private = partial(_listed, check=_is_private)
_WITHIN = "to within 10^-9, by following its own tosses"

CLAIMS = [
    _exact(
        id="bernoulli-exp-exact",
        statement=f"bernoulli_exp(γ) is true with probability e^-γ, {_WITHIN}.",
        source=f"{_SOURCE}, Algorithm 1",
        listed=partial(_samplers, "bernoulli_exp", ["0", "2/3", "1", "7/2"], ["1/1000", "20"]),
        code=["dpspec.mechanisms.Coins"],
    ),
    _exact(
        id="discrete-laplace-exact",
        statement=f"discrete_laplace has its stated law, which `prove` uses, {_WITHIN}.",
        source=f"{_SOURCE}, Algorithm 2",
        listed=partial(_samplers, "discrete_laplace", ["2/3", "3/2"], ["1/7", "1", "5"]),
        code=["dpspec.mechanisms.Coins", "dpspec.mechanisms.DiscreteLaplace"],
    ),
    _exact(
        id="discrete-gaussian-exact",
        statement=f"discrete_gaussian has its stated law, which `prove` uses, {_WITHIN}.",
        source=f"{_SOURCE}, Algorithm 3",
        listed=partial(_samplers, "discrete_gaussian", ["2/3", "3/2"], ["1/5", "1", "4", "10"]),
        code=["dpspec.mechanisms.Coins", "dpspec.mechanisms.DiscreteGaussian"],
    ),
    _listed(
        id="permute-and-flip-exact",
        statement="Permute-and-flip samples its stated distribution.",
        source="McKenna and Sheldon (2020)",
        check=_selects_by_its_law,
        listed=lambda _: [
            _ScaledScores(Fraction(scale), scores)
            for scale, scores in [("1", [0, 1]), ("3/2", [2, 0, 2]), ("5", [1, 9, 4, -3])]
        ],
        code=["dpspec.mechanisms.PermuteAndFlip"],
    ),
    _private(
        id="discrete-laplace-private",
        statement="Discrete Laplace noise calibrated to ε is (ε, 0)-DP, and ε is tight.",
        listed=partial(_calibrations, DiscreteLaplace, "epsilon"),
        code=["dpspec.mechanisms.DiscreteLaplace"],
    ),
    _private(
        id="discrete-gaussian-private",
        statement="Discrete Gaussian noise calibrated to ρ is ρ-zCDP, and ρ is tight.",
        listed=partial(_calibrations, DiscreteGaussian, "rho"),
        code=["dpspec.mechanisms.DiscreteGaussian"],
    ),
    _private(
        id="permute-and-flip-private",
        statement="Permute-and-flip calibrated to ε is (ε, 0)-DP, and ε is tight.",
        source="McKenna and Sheldon (2020)",
        listed=partial(_calibrations, PermuteAndFlip, "epsilon"),
        code=["dpspec.mechanisms.PermuteAndFlip"],
    ),
]
