"""Bounds on the loss over a whole domain, from the symbolic runs on each dataset."""

import contextlib
import functools
import math
from collections.abc import Callable, Mapping
from decimal import Decimal
from fractions import Fraction

import attrs

from dpspec.definitions import ConcentratedPrivacy, InputError, exp_bounds

from .._claim import MAX_RHO, ExactClaim
from .._domain import FiniteDomain, Positions
from .._loss import Ratio
from .._paths import Runner
from .._proof import WorstCase
from .._reals import DOWN, UP, Real, TooManyTerms
from .leaves import SymbolicLeaf, SymbolicRunner
from .shifts import (
    MixedOffsets,
    Release,
    chances_without_noise,
    gaussian_rho,
    loss_without_noise,
    ratios,
    release,
    released_shifts,
    rho_bound,
)
from .symbols import CannotBoundTails

# e^ε is held as a rational, and no claim has a larger ε than this.
_MAX_LOSS = 2**14


@attrs.frozen(kw_only=True)
class TailBounds:
    """Upper bounds for the whole domain, or the `obstacle` to finding them, and any lower bound."""

    holds: bool = False
    ratio: Ratio = math.inf
    delta: Fraction = Fraction(1)
    rho: Ratio = math.inf
    pairs: int = 0
    obstacle: str | None = None
    worst: WorstCase | None = None
    rho_lower: Fraction = Fraction(0)
    """The ρ that the `worst` pair needs at the Rényi order 2."""
    alike: Mapping[Positions, Positions] = attrs.field(factory=dict)
    """Maps a dataset to the first earlier one with the same leaves, and so the same law."""


def bound_tails(
    runner: Runner, domain: FiniteDomain, claim: ExactClaim, out_of_budget: Callable[[], bool]
) -> TailBounds:
    """Bound the loss for every value of the noise."""
    attempt = _TailProof(runner, domain, out_of_budget)
    argument = attrs.evolve(_outcome(attempt, claim), alike=attempt.alike)
    return argument if claim.privacy.delta else attempt.with_lower_bounds(argument, claim)


def _outcome(attempt: "_TailProof", claim: ExactClaim) -> TailBounds:
    try:
        attempt.follow()
        if claim.rho is not None:
            return attempt.concentrated(claim.rho)
        return attempt.approximate(claim) if claim.privacy.delta else attempt.pure(claim)
    except CannotBoundTails as error:
        return TailBounds(obstacle=f"{attempt.where} the mechanism {error}.")
    except TooManyTerms:
        return TailBounds(obstacle="The mechanism's probabilities have too many terms.")
    except InputError as error:  # Enumeration judges whether it is to be refused.
        return TailBounds(obstacle=f"{attempt.where} with symbolic noise: {error}")


class _TailProof:
    def __init__(
        self, runner: Runner, domain: FiniteDomain, out_of_budget: Callable[[], bool]
    ) -> None:
        self.where = ""
        self.alike: dict[Positions, Positions] = {}
        self._symbolic = SymbolicRunner(runner, out_of_budget)
        self._domain, self._out_of_budget = domain, out_of_budget
        self._leaves: dict[Positions, tuple[SymbolicLeaf, ...]] = {}
        self._pairs: dict[tuple[Positions, Positions], tuple[Positions, Positions]] = {}
        self._count = 0

    def follow(self) -> None:
        """Find the leaves of each dataset, and the pairs of neighbours that differ in them."""
        domain = self._domain
        first_with: dict[tuple[SymbolicLeaf, ...], Positions] = {}
        first = {}
        for dataset in domain.datasets():
            self.where = f"On {domain.data(dataset)}"
            leaves = tuple(self._symbolic.leaves(functools.partial(domain.data, dataset)))
            first[dataset] = first_with.setdefault(leaves, dataset)
        self._leaves = {dataset: leaves for leaves, dataset in first_with.items()}
        # Only now is it known that symbols stand in for the integers.
        self.alike = {dataset: own for dataset, own in first.items() if own != dataset}
        for dataset, own in first.items():
            for neighbour in domain.neighbours(dataset):
                self._check_budget()
                self._count += 1
                if (other := first[domain.representative(neighbour)]) != own:
                    self._pairs.setdefault((own, other), (dataset, neighbour))
                    self._pairs.setdefault((other, own), (neighbour, dataset))

    def _check_budget(self) -> None:
        if self._out_of_budget():
            raise CannotBoundTails("has too many branches for the budget")

    def _begin_pair(self, pair: tuple[Positions, Positions]) -> None:
        first, second = map(self._domain.data, self._pairs[pair])
        self.where = f"On {first}, against {second},"
        self._check_budget()

    def with_lower_bounds(self, argument: TailBounds, claim: ExactClaim) -> TailBounds:
        """Add the worst pair on which the mechanism releases nothing but its draws, if any."""
        bare = {(a, b): released_shifts(self._leaves[a], self._leaves[b]) for a, b in self._pairs}
        size = loss_without_noise if claim.rho is None else gaussian_rho
        pair = max(bare, key=lambda pair: size(bare[pair]), default=None)
        if pair is None or not size(shifts := bare[pair]):
            return argument
        first, second = map(self._domain.data, self._pairs[pair])
        at_least, at_most = chances_without_noise(shifts)
        worst = WorstCase(
            first=first,
            second=second,
            event=[self._symbolic.output_without_noise(list(first))],
            first_probability=at_least,
            second_probability=at_most,
        )
        return attrs.evolve(argument, worst=worst, rho_lower=gaussian_rho(shifts))

    def pure(self, claim: ExactClaim) -> TailBounds:
        """Bound ε at δ = 0."""
        releases = {at: release(leaves, with_tosses=False) for at, leaves in self._leaves.items()}
        allowed = Real.of(claim.factor, claim.privacy.epsilon)
        holds, loss = True, Decimal(0)
        for pair in self._pairs:
            self._begin_pair(pair)
            for ratio in set(ratios(releases[pair[0]], releases[pair[1]])):
                self._check_budget()
                holds = holds and ratio <= allowed
                loss = max(loss, ratio.log_above())
        bound = exp_bounds(Fraction(loss), bits=96)[1] if loss < _MAX_LOSS else math.inf
        return TailBounds(holds=holds, ratio=bound, delta=Fraction(not holds), pairs=self._count)

    def approximate(self, claim: ExactClaim) -> TailBounds:
        """Try the claim at δ = 0, and otherwise convert from ρ, which is not tight."""
        with contextlib.suppress(CannotBoundTails):
            if (pure := self.pure(claim)).holds:
                return pure
        rho = self.concentrated(Fraction(0)).rho
        epsilon = claim.privacy.epsilon + Fraction(DOWN.ln(DOWN.of(claim.factor)))
        if not isinstance(rho, Fraction) or rho > MAX_RHO:
            return TailBounds()
        delta = ConcentratedPrivacy(Fraction(UP.of(rho))).delta_bounds(epsilon)[1]
        return TailBounds(holds=delta <= claim.privacy.delta, delta=delta, pairs=self._count)

    def concentrated(self, claimed: Fraction) -> TailBounds:
        """Bound ρ. If an offset depends on other tosses, the release shows their outcomes too."""

        @functools.cache
        def released(dataset: Positions, with_tosses: bool) -> Release:
            return release(self._leaves[dataset], with_tosses=with_tosses)

        rho: Ratio = Fraction(0)
        for pair in self._pairs:
            self._begin_pair(pair)
            bound = functools.partial(rho_bound, known=rho, claimed=claimed)
            try:
                rho = max(rho, bound(*(released(dataset, False) for dataset in pair)))
            except MixedOffsets:
                rho = max(rho, bound(*(released(dataset, True) for dataset in pair)))
        return TailBounds(holds=rho <= claimed, rho=rho, pairs=self._count)
