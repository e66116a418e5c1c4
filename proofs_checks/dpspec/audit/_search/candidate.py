"""A pair and an event that look worth a test, and how long that test should be."""

import math
from typing import Any, Protocol

import attrs

from dpspec._claim.claim import PrivacyClaim
from dpspec.audit._core.bounds import radius
from dpspec.audit._core.event import Event
from dpspec.domains._base import Pair

from .events.power import deviation, evidence_of_one_draw

# The counts that picked a candidate flatter it by about so many deviations, but seldom by more
# than this factor in evidence.
_USUAL_LUCK, _MAX_FLATTERY = 0.7, 4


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

    def rate(self, claim: PrivacyClaim, luck: float = 0.0) -> float:
        """Return the nats against the claim in one draw a side, less `luck` deviations a count."""
        first = self.first_hits - luck * deviation(self.first_hits, self.n)
        second = self.second_hits + luck * deviation(self.second_hits, self.n)
        p, q = (min(max(hits / self.n, 0.0), 1.0) for hits in (first, second))
        return evidence_of_one_draw(p, q, claim)

    def draws_needed(self, claim: PrivacyClaim, error: float) -> float:
        """Return how many draws a side should refute the claim, if the counts flatter a little."""
        rate = max(self.rate(claim, _USUAL_LUCK), self.rate(claim) / _MAX_FLATTERY)
        return (radius(error) + 1) ** 2 / 2 / rate if rate > 0 else math.inf

    def draws_at_best(self, claim: PrivacyClaim, error: float) -> float:
        """Return how many would do so half of the time, if the counts are exactly right."""
        rate = self.rate(claim)
        return radius(error) ** 2 / 2 / rate if rate > 0 else math.inf
