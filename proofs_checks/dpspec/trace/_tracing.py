"""Trying for a certificate, and running the search, which a certificate makes brief.

The time limit can stop a trace, but never weaken a pass.
"""

import contextlib
import itertools
import math
import time
from collections.abc import Callable, Iterator
from random import Random
from typing import Any

from dpspec._claim.claim import PrivacyClaim
from dpspec._errors import CouldNotTest
from dpspec.domains._base import Domain, Pair
from dpspec.domains._for_tracing import for_tracing

from ._certifying.attempt import (
    Certified,
    attempt,
    check_real_calls,
    check_seeds_and_state,
)
from ._certifying.certificate import NotCertified
from ._core.accounting.accountant import Accountant
from ._core.calls import Caller, CouldNotTrace, OutOfTime
from ._core.following.paths import Path
from ._core.judge import Judge
from ._core.pairs import Measurer
from ._core.repeatability import Unrepeatable
from ._explain.certificate import certified_fields
from ._explain.training import public_size_words
from ._explain.unseen import where_calls_differ
from ._explain.verdict import Explainer
from ._search.constants import computed_values, constants_of
from ._search.declarations import try_declarations
from ._search.plan import PairSearch

# Once a bug is found, the search and then the shrinking end by these shares of the time.
_SEARCHING, _SHRINKING = 0.7, 0.84
_MIN_CALL_TIMEOUT = 5.0
# The phases' shares add up to more than 1, and the last checks come on top.
_PAIRS_RUN_PER_PLANNED = 1.5
_REAL_CALLS = 3
_CUT_SHORT = "The trace ended before the seeds were checked."
_SAMPLES_AT_A_PUBLIC_SIZE = "With public_size=True, there is no rule for a Poisson sample."
_CONTRADICTED = (
    "A pair of tables costs more than the bound that was worked out for every table. This is a bug "
    "in dpspec, so nothing is certified. Please report it."
)


class TraceRun:
    def __init__(
        self,
        mechanism: Callable[..., Any],
        extract: Callable[[Any], Any] | None,
        domain: Domain,
        claim: PrivacyClaim,
        max_seconds: float,
        seed: int | None,
        public_size: bool,
    ) -> None:
        self._mechanism, self._claim, self._seconds = mechanism, claim, max_seconds
        self._started = self._searching_since = time.perf_counter()
        call_timeout = max(self._seconds, _MIN_CALL_TIMEOUT)
        self._given_domain, self._seed = domain, seed
        self.domain = for_tracing(domain, ())
        self._caller = Caller(mechanism, extract, self.domain, call_timeout)
        self._caller.is_late = self._is_late
        self._measurer = Measurer(self._caller, Accountant(claim), public_size)
        self._plan([])
        self._share = _SEARCHING
        self._skipped_a_pair = False
        self._certified: Certified | None = None
        self._not_certified: str | None = _CUT_SHORT
        self._is_brief = False
        """Whether a pass would rest on the certificate."""

    @property
    def may_sample(self) -> bool:
        return self._measurer.samples.has_seen_coins

    def _plan(self, limits: list[float]) -> None:
        self._judge = Judge(self.domain, self._measurer)
        self._search = PairSearch(self.domain, self._judge, self._measurer, limits, self._seed)

    def _is_late(self) -> bool:
        if self._judge.has_found_a_fault:
            return time.perf_counter() > self._started + self._share * self._seconds
        return time.perf_counter() > self._searching_since + self._seconds

    def run(self, saved: list[Any]) -> dict[str, Any]:
        """Return the fields of the report."""
        caller, cause, interrupted = self._caller, None, False
        try:
            try:
                self._explore(saved)
            except OutOfTime:
                cause = self._time_needed()
            except Unrepeatable as error:
                caller.is_late = lambda: False
                cause = error.cause(where_calls_differ(caller, error.call))
            except (CouldNotTrace, CouldNotTest) as error:
                cause = str(error)
            except KeyboardInterrupt:
                cause, interrupted = "It was interrupted.", True
            # Naming the line takes two more calls, and is worth the wait.
            caller.is_late = lambda: interrupted
            explainer = Explainer(self._judge, self._measurer, self._claim)
            fields = self._with_certificate(explainer.fields(cause, self._search.sizes_left_out))
        finally:
            caller.close()
        fields["warnings"] = [*fields.get("warnings", ()), *caller.guard.muted.warnings]
        if self._measurer.samples.public_size:
            fields["assumed"] = [*fields.get("assumed", ()), public_size_words(self._given_domain)]
        if self._skipped_a_pair:
            fields["warnings"].append("A saved pair was skipped: it may lie outside the domain.")
        return fields | {"interrupted": interrupted, "calls": caller.calls}

    def _explore(self, saved: list[Any]) -> None:
        caller = self._caller
        datasets = sorted(map(self.domain.data, _first_pair(self.domain, saved)), key=len)
        caller.call_plainly(datasets[-1])
        unchecked = self._attempt_certificate()
        caller.start_following()
        self._searching_since = time.perf_counter()
        constants = constants_of(caller.code, computed_values(caller, datasets))
        domain = self.domain = caller.domain = for_tracing(self._given_domain, constants.values)
        self._plan(constants.limits)
        judge, opening, known = self._judge, _first_pair(domain, saved), _keys(domain, saved)
        self._skipped_a_pair = len(known) < len(saved)
        # Imports and drawing the records are not counted against the plan.
        self._searching_since = time.perf_counter()
        if unchecked:
            with self._withholding():
                pairs = itertools.islice(domain.pairs(Random(0)), _REAL_CALLS)
                longer = (domain.data(max(keys, key=domain.length)) for keys in pairs)
                check_real_calls(self._measurer, longer)
                self._certified, self._not_certified = unchecked, None
            self._check_certified_relation(opening)
        certified = self._certified if self._certified and self._certified.spent.fits else None
        try:
            if certified and self._certified:
                self._search.spot_check(opening, known, lambda: certified.is_reached(judge))
                self._is_brief = judge.is_clear
            if not self._is_brief:
                self._search.run(opening, known)
        except OutOfTime:
            if not self._judge.has_found_a_fault:
                raise
        self._share = _SHRINKING
        if not (judge.has_found_a_fault or self._is_brief):
            self._search.shrink()
        if not judge.has_found_a_fault:
            judge.conclude(self._search.random)
        if not judge.has_found_a_fault:
            try_declarations(judge, self._measurer, self._search.random)
        if judge.has_found_a_fault:
            self._search.shrink()

    def _check_certified_relation(self, *tried: Pair) -> None:
        """A certificate is for replacement, which may cost less than leaving a record out."""
        if not self._measurer.samples.public_size or not self._certified:
            return
        for keys in tried:
            first, second = map(self.domain.data, keys)
            self._measurer.measure(first, second, Path(seed=0))
        if self.may_sample:
            self._certified, self._not_certified = None, _SAMPLES_AT_A_PUBLIC_SIZE

    def _attempt_certificate(self) -> Certified | None:
        timeout = max(self._seconds, _MIN_CALL_TIMEOUT)
        with self._withholding():
            return attempt(self._mechanism, self._caller, self._given_domain, self._claim, timeout)
        return None

    @contextlib.contextmanager
    def _withholding(self) -> Iterator[None]:
        try:
            yield
        except NotCertified as reason:
            self._certified, self._not_certified = None, str(reason)

    def _with_certificate(self, fields: dict[str, Any]) -> dict[str, Any]:
        """Add the certificate, unless the trace has since found something that it rules out."""
        self._check_certified_relation()
        if self._certified and self._certified.is_contradicted(self._judge):
            return {
                "verdict": "could-not-trace",
                "cause": _CONTRADICTED,
                "not_certified": _CONTRADICTED,
            }
        if self._certified:
            with self._withholding():
                check_seeds_and_state(self._caller)
                if self._judge.leaks:
                    raise NotCertified("The trace found a leak.")
                if fields["verdict"] == "could-not-trace" and self._certified.spent.fits:
                    raise NotCertified("The trace that checks a certificate gave no verdict.")
        if (certified := self._certified) is None:
            if fields["verdict"] == "within-claim" and self._is_brief:
                fields = {"verdict": "could-not-trace", "cause": self._not_certified}
            return fields | {"not_certified": self._not_certified}
        return certified_fields(certified, fields, self._judge.tally)

    def _time_needed(self) -> str:
        done, planned = self._judge.tally.pairs, _PAIRS_RUN_PER_PLANNED * self._search.pairs
        taken = time.perf_counter() - self._searching_since
        needed = taken * max(planned / max(done, 1), _PAIRS_RUN_PER_PLANNED)
        return (
            f"Time ran out after {done:,} pairs, before all planned checks were done. They need "
            f"about {math.ceil(needed):,} s here. Raise max_seconds."
        )


def _first_pair(domain: Domain, saved: list[Any]) -> Pair:
    for keys in itertools.chain(_keys(domain, saved), domain.pairs(Random(0))):
        return keys
    raise CouldNotTrace("The domain has no pair of neighbours.")


def _keys(domain: Domain, saved: list[Any]) -> list[Pair]:
    keys = [(domain.key_of(first), domain.key_of(second)) for first, second in saved]
    return [pair for pair in keys if None not in pair and domain.are_neighbours(*pair)]
