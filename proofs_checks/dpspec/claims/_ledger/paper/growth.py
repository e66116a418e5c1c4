"""The growth condition, for finite classes and for rates."""

import itertools
import math
from collections.abc import Iterator
from fractions import Fraction

from dpspec.definitions import FiniteClass, sfat
from dpspec.definitions._learnability import GrowthRate

from ... import strategies
from ..._claim import Claim, Effort, Outcome, Profile
from .cases import PAPER, all_classes

_MEETS, _MISSES = "a rate that meets it", "a rate that does not"
_EXPONENTS = [Fraction(k, 4) for k in range(-4, 9)]

# For those exponents, a power of u outweighs any power of log u long before u = e^100.
_LOG_U = 100, 10_000


def _ends_lower(power: Fraction, log_power: Fraction) -> bool:
    """Return whether u^power (log u)^log_power falls at large u, as it then does for ever, to 0."""
    early, late = (power * log_u + log_power * math.log(log_u) for log_u in _LOG_U)
    return late < early


def _rate_is_judged_by_its_values(rate: GrowthRate) -> Outcome:
    falls = _ends_lower(rate.power - 1, rate.log_power)
    outgrown = _ends_lower(rate.power - Fraction(1, 8), rate.log_power)
    holds = rate.meets_growth_condition() == falls and rate.is_below_every_power() == outgrown
    return Outcome(holds, tags=[_MEETS if falls else _MISSES])


def _finite_class_meets_it(h: FiniteClass) -> Outcome:
    columns = (sorted({*column}) for column in zip(*h, strict=True))
    gaps = [high - low for column in columns for low, high in itertools.pairwise(column)]
    finest = Fraction(min(gaps, default=1))
    depths = {sfat(h, finest / 10**k) for k in range(3)}
    constant = len(depths) == 1 and max(depths) <= math.log2(len(h))
    return Outcome(constant and GrowthRate().meets_growth_condition(), nontrivial=bool(gaps))


def _check(case: FiniteClass | GrowthRate) -> Outcome:
    if isinstance(case, GrowthRate):
        return _rate_is_judged_by_its_values(case)
    return _finite_class_meets_it(case)


def _classes_and_rates(_: Profile) -> Iterator[FiniteClass | GrowthRate]:
    yield from map(FiniteClass.of, all_classes(1, 5))
    for power, log_power in itertools.product(_EXPONENTS, repeat=2):
        yield GrowthRate(power=power, log_power=log_power)


_RATES = {_MEETS: 50, _MISSES: 50}

CLAIMS = [
    Claim(
        id="growth-condition",
        statement="A finite class meets the growth condition: below its least gap, sfat_α is a "
        "constant of at most log2 |H|, so α sfat_α tends to 0 (GrowthRate must say so, and must "
        "judge other rates as their values do).",
        source=f"{PAPER}, Corollary 2",
        check=_check,
        listed=_classes_and_rates,
        generated=strategies.classes(),
        code=["dpspec.definitions._learnability.GrowthRate"],
        quick=Effort(generated=40, nontrivial=200, tagged=_RATES),
        thorough=Effort(generated=400, nontrivial=250, tagged=_RATES),
    ),
]
