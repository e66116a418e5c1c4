"""A pair and an event that look worth a test, and how long that test should be."""

import math
from typing import Any, Protocol

import attrs

from dpspec._claim.claim import PrivacyClaim
from dpspec.audit._core.bounds import radius
from dpspec.audit._core.event import Event
from dpspec.domains._base import Pair

from .events.power import deviation, evidence_of_one_draw

# A candidate is picked for its counts, which therefore overstate it by about this many standard
# deviations. They seldom overstate its evidence by more than the second factor.
_SELECTION_BIAS, _MAX_OVERESTIMATE = 0.7, 4


class SavedWitness(Protocol):
    """What the search reads of an earlier audit's witness."""

    @property
    def first(self) -> list[Any]: ...
    @property
    def second(self) -> list[Any]: ...
    @property
    def event(self) -> Event: ...
    @property
    def first_hits(self) -> int: ...
    @property
    def second_hits(self) -> int: ...
    @property
    def draws(self) -> int: ...


@attrs.frozen
class Candidate:
    """An event thought too likely on `pair[0]`, with the search's counts. No test uses those."""

    pair: Pair
    event: Event
    first_hits: int
    second_hits: int
    n: int

    def rate(self, claim: PrivacyClaim, deviations: float = 0.0) -> float:
        """Return the evidence in nats per draw, once each count is weakened by `deviations`."""
        first = self.first_hits - deviations * deviation(self.first_hits, self.n)
        second = self.second_hits + deviations * deviation(self.second_hits, self.n)
        p, q = (min(max(hits / self.n, 0.0), 1.0) for hits in (first, second))
        return evidence_of_one_draw(p, q, claim)

    def draws_needed(self, claim: PrivacyClaim, error: float) -> float:
        """Return how many draws a side should refute the claim, allowing for selection bias."""
        rate = max(self.rate(claim, _SELECTION_BIAS), self.rate(claim) / _MAX_OVERESTIMATE)
        return (radius(error) + 1) ** 2 / 2 / rate if rate > 0 else math.inf

    def draws_at_best(self, claim: PrivacyClaim, error: float) -> float:
        """Return how many would do so half of the time, if the counts are exactly right."""
        rate = self.rate(claim)
        return radius(error) ** 2 / 2 / rate if rate > 0 else math.inf
