"""The course of an audit: when to search, what to test, and with how much of the error.

Every test takes its error from one ErrorBudget before its first draw, so the chance that any of
them raises a false alarm is at most 1 - confidence, however the tests were chosen.
"""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from random import Random

import attrs

from ._bounds import radius
from ._budget import Allowance, ErrorBudget, Meter
from ._claim import Claim
from ._confirm import Confirmer, Lead, Look, Result, looks
from ._domains.base import Domain
from ._drawing import Drawer
from ._events.scan import CONVINCING
from ._magnifier import Forecast, forecast
from ._options import Options
from ._outputs import CouldNotTest
from ._report import Progress, Witness
from ._sampler import Sampler
from ._search import Search
from ._trials import Trial, Trials

# The share of the budget spent by the end of each quick round of the search.
_ROUNDS = (0.02, 0.1)
# Shares of what is left by then.
_WIDE_SEARCH = 0.3
_FEWEST_BATCHED, _FEW_DRAWS = 5000, 20_000
_SEARCH_FOR_BOUND = 0.25
_MAGNIFIED = 0.2
# Evidence, in nats, at which a pair is worth a last try.
_FAINT = -1.5
_PROGRESS_SECONDS = 0.2


class Engine:
    def __init__(
        self,
        domain: Domain,
        claim: Claim,
        options: Options,
        drawer: Drawer,
        progress: Callable[[Progress], None] | None,
    ) -> None:
        self.results: list[Result] = []
        self.notes: list[str] = []
        self.meter = Meter()
        self._domain, self._claim, self._options, self._progress = domain, claim, options, progress
        self._started = time.perf_counter()
        self._reported = -math.inf
        self._phase = "searching"
        self._whole = Allowance.of(self.meter, options.max_draws, options.max_seconds)
        self._errors = ErrorBudget(1 - options.confidence)
        random = Random(options.seed)
        self.sampler = Sampler(domain, drawer, self._whole, self._report_progress)
        self._confirmer = Confirmer(domain, claim, self.sampler, random)
        self.trials = Trials(
            domain,
            claim,
            self.sampler,
            random,
            final=self._whole,
            radius=radius(self._errors.left / 2),
            float_bits=options.float_bits,
            limit=min(max(options.max_draws // (800 if options.batched else 100), 48), 2000),
        )
        self._search = Search(self.trials, keeps_first=options.stop_early)
        self._bits_trial: Trial | None = None
        self._forecast: Forecast | None = None

    def best(self, *, bits: bool | None = None) -> Result | None:
        """Return the test that came off worst for the claim, among those of the given kind."""
        kind = [r for r in self.results if bits in (None, r.witness.event.float_bits)]
        return max(kind, key=lambda result: (result.margin, result.witness.draws), default=None)

    def refutation(self, *, bits: bool) -> Result | None:
        best = self.best(bits=bits)
        return best if best is not None and best.witness.refutes else None

    def run(self, saved: Sequence[Witness]) -> None:
        for lead in self._leads_of(saved):
            self._test(lead, self._whole.part(0.3 / len(saved)))
            if self._options.stop_early and self.refutation(bits=lead.event.float_bits):
                return
        if self._options.stop_early:
            self._seek_violation()
        else:
            self._seek_bound()
        self._check_that_it_works()

    def replay(self, witness: Witness) -> None:
        [lead] = self._leads_of([witness])
        self.trials.add(lead.pair, 0).gap_n = 1
        if self._options.stop_early:
            self._test(lead, self._whole.part(0.8), share=0.8)
        if not self.refutation(bits=lead.event.float_bits):
            brief = Allowance.of(
                self.meter, min(8 * witness.draws, self._whole.draws), self._whole.seconds
            )
            self._measure(lead, brief if self._options.stop_early else self._whole)
        self._check_that_it_works()

    def _leads_of(self, saved: Sequence[Witness]) -> Iterator[Lead]:
        for witness in saved:
            pair = self._domain.key_of(witness.first), self._domain.key_of(witness.second)
            if witness.event.float_bits and not self._options.float_bits:
                continue
            if None in pair or not self._domain.are_neighbours(*pair):
                self.notes.append("A saved witness was skipped: it may lie outside the domain.")
                continue
            self.trials.add(pair, 0)
            self.sampler.samples(pair, 2, self._whole.part(0.1))
            counts = witness.first_hits, witness.second_hits, max(witness.draws, 1)
            yield Lead(pair, witness.event, *counts)

    def _seek_violation(self) -> None:
        for _ in self._steps():
            if self.refutation(bits=False):
                return
        if self._bits_trial:
            self._sharpen_bits(self._bits_trial, self._whole.part(0.25, seconds=2.0))
        else:
            self._measure_the_best(self._whole)

    def _steps(self) -> Iterator[None]:
        """Search and test, yielding whenever a violation may have been confirmed."""
        for share in _ROUNDS:
            # A round of so few batched draws would cost far more to analyse than to draw.
            if self._options.batched and share * self._options.max_draws < _FEWEST_BATCHED:
                continue
            yield from map(self._pursue, self._search.round(self._until(share)))
            self._give_up_if_all_raise()
            # Past a leak in the bits, search only for a while for one that it would hide.
            if self._bits_trial and share > _ROUNDS[0] and self.meter.draws > _FEW_DRAWS:
                yield self._try_hunches(_FAINT, 0.15)
                return
        self._forecast = forecast(self.trials, self._whole.part(_MAGNIFIED))
        if self._forecast and self._forecast.margin > 0:
            yield self._test(self._forecast.lead, self._whole.part(0.9), share=0.4)
        yield from map(self._pursue, self._search.round(self._whole.part(_WIDE_SEARCH)))
        self._give_up_if_all_raise()
        yield self._try_hunches(_FAINT, 0.85)
        if not self._bits_trial:
            yield from map(self._pursue, self._search.deepen(self._whole.part(0.5)))
            yield self._try_hunches(_FAINT, 0.9)

    def _seek_bound(self) -> None:
        for trial in self._search.round(self._until(_SEARCH_FOR_BOUND)):
            self._pursue_bits(trial)
        self._give_up_if_all_raise()
        self._forecast = forecast(self.trials, self._whole.part(_MAGNIFIED))
        hopeful = max(self.trials.best().margin, self._forecast.margin if self._forecast else 0) > 0
        if not hopeful:
            self._try_hunches(CONVINCING, 0.5)
        if self._bits_trial is None:
            self._measure_the_best(self._whole)
            return
        if hopeful:
            self._measure_the_best(self._whole.part(0.9))
        if not self.refutation(bits=False):
            self._sharpen_bits(self._bits_trial, self._whole)

    def _until(self, share: float) -> Allowance:
        self._phase = "searching"
        deadline = self._started + share * self._options.max_seconds
        return Allowance(self.meter, int(share * self._options.max_draws), deadline)

    def _pursue(self, trial: Trial) -> None:
        """Test a pair with strong evidence, in its simplest form if that holds up."""
        if trial.plain is None or trial.evidence < CONVINCING or trial.tested_at >= trial.n:
            self._pursue_bits(trial)
            return
        if not self._affords(trial.lead(trial.plain.surest), self._whole.part(0.7)):
            return
        for each in dict.fromkeys([self._shrunk(trial, bits=False), trial]):
            if each.plain is not None and not self.refutation(bits=False):
                each.tested_at = each.n
                self._test(each.lead(each.plain.surest), self._whole.part(0.7))

    def _pursue_bits(self, trial: Trial, share: float = 0.05) -> None:
        if not self.trials.float_bits or trial.bits is None or trial.tested_at >= trial.n:
            return
        # Whatever shows in the values shows in their bits too, and is better said of the values.
        if trial.bits.surest.evidence < max(CONVINCING, 2 * trial.evidence):
            return
        if not self._affords(trial.lead(trial.bits.surest), self._whole.part(share)):
            return
        simple = self._shrunk(trial, bits=True)
        self._test(simple.lead((simple.bits or trial.bits).surest), self._whole.part(0.7))
        if self.refutation(bits=True):
            self._bits_trial, self.trials.float_bits = simple, False

    def _affords(self, lead: Lead, allowance: Allowance) -> bool:
        needed = lead.draws_needed(self._claim, self._errors.left * self._errors.usual_share)
        return needed <= allowance.buys(self.sampler.pair_cost(lead.pair))

    def _shrunk(self, trial: Trial, *, bits: bool) -> Trial:
        self._phase = "shrinking"
        spent = time.perf_counter() - self._started
        return self._search.shrunk(trial, self._whole.part(0.15, seconds=spent + 2), bits=bits)

    def _try_hunches(self, least: float, share: float) -> None:
        """Test the few pairs with the most evidence, giving each up as soon as it fades."""
        allowance = self._whole.part(share)
        untested = [t for t in self.trials if t.tested_at < t.n and t.evidence > least]
        deepest = max((trial.n for trial in untested), default=1)
        untested.sort(
            key=lambda trial: math.log(deepest / trial.n * (trial.rank + 1) ** 0.5) - trial.evidence
        )
        for turn, trial in enumerate(untested[:2]):
            if trial.plain is not None and not self.refutation(bits=False):
                trial.tested_at = trial.n
                self._test(trial.lead(trial.plain.surest), allowance, share=0.4 / (turn + 1))
        if not self.refutation(bits=False):
            self._pursue_bits(max(self.trials, key=lambda trial: trial.bits_evidence), 1.0)

    def _test(self, lead: Lead, allowance: Allowance, share: float | None = None) -> None:
        """Test until the claim is refuted, or until it is plain that this lead will not do it."""
        most = allowance.buys(self.sampler.pair_cost(lead.pair) * 1.1) // 2
        if most == 0:
            return
        self._phase = "confirming"
        error = self._errors.take(share or self._errors.usual_share)
        needed = lead.draws_needed(self._claim, error / 5)
        # A few more draws than are needed make a more telling bound, if they cost next to nothing.
        last = min(max(4 * needed, min(4096, most / 50)), most)
        plan = looks([last / 16, last / 8, last / 4, last / 2, last], [1, 2, 3, 3, 5], error)
        for result in self._confirmer.results(lead, plan, allowance):
            self.results.append(result)
            if result.witness.refutes or self._confirmer.is_futile(result, plan[-1]):
                break
        self._phase = "searching"

    def _measure_the_best(self, allowance: Allowance) -> None:
        if not any(trial.plain for trial in self.trials):
            self.trials.assess(self.trials.proposed(1), 4, self._with_grace(allowance).part(0.5))
        best = self.trials.best()
        if self._forecast and self._forecast.margin > best.margin:
            self._measure(self._forecast.lead, allowance)
        elif best.plain is not None:
            self._measure(best.lead(best.plain.tightest), allowance)

    def _sharpen_bits(self, trial: Trial, allowance: Allowance) -> None:
        self.trials.float_bits = True
        n = allowance.buys(self.sampler.pair_cost(trial.pair)) // 10
        self.trials.assess([trial], min(n, self.sampler.most_rows), allowance)
        if trial.bits is not None:
            self._measure(trial.lead(trial.bits.tightest), allowance)

    def _with_grace(self, allowance: Allowance) -> Allowance:
        """Add a little time if the search overran, since an audit with no test says nothing."""
        if self.results:
            return allowance
        least = time.perf_counter() + 0.1 * self._options.max_seconds
        return attrs.evolve(allowance, deadline=max(allowance.deadline, least))

    def _measure(self, lead: Lead, allowance: Allowance) -> None:
        """Spend the allowance on the highest bound that one lead gives."""
        self._phase = "confirming"
        for _ in range(2):  # once more if a batch raised before the first look
            allowance = self._with_grace(allowance)
            before = len(self.results)
            if plan := self._plan_to_spend(lead, allowance):
                # One by one, so that Ctrl-C keeps the looks that were finished.
                for result in self._confirmer.results(lead, plan, allowance):
                    self.results.append(result)
            if len(self.results) > before:
                return

    def _plan_to_spend(self, lead: Lead, allowance: Allowance) -> list[Look]:
        cost = self.sampler.pair_cost(lead.pair)
        most = allowance.buys(cost * 1.1) // 2
        if allowance.draws < 2:
            return []
        # Where time may run out first, the earlier looks get more of the error.
        timed = allowance.buys(cost * 4) < allowance.draws
        weights = [1, 4, 15, 30, 50] if timed else [0.5, 0.5, 1, 2, 96]
        sizes = [most * share for share in (1 / 64, 1 / 8, 0.4, 0.7, 1)]
        return looks(sizes, weights, self._errors.take(0.97))

    def _give_up_if_all_raise(self) -> None:
        tried_enough = len(self.trials.tried) >= min(self.trials.limit, 200)
        if tried_enough and not self.sampler.observed.returned:
            self._check_that_it_works()

    def _check_that_it_works(self) -> None:
        observed = self.sampler.observed
        if observed.raised and not observed.returned:
            raise CouldNotTest(f"Every call raised an exception.\n{observed.traceback}")
        if self.refutation(bits=False) or self.refutation(bits=True):
            return
        if observed.raised_in_a_row > max(observed.raised + observed.returned, 200) / 10:
            self._check_that_it_still_returns()
        if not self.results:
            raise CouldNotTest(
                "The budget ran out before any test was finished. Raise max_draws or max_seconds."
            )

    def _check_that_it_still_returns(self) -> None:
        observed = self.sampler.observed
        # Independent calls that return k times in all would hardly leave this long a gap.
        rate = observed.returned / (observed.raised + observed.returned - observed.raised_in_a_row)
        if rate * observed.raised_in_a_row > 30:
            raise CouldNotTest(
                f"After {observed.returned:,} calls had returned, the last "
                f"{observed.raised_in_a_row:,} all raised. If the mechanism uses up a budget or "
                f"other state, make a new one in each call.\n{observed.traceback}"
            )

    def _report_progress(self) -> None:
        now = time.perf_counter()
        if self._progress is None or now - self._reported < _PROGRESS_SECONDS:
            return
        self._reported, seconds, draws = now, now - self._started, self.meter.draws
        fraction = max(draws / self._options.max_draws, seconds / self._options.max_seconds)
        bound = max((result.witness.epsilon_lower for result in self.results), default=0.0)
        pairs = len(self.trials.tried)
        self._progress(Progress(self._phase, min(fraction, 1.0), draws, seconds, pairs, bound))
