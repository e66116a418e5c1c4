"""What several mechanisms reveal together, when each may be chosen from the earlier outputs."""

import bisect
import itertools
import math
from collections import Counter
from collections.abc import Iterable
from fractions import Fraction
from functools import cached_property
from typing import Any, TypeVar

import attrs

from ._enclosures import Enclosure, narrowed
from ._errors import InputError, brief, is_list
from ._gaussian_privacy import GaussianPrivacy
from ._privacy import Privacy, PrivacyProfile
from ._renyi import ConcentratedPrivacy, RenyiPrivacy

Claim = TypeVar("Claim", Privacy, RenyiPrivacy, ConcentratedPrivacy, GaussianPrivacy)

# Optimal composition is #P-hard, and the work grows with the number of different sums of the ε.
MAX_SUMS = 2**14


def _of_one_kind(claims: Any, *kinds: type) -> tuple[Any, ...]:
    listed = tuple(claims) if is_list(claims) else ()
    if not listed or not any(all(isinstance(c, kind) for c in listed) for kind in kinds):
        names = " or ".join(kind.__name__ for kind in kinds)
        raise InputError(
            f"claims={brief(listed or claims)} is not a nonempty list of one kind of claim. "
            f"Make them all {names}."
        )
    return listed


def compose(claims: Iterable[Claim]) -> Claim:
    """Return the claim that holds of all the outputs together, for claims of one kind.

    - (ε_i, δ_i)-DP gives (sum ε_i, min(1, sum δ_i))-DP: basic composition.
    - Rényi divergences d_i of one order give sum d_i.
    - ρ_i-zCDP gives (sum ρ_i)-zCDP.
    - μ_i-GDP gives sqrt(sum μ_i^2)-GDP, which is rounded up.
    """
    parts = _of_one_kind(claims, Privacy, RenyiPrivacy, ConcentratedPrivacy, GaussianPrivacy)
    total: Any
    match parts[0]:
        case Privacy():
            total = Privacy(sum(c.epsilon for c in parts), min(sum(c.delta for c in parts), 1))
        case RenyiPrivacy(order=order):
            if any(c.order != order for c in parts):
                raise InputError(f"The claims {brief(parts)} differ in order. Give them one order.")
            total = RenyiPrivacy(order, sum(c.divergence for c in parts))
        case ConcentratedPrivacy():
            total = ConcentratedPrivacy(sum(c.rho for c in parts))
        case _:
            total = GaussianPrivacy(narrowed(Enclosure.of(sum(c.mu**2 for c in parts)).sqrt)[1])
    result: Claim = total
    return result


def _privacy_claims(claims: Iterable[Privacy]) -> tuple[Privacy, ...]:
    return _of_one_kind(claims, Privacy)


@attrs.frozen(slots=False)
class OptimalComposition(PrivacyProfile):
    """The least δ(ε) that holds of every composition of mechanisms with the claims (ε_i, δ_i).

    Kairouz, Oh and Viswanath (2015), and Murtagh and Vadhan (2016) for unequal claims. With s(I)
    the sum of the ε_i over a subset I of the claims, and s the sum of all,

        δ(ε) = 1 - (1 - H) prod_i (1 - δ_i),
        H = sum_I max(0, e^s(I) - e^(ε + s - s(I))) / prod_i (1 + e^ε_i).

    Mechanisms reach it that give the data away with chance δ_i, and are otherwise randomised
    response.
    """

    claims: tuple[Privacy, ...] = attrs.field(converter=_privacy_claims)

    @cached_property
    def _sums(self) -> "_SubsetSums":
        return _SubsetSums(Counter(claim.epsilon for claim in self.claims if claim.epsilon))

    @cached_property
    def _nothing_given_away(self) -> Fraction:
        return Fraction(math.prod(1 - claim.delta for claim in self.claims))

    def _delta(self, epsilon: Fraction, precision: int) -> Enclosure:
        # A subset counts in H if its complement's sum is below (s - ε)/2.
        values = self._sums.values
        counted = bisect.bisect_left(values, (values[-1] - epsilon) / 2)
        highest, lowest = (totals[counted] for totals in self._sums.ends(precision))
        excess = highest - Enclosure.of(epsilon).exp(precision) * lowest
        return 1 - (1 - excess) * self._nothing_given_away


class _SubsetSums:
    """The law of s(I), where I has the probability e^s(I) / prod_i (1 + e^ε_i)."""

    def __init__(self, epsilons: Counter[Fraction]) -> None:
        unit = Fraction(1, math.lcm(*(epsilon.denominator for epsilon in epsilons)))
        counts = Counter({0: 1})
        for epsilon, n in epsilons.items():
            before, counts, ways, step = counts, Counter(), 1, int(epsilon / unit)
            for taken in range(n + 1):
                counts.update({s + taken * step: count * ways for s, count in before.items()})
                ways = ways * (n - taken) // (taken + 1)
                if len(counts) > MAX_SUMS:
                    raise InputError(
                        f"The claims' epsilons have over {MAX_SUMS} different sums. Round them up "
                        "to multiples of one step, or compose them in zCDP."
                    )
        self._epsilons = epsilons
        self._counts = {s * unit: counts[s] for s in sorted(counts)}
        self._ends: dict[int, list[list[Enclosure]]] = {}
        self.values = list(self._counts)

    def ends(self, precision: int) -> list[list[Enclosure]]:
        """Return the probabilities of the k highest sums, and of the k lowest, for each k."""
        if precision not in self._ends:
            # ln prod_i (1 + e^ε_i), which is taken into the exponents so that none is large.
            log_divisor = self.values[-1] + Enclosure.sum(
                n * (1 + Enclosure.of(-epsilon).exp(precision)).log(precision)
                for epsilon, n in self._epsilons.items()
            )
            logs = (Enclosure.of(n).log(precision) + s for s, n in self._counts.items())
            masses = [(log - log_divisor).at_most(0).exp(precision) for log in logs]

            def add(total: Enclosure, mass: Enclosure) -> Enclosure:
                return (total + mass).rounded(precision)

            self._ends[precision] = [
                list(itertools.accumulate(ordered, add, initial=Enclosure.of(0)))
                for ordered in (masses[::-1], masses)
            ]
        return self._ends[precision]
