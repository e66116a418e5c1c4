"""Choosing, from two samples, the events most likely to refute a claim."""

import math
from collections.abc import Iterator

import attrs
import numpy as np

from dpspec._blas import one_thread
from dpspec.audit._core.claim import PrivacyClaim
from dpspec.audit._core.event import Event
from dpspec.audit._core.feature import Feature
from dpspec.audit._sampling.table import Floats, Mask, OutputTable, aligned, is_residue_column

from .cells import Cells, Counts, best_sets, straightened, stretches
from .features import Candidates, candidates, rounded
from .power import discount, evidence_rate, log_ratio
from .scores import additive_score, linear_score

_LEAST_FOR_SCORES = 128
_SHORTLIST = 24
# Evidence, in nats, at which an event is worth a test at once.
CONVINCING = 5.0


@attrs.frozen
class Aim:
    """What events are chosen for: a test of `claim` at this `radius` with `draws` a side."""

    claim: PrivacyClaim
    draws: int
    radius: float


@attrs.frozen
class Find:
    """An event and its counts in n draws a side, which favour the second sample if `swapped`.

    `evidence` is in nats against the claim, less the cost of choosing the event. `margin` is a
    cautious forecast of the test's bound less the claimed ε, and `error` the standard error of
    its estimate. `contrast` is in nats against the two samples being alike.
    """

    event: Event
    swapped: bool
    first_hits: int
    second_hits: int
    n: int
    evidence: float
    margin: float
    error: float
    contrast: float


@attrs.frozen
class Finds:
    """The event that would refute the claim soonest, and the one that would bound ε highest."""

    surest: Find
    tightest: Find
    features: int
    varies: bool


@attrs.frozen(eq=False)
class _Family:
    """Candidate events on one feature: runs of its cells, or prefixes of an `order` of them.

    `modelled` has each event's log ratio by a model that fits all the cells, if there is one.
    """

    cells: Cells
    counts: Counts
    costs: Floats
    n: int
    runs: tuple[Counts, Counts, Mask] | None = None
    order: Counts | None = None
    modelled: Floats | None = None

    @property
    def is_discrete(self) -> bool:
        return self.cells.has_atoms or bool(self.cells.counts[:, -1].any())

    @property
    def is_plain(self) -> bool:
        columns = self.cells.feature.columns()
        return self.order is None and len(columns) == 1 and not is_residue_column(columns[0])

    def event(self, index: int) -> Event:
        if self.order is not None:
            size = index + 1
            covers_all = self.cells.counts.sum() == 2 * self.n
            if covers_all and 2 * size > len(self.order) + 1:
                return self.cells.event(self.order[size:], negated=True)
            return self.cells.event(self.order[:size], negated=False)
        assert self.runs is not None
        start, stop, negated = (each[index] for each in self.runs)
        return self.cells.event(np.arange(start, stop), negated=bool(negated))


def scan(
    first: OutputTable,
    second: OutputTable,
    aim: Aim,
    random: np.random.Generator,
    *,
    float_bits: bool,
) -> tuple[Finds, Finds | None]:
    """Return the best events on real numbers, and on float bits, for samples of one size."""
    first, second = aligned([first, second])
    with np.errstate(all="ignore"), one_thread():
        features = candidates(first, second)
        known = [{part: part.values(t) for part in features.parts} for t in (first, second)]

        def families(chosen: list[Feature], cost: float) -> Iterator[_Family]:
            for feature in chosen:
                values = feature.values(first, known[0]), feature.values(second, known[1])
                yield from _families(Cells.of(feature, *values), cost, random)

        parts = features.parts or [Feature("column", column=first.names[0])]
        crowd = math.log(len(parts) + len(features.summaries))
        plain = [*families(parts, crowd), *families(features.summaries, crowd + 0.5)]
        plain += _scored(features, (first, second), known)
        bits = [*families(features.bits, math.log(len(features.bits) + 1))] if float_bits else []
        return _best(plain, aim), _best(bits, aim, float_bits=True) if bits else None


def _families(cells: Cells, cost: float, random: np.random.Generator | None) -> Iterator[_Family]:
    n = cells.n
    count = len(cells.lows)
    ordered = not cells.feature.is_categorical
    starts, stops, negated, costs = stretches(count, ordered=ordered, windows=random is not None)
    totals = np.zeros((2, count + 2), dtype=np.intp)
    np.cumsum(cells.counts, axis=1, out=totals[:, 1:])
    inside = totals[:, stops] - totals[:, starts]
    counts = np.where(negated, n - inside, inside)
    yield _Family(cells, counts, costs + cost, n, runs=(starts, stops, negated))
    for side in cells.counts if ordered and random is not None else ():
        # Outside all that one input gave, as when the other's noise is far wider.
        filled = np.flatnonzero(side[:-1])
        if len(filled) and filled[0] > 0 and filled[-1] < count - 1:
            start, stop = filled[:1], filled[-1:] + 1
            outside = n - (totals[:, stop] - totals[:, start])
            yield _Family(cells, outside, np.array([cost + 0.7]), n, (start, stop, start > 0))
    if random is not None and cells.has_atoms and count > 3:
        order, crossed = best_sets(cells.counts, random)
        costs = np.full(count, cost + 1.0)
        yield _Family(cells, crossed[:, :-1], costs, n, order=order)
        yield _Family(cells, crossed[:, -1:] - crossed[:, -2::-1], costs, n, order=order[::-1])


def _scored(
    features: Candidates,
    tables: tuple[OutputTable, OutputTable],
    known: list[dict[Feature, Floats]],
) -> Iterator[_Family]:
    """Fit scores on the first half of the outputs, and count their thresholds on the second."""
    n = len(tables[0])
    if len(features.parts) < 2 or n < _LEAST_FOR_SCORES:
        return
    half = n // 2
    early = [[values[:half] for values in side.values()] for side in known]
    scores = [additive_score(list(known[0]), *early)]
    if len(features.numeric) > 1:
        linear = linear_score(features.numeric, *(table.rows(0, half) for table in tables))
        scores.append(linear and rounded(linear, features.dust * 16))
    for score in filter(None, scores):
        first, second = (
            score.values(table.rows(half, n), {f: values[half:] for f, values in side.items()})
            for table, side in zip(tables, known, strict=True)
        )
        [family] = _families(Cells.of(score, first, second), 1.0, None)
        expected = straightened(family.cells) if score is scores[0] else None
        if expected is not None and family.runs is not None:
            totals = np.concatenate([np.zeros((2, 1)), np.cumsum(expected, axis=1)], axis=1)
            inside = totals[:, family.runs[1]] - totals[:, family.runs[0]]
            family = attrs.evolve(family, modelled=np.abs(np.log(inside[0] / inside[1])))
        yield family


def _best(families: list[_Family], aim: Aim, *, float_bits: bool = False) -> Finds:
    sizes = [len(family.costs) for family in families]
    counts = np.concatenate([family.counts for family in families], axis=1).astype(np.float64)
    costs = np.concatenate([family.costs for family in families]) + 2.0
    n = np.repeat([float(family.n) for family in families], sizes)
    # Each event is weighed in the direction that its counts favour.
    swapped = counts[1] > counts[0]
    first, second = np.maximum(*counts), np.minimum(*counts)
    estimate, error, claimed = log_ratio(first, second, n, aim.claim)
    # Luck among many events is to be feared only where it is large beside the estimate.
    vagueness = np.minimum((12 * error / estimate) ** 2, 1.0)
    caution = 1 + (np.sqrt(2 * costs + 7) - 1) * vagueness + aim.radius * np.sqrt(n / aim.draws)
    margins = estimate - discount(first, second, error, caution, aim.claim) - claimed
    if aim.claim.delta == 0 and aim.claim.epsilon is not None:
        # A model that the bulk confirms vouches for events too rare to vouch for themselves.
        modelled = np.concatenate(
            [np.full(len(f.costs), np.nan) if f.modelled is None else f.modelled for f in families]
        )
        agreed = (np.abs(modelled - estimate) < 2 * error) & (5 * error < modelled)
        vouched = (2 * modelled + estimate) / 3 - (1 + aim.radius * np.sqrt(n / aim.draws)) * error
        margins = np.where(agreed, np.maximum(vouched - claimed, margins), margins)
    contrasts = (first - second) ** 2 / ((first + second) * (2 - (first + second) / n) + 1) - costs
    surprise = (estimate - claimed) / error
    plain = np.repeat([family.is_plain for family in families], sizes)
    rankings = surprise, margins, contrasts, np.where(plain, surprise, -np.inf)
    shortlist = np.concatenate([_top(ranking) for ranking in rankings])
    # Far more faults make an outcome impossible on one side than luck does.
    discrete = np.repeat([family.is_discrete for family in families], sizes)
    evidence = 1.0 * (discrete & (second == 0)) - costs
    rates = evidence_rate(
        first[shortlist] / n[shortlist], second[shortlist] / n[shortlist], aim.claim
    )
    evidence[shortlist] += n[shortlist] * rates
    starts = np.cumsum([0, *sizes])

    def find(index: int) -> Find:
        family = int(np.searchsorted(starts, index, side="right")) - 1
        event = families[family].event(index - int(starts[family]))
        return Find(
            attrs.evolve(event, float_bits=float_bits),
            bool(swapped[index]),
            int(first[index]),
            int(second[index]),
            int(n[index]),
            float(evidence[index]),
            float(margins[index]),
            float(error[index]),
            float(contrasts.max()),
        )

    tightest = find(int(np.argmax(margins)))
    hopeful = shortlist[rates > 0]
    # An event that is easy to say is worth some more draws.
    worth = evidence[hopeful] * np.where(plain[hopeful] & (evidence[hopeful] > 0), 2.5, 1)
    surest = find(int(hopeful[np.argmax(worth)])) if len(hopeful) else tightest
    if evidence.max() > CONVINCING > surest.evidence:
        surest = find(int(np.argmax(evidence)))
    features = len({family.cells.feature for family in families})
    return Finds(surest, tightest, features, varies=bool(np.any((first > 0) & (second < n))))


def _top(values: Floats) -> Counts:
    if len(values) <= _SHORTLIST:
        return np.arange(len(values))
    return np.sort(np.argpartition(-values, _SHORTLIST)[:_SHORTLIST])
