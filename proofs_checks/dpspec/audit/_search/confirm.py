"""Testing one pair and one event on fresh draws. Only this decides a verdict.

The pair, the event, δ, the sizes at which to look and the error given to each look are all fixed
before the first draw. Stopping sooner, for any reason, only skips looks.
"""

import math
from collections.abc import Iterator, Sequence
from random import Random

import attrs
import numpy as np

from dpspec.audit._core.bounds import epsilon_lower, radius
from dpspec.audit._core.claim import PrivacyClaim
from dpspec.audit._core.event import Event
from dpspec.audit._core.independence import Tally
from dpspec.audit._domains.base import Domain, Pair
from dpspec.audit._report.event_words import event_words
from dpspec.audit._report.report import Witness
from dpspec.audit._sampling.budget import Allowance
from dpspec.audit._sampling.sampler import Sampler
from dpspec.audit._sampling.table import OutputTable, joined

from .events.power import evidence_rate

_BLOCKS = 10
_PLOTTED_VALUES, _PLOTTED_ROWS = 400_000, 20_000


@attrs.frozen
class Lead:
    """An event thought too likely on `pair[0]`, with the counts that suggested it."""

    pair: Pair
    event: Event
    first_hits: int
    second_hits: int
    n: int

    def draws_needed(self, claim: PrivacyClaim, error: float) -> float:
        """Return how many draws a side should refute the claim, if the counts flatter a little."""
        p = max(self.first_hits - 0.7 * _deviation(self.first_hits, self.n), 0.0) / self.n
        q = (self.second_hits + 0.7 * _deviation(self.second_hits, self.n)) / self.n
        rate = max(_rate(claim, p, q), _rate(claim, *self.rates) / 4)
        return (radius(error) + 1) ** 2 / 2 / rate if rate > 0 else math.inf

    def draws_at_best(self, claim: PrivacyClaim, error: float) -> float:
        """Return how many would do so half of the time, if the counts are exactly right."""
        rate = _rate(claim, *self.rates)
        return radius(error) ** 2 / 2 / rate if rate > 0 else math.inf

    @property
    def rates(self) -> tuple[float, float]:
        return self.first_hits / self.n, self.second_hits / self.n


def _deviation(hits: int, n: int) -> float:
    return math.sqrt((hits + 0.5) * (n - hits + 0.5) / (n + 1))


def _rate(claim: PrivacyClaim, p: float, q: float) -> float:
    with np.errstate(all="ignore"):
        return float(evidence_rate(np.array([p]), np.array([q]), claim)[0])


@attrs.frozen
class Look:
    draws: int
    error: float


def looks(sizes: Sequence[float], weights: Sequence[float], error: float) -> list[Look]:
    """Return looks at these sizes, among which `error` is split in proportion to the weights."""
    shares: dict[int, float] = {}
    for size, weight in zip(sizes, weights, strict=True):
        draws = max(int(size), 1)
        shares[draws] = shares.get(draws, 0.0) + weight / sum(weights)
    return [Look(draws, error * shares[draws]) for draws in sorted(shares)]


@attrs.frozen
class Result:
    """A finished look: its witness, the error it was given, and some outputs to plot."""

    witness: Witness
    error: float
    outputs: tuple[OutputTable, OutputTable]

    @property
    def margin(self) -> float:
        return self.witness.epsilon_lower - self.witness.epsilon


@attrs.frozen
class Confirmer:
    domain: Domain
    claim: PrivacyClaim
    sampler: Sampler
    random: Random

    def results(self, lead: Lead, plan: list[Look], allowance: Allowance) -> Iterator[Result]:
        """Yield the result of each look that the allowance lets finish."""
        if not self.domain.are_neighbours(*lead.pair):
            raise RuntimeError(
                f"The search proposed inputs that are no neighbours in {self.domain}."
            )
        epsilon, delta = self.claim.tightest_at((lead.second_hits + 0.5) / (lead.n + 1))
        tallies = {key: Tally() for key in lead.pair}
        kept: dict[object, list[OutputTable]] = {key: [] for key in lead.pair}
        wanted = lead.event.feature.columns()
        room = min(_PLOTTED_ROWS, _PLOTTED_VALUES // len(wanted))
        done = 0
        for look in plan:
            orders = self._orders(lead.pair, look.draws - done, _BLOCKS // 2 if done else _BLOCKS)
            # A few whole outputs come first, since their labels help to put the event in words.
            for key, table in self.sampler.draw(orders, allowance, wanted if done > 100 else None):
                if table is None:
                    return
                if (short := room - sum(map(len, kept[key]))) > 0:
                    kept[key].append(_start_of(table, short, wanted))
                tallies[key].add(lead.event.hits(table))
            if any(tally.draws != look.draws for tally in tallies.values()):
                return
            for tally in tallies.values():
                tally.check()
            done = look.draws
            hits = [tally.hits for tally in tallies.values()]
            first, second = (joined(kept[key]) for key in lead.pair)
            event = attrs.evolve(lead.event, words=event_words(lead.event, joined([first, second])))
            bound = epsilon_lower(hits[0], hits[1], done, delta, look.error)
            data = [self.domain.data(key) for key in lead.pair]
            witness = Witness(
                data[0], data[1], event, hits[0], hits[1], done, bound, epsilon, delta
            )
            yield Result(witness, look.error, (first, second))

    def rehearsed(self, lead: Lead, n: int, allowance: Allowance) -> Lead | None:
        """Return the lead with n more draws a side counted, unless they show it to be luck.

        This spends no error, since it can only prevent a test.
        """
        if 2 * n > allowance.buys(self.sampler.pair_cost(lead.pair)):
            return lead
        tallies = {key: Tally() for key in lead.pair}
        orders = self._orders(lead.pair, n, 1)
        for key, table in self.sampler.draw(orders, allowance, lead.event.feature.columns()):
            if table is not None:
                tallies[key].add(lead.event.hits(table))
        if any(tally.draws != n for tally in tallies.values()):
            return lead
        first, second = (tally.hits for tally in tallies.values())
        if _rate(self.claim, first / n, second / n) < _rate(self.claim, *lead.rates) / 10:
            return None
        hits = lead.first_hits + first, lead.second_hits + second
        return Lead(lead.pair, lead.event, *hits, lead.n + n)

    def _orders(self, pair: Pair, count: int, blocks: int) -> Iterator[tuple[object, int]]:
        """Alternate between the inputs in blocks, so that any drift in time reaches both alike."""
        block = -(-count // blocks)
        while count > 0:
            size = min(count, block, *map(self.sampler.request_size, pair))
            yield from ((key, size) for key in self.random.sample(pair, 2))
            count -= size

    def is_futile(self, result: Result, last: Look) -> bool:
        """Return whether even a lucky reading of the counts so far would fail the last look."""
        witness = result.witness
        p, q = witness.first_hits / witness.draws, witness.second_hits / witness.draws
        luck = [
            _deviation(hits, witness.draws) for hits in (witness.first_hits, witness.second_hits)
        ]
        p, q = min(p + luck[0] / witness.draws, 1.0), max(q - luck[1] / witness.draws, 0.0)
        return last.draws * _rate(self.claim, p, q) < radius(last.error) ** 2 / 2


def _start_of(table: OutputTable, rows: int, wanted: tuple[str, ...]) -> OutputTable:
    names = wanted + tuple(n for n in ("<output>",) if n not in wanted)
    start = table.rows(0, rows).with_names(names)
    return OutputTable(names, start.values.copy(), table.labels)
