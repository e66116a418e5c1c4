"""Choosing, among many events and their counts, those most likely to refute a claim."""

import attrs
import numpy as np

from dpspec._claim.claim import MAX_EPSILON, PrivacyClaim
from dpspec._values.names import is_residue_column
from dpspec.audit._core.event import Event
from dpspec.audit._core.feature import Floats, Mask

from .cells import Cells, Counts
from .power import discount, evidence_rate, log_ratio

# Evidence, in nats, at which an event is worth a test at once, and at which it is worth a last try.
STRONG_EVIDENCE, WEAK_EVIDENCE = 5.0, -1.5

# Evidence is worked out only for the best events of each quicker ranking.
_SHORTLIST = 24
# The nats that every event pays for being chosen, and that a forecast pays for the choice of pair.
_BASE_COST, _PAIR_COST = 2.0, 3.5
# The best of many estimates is biased upwards, which matters below this many standard errors.
_CLEAR_ESTIMATE = 12
# A model's estimate is used within so many standard errors of the count's, and so many from 0.
_MODEL_AGREES, _MODEL_IS_CLEAR = 2, 5
# An outcome that one input never gave is far more often due to a bug than to chance.
_IMPOSSIBLE_BONUS = 1.0
# An event that is easy to describe is preferred even if it needs this many times the draws.
_SIMPLE_EVENT_FACTOR = 2.5


@attrs.frozen
class Objective:
    """What events are chosen for: a test of `claim` at this `radius` with `draws` a side."""

    claim: PrivacyClaim
    draws: int
    radius: float


@attrs.frozen
class ScoredEvent:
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
class BestEvents:
    """The `surest` event would refute the claim soonest, and the `tightest` bound ε highest."""

    surest: ScoredEvent
    tightest: ScoredEvent
    features: int
    varies: bool


@attrs.frozen(eq=False)
class EventFamily:
    """Candidate events on one feature: runs of its cells, or prefixes of an `order` of them.

    `modelled` has each event's log ratio by a model that fits all the cells, if there is one.
    """

    cells: Cells
    counts: Counts
    costs: Floats
    runs: tuple[Counts, Counts, Mask] | None = None
    order: Counts | None = None
    modelled: Floats | None = None

    @property
    def is_discrete(self) -> bool:
        return self.cells.has_atoms or bool(self.cells.counts[:, -1].any())

    @property
    def is_simple(self) -> bool:
        columns = self.cells.feature.columns()
        return self.order is None and len(columns) == 1 and not is_residue_column(columns[0])

    def event(self, index: int) -> Event:
        if self.order is not None:
            size = index + 1
            covers_all = self.cells.counts.sum() == 2 * self.cells.n
            if covers_all and 2 * size > len(self.order) + 1:
                return self.cells.event(self.order[size:], negated=True)
            return self.cells.event(self.order[:size], negated=False)
        assert self.runs is not None
        start, stop, negated = (each[index] for each in self.runs)
        return self.cells.event(np.arange(start, stop), negated=bool(negated))


def best_of(
    families: list[EventFamily], objective: Objective, *, float_bits: bool = False
) -> BestEvents | None:
    """Return the best events, or None if each is always or never true, and not worth a test."""
    sizes = [len(family.costs) for family in families]
    counts = np.concatenate([family.counts for family in families], axis=1).astype(np.float64)
    costs = np.concatenate([family.costs for family in families]) + _BASE_COST
    n = np.repeat([float(family.cells.n) for family in families], sizes)
    # Each event is weighed in the direction that its counts favour.
    swapped = counts[1] > counts[0]
    first, second = np.maximum(*counts), np.minimum(*counts)
    varies = (first > 0) & (second < n)
    if not varies.any():
        return None
    estimate, error, claimed = log_ratio(first, second, n, objective.claim)
    test_caution = 1 + objective.radius * np.sqrt(n / objective.draws)
    uncertainty = np.minimum((_CLEAR_ESTIMATE * error / estimate) ** 2, 1.0)
    caution = test_caution + (np.sqrt(2 * (costs + _PAIR_COST)) - 1) * uncertainty
    bounds = estimate - discount(first, second, error, caution, objective.claim)
    if objective.claim.delta == 0 and objective.claim.epsilon is not None:
        bounds = np.fmax(bounds, _model_estimates(families, estimate, error) - test_caution * error)
    chi_squares = (first - second) ** 2 / ((first + second) * (2 - (first + second) / n) + 1)
    contrasts = np.where(varies, chi_squares - costs, -np.inf)
    margins = np.where(
        varies & (bounds > 0), bounds - claimed, _no_bound_margins(contrasts, objective.claim)
    )
    z_scores = (estimate - claimed) / error
    plain = np.repeat([family.is_simple for family in families], sizes)
    rankings = z_scores, margins, contrasts, np.where(plain, z_scores, -np.inf)
    shortlist = np.concatenate([_top(ranking) for ranking in rankings])
    discrete = np.repeat([family.is_discrete for family in families], sizes)
    evidence = np.where(discrete & (second == 0), _IMPOSSIBLE_BONUS, 0.0) - costs
    rates = evidence_rate(
        first[shortlist] / n[shortlist], second[shortlist] / n[shortlist], objective.claim
    )
    evidence[shortlist] += n[shortlist] * rates
    starts = np.cumsum([0, *sizes])

    def scored(index: int) -> ScoredEvent:
        family = int(np.searchsorted(starts, index, side="right")) - 1
        event = families[family].event(index - int(starts[family]))
        return ScoredEvent(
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

    tightest = scored(int(np.argmax(margins)))
    refuting = shortlist[rates > 0]
    worth = evidence[refuting] * np.where(
        plain[refuting] & (evidence[refuting] > 0), _SIMPLE_EVENT_FACTOR, 1
    )
    surest = scored(int(refuting[np.argmax(worth)])) if len(refuting) else tightest
    if evidence.max() > STRONG_EVIDENCE > surest.evidence:
        surest = scored(int(np.argmax(evidence)))
    features = len({family.cells.feature for family in families})
    return BestEvents(surest, tightest, features, varies=True)


def _model_estimates(families: list[EventFamily], estimate: Floats, error: Floats) -> Floats:
    """Return estimates of ε for rare events, from a model that fits the common outputs too."""
    modelled = np.concatenate(
        [np.full(len(f.costs), np.nan) if f.modelled is None else f.modelled for f in families]
    )
    near = np.abs(modelled - estimate) < _MODEL_AGREES * error
    clear = modelled > _MODEL_IS_CLEAR * error
    return np.where(near & clear, (2 * modelled + estimate) / 3, np.nan)


def _no_bound_margins(contrasts: Floats, claim: PrivacyClaim) -> Floats:
    """Margins for events that promise no bound: below any other, and in order of contrast.

    By their forecasts, the events that are nearly always true would come first.
    """
    return no_bound_margin(claim) + 0.5 + np.arctan(contrasts) / np.pi


def no_bound_margin(claim: PrivacyClaim) -> float:
    return -min(float(claim.implied_pairs()[0][-1]), MAX_EPSILON) - 1


def _top(values: Floats) -> Counts:
    if len(values) <= _SHORTLIST:
        return np.arange(len(values))
    return np.sort(np.argpartition(-values, _SHORTLIST)[:_SHORTLIST])
