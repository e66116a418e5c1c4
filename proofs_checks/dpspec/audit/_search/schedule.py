"""The course of an audit: when to search, and which leads to test."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from random import Random

from dpspec.audit._core.bounds import radius
from dpspec.audit._core.claim import PrivacyClaim
from dpspec.audit._core.errors import CouldNotTest
from dpspec.audit._domains.base import Domain
from dpspec.audit._options import Options
from dpspec.audit._report.report import Progress, Witness
from dpspec.audit._sampling.budget import Allowance, ErrorBudget, Meter
from dpspec.audit._sampling.executor import Executor
from dpspec.audit._sampling.sampler import Sampler

from .confirm import Confirmer, Lead
from .events.scan import CONVINCING
from .group_privacy import Forecast, forecast
from .halving import Search
from .tester import Tester
from .trials import Trial, Trials

# The share of the budget spent by the end of each quick round of the search.
_ROUNDS = (0.02, 0.1)
# Shares of what is left by then.
_WIDE_SEARCH = 0.3
_FEWEST_BATCHED, _FEW_DRAWS = 5000, 20_000
_SEARCH_FOR_BOUND = 0.25
_SHARPENING_DRAWS = 800_000
_MAGNIFIED = 0.2
# Evidence, in nats, at which a pair is worth a last try.
_FAINT = -1.5
_PROGRESS_SECONDS = 0.2


class Engine:
    def __init__(
        self,
        domain: Domain,
        claim: PrivacyClaim,
        options: Options,
        executor: Executor,
        progress: Callable[[Progress], None] | None,
    ) -> None:
        self.notes: list[str] = []
        self.meter = Meter()
        self._domain, self._claim, self._options, self._progress = domain, claim, options, progress
        self._started = time.perf_counter()
        self._reported = -math.inf
        self._whole = Allowance.of(self.meter, options.max_draws, options.max_seconds)
        errors = ErrorBudget(1 - options.confidence)
        random = Random(options.seed)
        self.sampler = Sampler(domain, executor, self._whole, self._report_progress)
        self._confirmer = Confirmer(domain, claim, self.sampler, random)
        self.tester = Tester(self._confirmer, errors, grace=0.1 * options.max_seconds)
        self.trials = Trials(
            domain,
            claim,
            self.sampler,
            random,
            final=self._whole,
            radius=radius(errors.left / 2),
            float_bits=options.float_bits,
            limit=min(max(options.max_draws // (800 if options.batched else 100), 48), 2000),
        )
        self._search = Search(self.trials, keeps_first=options.stop_early)
        self._bits_trial: Trial | None = None
        self._forecast: Forecast | None = None

    @property
    def _refuted(self) -> bool:
        """Whether the claim is refuted even on real numbers."""
        return self.tester.refutation(bits=False) is not None

    def run(self, saved: Sequence[Witness]) -> None:
        for lead in self._leads_of(saved):
            self.tester.test(lead, self._whole.part(0.3 / len(saved)))
            works = self.sampler.observed.returned > 0
            if self._options.stop_early and works and self.tester.refutation():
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
            self.tester.test(lead, self._whole.part(0.8), share=0.8)
        if not self.tester.refutation():
            brief = Allowance.of(
                self.meter, min(8 * witness.draws, self._whole.draws), self._whole.seconds
            )
            self.tester.measure(lead, brief if self._options.stop_early else self._whole)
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
            if self._refuted:
                return
        if self._bits_trial:
            share = min(0.9, _SHARPENING_DRAWS / max(self._whole.draws, 1))
            self._sharpen_bits(self._bits_trial, self._whole.part(share, seconds=2.0))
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
                self._try_hunches(_FAINT, 0.15)
                yield
                return
        self._forecast = forecast(self.trials, self._whole.part(_MAGNIFIED))
        if self._forecast and self._forecast.margin > 0:
            self.tester.test(self._forecast.lead, self._whole.part(0.9), share=0.4)
            yield
        yield from map(self._pursue, self._search.round(self._whole.part(_WIDE_SEARCH)))
        self._give_up_if_all_raise()
        self._try_hunches(_FAINT, 0.85)
        yield
        if not self._bits_trial:
            yield from map(self._pursue, self._search.deepen(self._whole.part(0.5)))
            self._try_hunches(_FAINT, 0.9)
            yield
            yield from map(self._pursue, self._search.widen(self._whole.part(0.6)))

    def _seek_bound(self) -> None:
        for trial in self._search.round(self._until(_SEARCH_FOR_BOUND)):
            self._pursue_bits(trial)
        self._give_up_if_all_raise()
        share = _MAGNIFIED / (3 if self._bits_trial else 1)
        self._forecast = forecast(self.trials, self._whole.part(share))
        lead, margin = self._best_lead()
        if margin <= 0:
            self._try_hunches(CONVINCING, 0.5)
        elif lead and self._bits_trial:
            self.tester.test(lead, self._whole.part(0.6))
        if self._bits_trial and not self._refuted:
            self._sharpen_bits(self._bits_trial, self._whole)
        else:
            self._measure_the_best(self._whole)

    def _until(self, share: float) -> Allowance:
        deadline = self._started + share * self._options.max_seconds
        return Allowance(self.meter, int(share * self._options.max_draws), deadline)

    def _pursue(self, trial: Trial) -> None:
        """Test a pair with strong evidence, in its simplest form if that holds up."""
        # Until some call has returned, two kinds of exception may only show a broken set-up.
        if not self.sampler.observed.returned:
            return
        if trial.evidence >= CONVINCING:
            self._follow_up(trial, self._whole.part(0.7), bits=False)
        if not self._refuted:
            self._pursue_bits(trial)

    def _pursue_bits(self, trial: Trial, share: float = 0.05) -> None:
        # Whatever shows in the values shows in their bits too, and is better said of the values.
        if self.trials.float_bits and trial.bits_evidence >= max(CONVINCING, 2 * trial.evidence):
            tested = self._follow_up(trial, self._whole.part(share), bits=True)
            if self.tester.refutation(bits=True):
                self._bits_trial, self.trials.float_bits = tested, False

    def _follow_up(self, trial: Trial, allowance: Allowance, *, bits: bool) -> Trial:
        """Rehearse, shrink and test, if the allowance promises to do. Return the trial tested."""
        lead = trial.surest(bits=bits)
        if lead is None or trial.tested_at >= trial.n or not self.tester.affords(lead, allowance):
            return trial
        trial.tested_at = trial.n
        if lead.first_hits - lead.second_hits < 0.9 * lead.n:
            lead = self._confirmer.rehearsed(lead, lead.n, self._whole.part(0.2))
            if lead is None:
                return trial
        simple = self._shrunk(trial, bits=bits)
        if simple is not trial and (simpler := simple.surest(bits=bits)):
            simple.tested_at = simple.n
            self.tester.test(simpler, self._whole.part(0.6))
            if self.tester.refutation(bits=bits):
                return simple
        self.tester.test(lead, self._whole.part(0.7))
        return trial

    def _shrunk(self, trial: Trial, *, bits: bool) -> Trial:
        spent = time.perf_counter() - self._started
        return self._search.shrunk(trial, self._whole.part(0.15, seconds=spent + 2), bits=bits)

    def _try_hunches(self, least: float, share: float) -> None:
        """Test the few leads with the most evidence, giving each up as soon as it fades."""
        allowance = self._whole.part(share)
        for turn, lead in enumerate(self._hunches(least, allowance)):
            self.tester.test(lead, allowance, share=0.4 / (turn + 1))
            if self._refuted:
                return
        self._pursue_bits(max(self.trials, key=lambda trial: trial.bits_evidence), 1.0)

    def _hunches(self, least: float, allowance: Allowance) -> Iterator[Lead]:
        best = self.trials.best()
        lead = best.lead(best.plain.tightest) if best.plain else None
        # Its event was chosen with caution, so two standard errors are reason enough.
        if lead and lead.draws_at_best(self._claim, 0.05) < lead.n:
            yield lead
        untested = [t for t in self.trials if t.tested_at < t.n and t.evidence > least]
        untested.sort(key=lambda t: math.log(math.sqrt(t.rank + 1) / t.n) - t.evidence)
        for trial in untested[:3]:
            trial.tested_at = trial.n
            lead = trial.surest(bits=False)
            if lead and self.tester.affords(lead, allowance, stretch=3):
                lead = self._confirmer.rehearsed(lead, lead.n, allowance.part(0.3))
                yield from [lead] if lead else []

    def _measure_the_best(self, allowance: Allowance) -> None:
        if not any(trial.plain for trial in self.trials):
            self.trials.assess(
                self.trials.proposed(1), 4, self.tester.with_grace(allowance).part(0.5)
            )
        if lead := self._best_lead()[0]:
            self.tester.measure(lead, allowance)

    def _best_lead(self) -> tuple[Lead | None, float]:
        """Return the lead that promises the highest bound, and its margin over the claim."""
        best = self.trials.best()
        if self._forecast and self._forecast.margin > best.margin:
            return self._forecast.lead, self._forecast.margin
        return best.lead(best.plain.tightest) if best.plain else None, best.margin

    def _sharpen_bits(self, trial: Trial, allowance: Allowance) -> None:
        self.trials.float_bits, trial.n = True, 0
        n = allowance.buys(self.sampler.pair_cost(trial.pair)) // 14
        self.trials.assess([trial], min(n, self.sampler.most_rows), allowance)
        if trial.bits is not None:
            surest, tightest = trial.bits.surest, trial.bits.tightest
            simpler_will_do = surest.margin > tightest.margin - 0.3
            self.tester.measure(trial.lead(surest if simpler_will_do else tightest), allowance)

    def _give_up_if_all_raise(self) -> None:
        tried_enough = len(self.trials.tried) >= min(self.trials.limit, 200)
        if tried_enough:
            self.sampler.observed.check_that_it_returns()

    def _check_that_it_works(self) -> None:
        self.sampler.observed.check_that_it_returns()
        if self.tester.refutation():
            return
        self.sampler.observed.check_that_it_still_returns()
        if not self.tester.results:
            raise CouldNotTest(
                "The budget ran out before any test was finished. Raise max_draws or max_seconds."
            )

    def _report_progress(self) -> None:
        now = time.perf_counter()
        if self._progress is None or now - self._reported < _PROGRESS_SECONDS:
            return
        self._reported, seconds, draws = now, now - self._started, self.meter.draws
        fraction = max(draws / self._options.max_draws, seconds / self._options.max_seconds)
        bound = max((result.witness.epsilon_lower for result in self.tester.results), default=0.0)
        pairs = len(self.trials.tried)
        phase = "confirming" if self.tester.busy else "searching"
        self._progress(Progress(phase, min(fraction, 1.0), draws, seconds, pairs, bound))
