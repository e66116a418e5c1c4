"""Group-privacy search: among inputs several steps apart, where a small ε is easier to see.

An event whose probability changes by a factor e^ε at one step mostly changes by about e^(kε) over
k like steps, which shows in 1/k² of the draws. The middle step then inherits the event. A
mechanism need not be so smooth, so the forecast is checked on the real pair before it is trusted.
"""

import itertools
import math
from collections.abc import Iterator
from random import Random
from typing import Any

import attrs
import numpy as np

from dpspec._claim.claim import PrivacyClaim
from dpspec.audit._sampling.budget import Allowance
from dpspec.domains._base import Domain, Pair

from .events.power import log_ratio
from .halving import Halving
from .planning import Candidate
from .trials import PairTrial, PairTrials

# A group has an odd number of steps, which together claim about this much.
_MIN_STEPS, _MAX_STEPS, _GROUP_EPSILON = 3, 7, 0.8
# A larger δ grows too fast over a group to leave anything to see.
_MAX_DELTA = 1e-3
_PAIRS = 24
# The rest of the allowance checks the forecast, which fails on too few hits or too many deviations.
_SEARCH_SHARE, _MIN_HITS, _MAX_SHORTFALL = 0.85, 10, 2.5
# How far, as a share, the middle step is expected to stray from the average of all.
_STEP_VARIATION = 0.1


@attrs.frozen
class Forecast:
    """A candidate on real neighbours, and by how much its bound should exceed the claim."""

    candidate: Candidate
    margin: float


@attrs.define
class _Groups(Domain):
    """The pairs of a domain, each extended to `steps` steps. These are not neighbours."""

    inner: Domain
    steps: int
    middles: dict[Pair, Pair] = attrs.field(factory=dict)

    def __str__(self) -> str:
        return str(self.inner)

    def data(self, key: Any) -> list[Any]:
        return self.inner.data(key)

    def are_neighbours(self, first: Any, second: Any) -> bool:
        return False

    def key_of(self, data: list[Any]) -> None:
        return None

    def pairs(self, random: Random) -> Iterator[Pair]:
        for pair in itertools.islice(self.inner.pairs(random), 4 * _PAIRS):
            if found := self.inner.as_group(pair, self.steps):
                middle, ends = found
                self.middles.update({ends: middle, ends[::-1]: middle[::-1]})
                yield ends


def group_forecast(neighbours: PairTrials, allowance: Allowance) -> Forecast | None:
    """Return the best candidate that groups give, if the claim is small enough to need them."""
    epsilon = neighbours.claim.epsilon
    if epsilon is None or neighbours.claim.delta > _MAX_DELTA or neighbours.sampler.is_wide:
        return None
    steps = min(int(_GROUP_EPSILON / max(epsilon, 1e-9)), _MAX_STEPS)
    domain = _Groups(neighbours.domain, steps - 1 + steps % 2)
    if steps < _MIN_STEPS:
        return None
    trials = PairTrials(
        domain,
        PrivacyClaim(epsilon * domain.steps),
        neighbours.sampler,
        neighbours.random,
        neighbours.radius * domain.steps,
        float_bits=False,
        limit=_PAIRS,
        store=neighbours.store,
    )
    if not trials.proposed(1):
        return None
    for _ in Halving(trials, neighbours.sampler.whole.part).round(allowance.part(_SEARCH_SHARE)):
        pass
    return _checked(trials.best(), domain, neighbours, allowance)


def _checked(
    group: PairTrial, domain: _Groups, neighbours: PairTrials, allowance: Allowance
) -> Forecast | None:
    """Weigh the forecast for the middle step against draws on it."""
    if (candidate := group.tightest()) is None:
        return None
    pair, claim = domain.middles[candidate.pair], neighbours.claim
    cost = neighbours.sampler.pair_cost
    n = min(allowance.buys(cost(pair)) // 2, neighbours.store.largest_sample)
    samples = neighbours.store.samples(pair, n, allowance)
    if (n := min(len(samples.get(key, ())) for key in pair)) == 0:
        return None
    columns = candidate.event.feature.columns()
    hits = [
        int(candidate.event.hits(samples[k].rows(0, n).with_names(columns)).sum()) for k in pair
    ]
    seen, seen_error = _estimate(hits[0], hits[1], n, claim)
    total, total_error = _estimate(candidate.first_hits, candidate.second_hits, candidate.n, claim)
    expected = (total - total_error) / domain.steps
    expected_error = math.hypot(total_error / domain.steps, _STEP_VARIATION * expected)
    least_plausible = expected - _MAX_SHORTFALL * math.hypot(expected_error, seen_error)
    if seen < least_plausible or min(hits) < _MIN_HITS:
        return None
    variance = expected_error**2 + seen_error**2
    estimate = expected + (seen - expected) * expected_error**2 / variance
    final = max(neighbours.sampler.whole.buys(cost(pair)) // 2, 1)
    margin = estimate - neighbours.radius * seen_error * math.sqrt(n / final) - (claim.epsilon or 0)
    # Counts in the forecast's proportion, scaled up so that no allowance is made for their noise.
    scale = 100
    second = (hits[0] + hits[1]) * scale / (1 + math.exp(estimate))
    counts = min(round(second * math.exp(estimate)), n * scale), round(second), n * scale
    return Forecast(Candidate(pair, candidate.event, *counts), margin)


def _estimate(first: int, second: int, n: int, claim: PrivacyClaim) -> tuple[float, float]:
    estimate, error, _ = log_ratio(np.array([first]), np.array([second]), np.array([n]), claim)
    return float(estimate[0]), float(error[0])
