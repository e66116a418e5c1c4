"""The defaults of `assert_private` and `assert_traced` in the process that runs the tests."""

import itertools
import json
import math
from collections import defaultdict
from collections.abc import Generator, Iterator
from decimal import ROUND_DOWN, Context
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import pytest

from dpspec import _harness

from ._settings import Settings

if TYPE_CHECKING:
    from dpspec._reports.record import BaseReport
    from dpspec.audit import Report
    from dpspec.trace import Report as TraceReport

    from ._witnesses import Store

MARKER = "dpspec_known_fault"
_FOR_TESTS = Fraction(99, 100)


class Runner(_harness.Harness):
    """Gives each audit and trace its budget and saved witnesses, and judges known faults."""

    def __init__(self, config: pytest.Config, settings: Settings) -> None:
        self.settings = settings
        self._xdist: dict[str, Any] = getattr(config, "workerinput", {})
        self._item: pytest.Item | None = None
        self._audit_numbers: dict[str, Iterator[int]] = defaultdict(lambda: itertools.count(1))
        self._reports: list[BaseReport] = []
        self._in_test_body = False
        self._subtest_outcomes: set[str] = set()
        self._unsent: list[dict[str, Any]] = []
        self._outer, _harness.harness = _harness.harness, self

    def pytest_unconfigure(self) -> None:
        _harness.harness = self._outer

    def audit_options(self, given: dict[str, Any]) -> dict[str, Any]:
        """Return the keywords for `audit`. The test's own win, except for too low a confidence."""
        __tracebackhide__ = True
        from ._witnesses import WITNESSES

        options = {**self.settings.defaults, **given}
        if (rate := self.settings.false_alarm_rate) is not None:
            options["confidence"] = self._confidence(rate, given.get("confidence"))
        return self._with_saved(options, WITNESSES)

    def _with_saved(self, options: dict[str, Any], store: "Store") -> dict[str, Any]:
        __tracebackhide__ = True
        if self._item and self.settings.witnesses and "witnesses" not in options:
            path = store.file_of(self.settings.witnesses, self._item.nodeid)
            return options | {"witnesses": store.load(path)}
        return options

    def _confidence(self, rate: float, given: object) -> float:
        """Split one false-alarm rate among the audits of a run.

        By the union bound it is enough that the shares sum to at most the rate. They are fixed
        without knowing which tests audit, or how often, and with no messages between workers.
        """
        from dpspec._arguments import real
        from dpspec.definitions import InputError

        workers = self._xdist.get("workercount", 0)
        if self._item is None:
            share = share_outside_tests(rate, workers + 1)
        else:
            repeats = workers if self._xdist.get("dpspec_each") else 1
            share = share_of_a_test(rate, len(self._item.session.items) * repeats)
        test = self._item.nodeid if self._item else ""
        needed = confidence_for(share, next(self._audit_numbers[test]))
        if needed == 1:
            raise InputError(f"A false-alarm rate of {rate} is too small to split. Raise it.")
        asked = -math.inf if given is None else real(given, "confidence")
        return max(needed, asked)

    def trace_options(self, given: dict[str, Any]) -> dict[str, Any]:
        """Return the keywords for `trace`. A trace uses none of the false-alarm rate."""
        __tracebackhide__ = True
        from ._witnesses import PAIRS

        limit = {key: part for key, part in self.settings.defaults.items() if key == "max_seconds"}
        return self._with_saved(limit | given, PAIRS)

    def finished(self, report: "Report | TraceReport") -> None:
        """Keep the report for the summary, and save the witness or pair that shows its fault."""
        from dpspec.audit import Report

        from ._witnesses import PAIRS, WITNESSES

        if isinstance(report, Report):
            self._keep(report, WITNESSES, report.witness)
            return
        self._keep(report, PAIRS, report.pair if _shows_a_fault(report) else None)
        if self._item and report.verdict == "within-claim":
            self._item.user_properties += _properties(report)

    def _keep(self, report: "BaseReport", store: "Store", witness: object) -> None:
        test, save_error = self._item.nodeid if self._item else "", None
        if test and self.settings.witnesses and witness:
            try:
                store.save(store.file_of(self.settings.witnesses, test), test, witness)
            except ValueError as error:
                save_error = f"The witness was not saved: {error}"
        self._reports.append(report)
        self._unsent.append({"test": test, "report": report.to_json(), "save_error": save_error})

    def unsent(self) -> list[dict[str, Any]]:
        """Hand over the audits and traces that no test report has carried yet."""
        audits, self._unsent = self._unsent, []
        return audits

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        self._item = item
        try:
            return (yield)
        finally:
            self._item = None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self) -> None:
        self._reports, self._subtest_outcomes = [], set()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Generator[None, object, object]:
        __tracebackhide__ = True
        self._in_test_body = True
        try:
            return (yield)
        finally:
            self._in_test_body = False

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        result = yield
        if (marker := item.get_closest_marker(MARKER)) and call.when == "call":
            reason = marker.args[0] if marker.args else marker.kwargs.get("reason", "known fault")
            self._expect_a_fault(result, call, str(reason))
        if audits := self.unsent():
            # xdist passes on a report's attributes, and text is what it is sure to carry.
            vars(result)["dpspec_audits"] = json.dumps(audits)
        return result

    def _expect_a_fault(
        self, result: pytest.TestReport, call: pytest.CallInfo[None], reason: str
    ) -> None:
        if call.excinfo and self._is_a_fault(call.excinfo.value):
            result.outcome, result.wasxfail = "skipped", reason
            self._subtest_outcomes.add("fault")
        elif self._in_test_body:
            # This is a subtest. The fault need show in only one, so the whole test is judged.
            self._subtest_outcomes.add(result.outcome)
        elif not result.passed:
            return
        elif "fault" in self._subtest_outcomes:
            result.outcome, result.wasxfail = "skipped", reason
        elif "failed" not in self._subtest_outcomes:
            result.outcome = "failed"
            result.longrepr = f"The known fault ({reason}) was not found. " + (
                f"If it is fixed, remove the marker {MARKER}; if not, raise the budget."
                if self._reports
                else "The test never called assert_private or assert_traced, which "
                f"{MARKER} is for."
            )

    def _is_a_fault(self, error: BaseException) -> bool:
        if isinstance(error, BaseExceptionGroup):
            return all(map(self._is_a_fault, error.exceptions))
        failed_on = getattr(error, "report", None)
        return any(each is failed_on and _shows_a_fault(each) for each in self._reports)


def _properties(report: "TraceReport") -> list[tuple[str, object]]:
    """Return what a pass rests on, for --junitxml. The name tells a test's traces apart."""
    from dpspec._files._text import printable

    return [
        ("dpspec_trace", printable(report.name)),
        ("dpspec_pairs", report.pairs),
        *(("dpspec_warning", printable(warning)) for warning in report.warnings),
    ]


def _shows_a_fault(report: "BaseReport") -> bool:
    from dpspec._pages import OUTCOMES

    return OUTCOMES[report.verdict] == "failure"


def share_of_a_test(rate: float, tests: int) -> Fraction:
    """Return what each of so many selected tests may spend."""
    return Fraction(rate) * _FOR_TESTS / tests


def share_outside_tests(rate: float, processes: int) -> Fraction:
    """Return what each process may spend outside any test, as when it imports a test module."""
    return Fraction(rate) * (1 - _FOR_TESTS) / processes


def confidence_for(share: Fraction, k: int) -> float:
    """Return the confidence of the k-th audit that uses a share, rounded up.

    It may spend 1/(k(k+1)) of the share, and those fractions sum to 1.
    """
    error = share / (k * (k + 1))
    two_digits = Context(prec=2, rounding=ROUND_DOWN).divide(error.numerator, error.denominator)
    rounded = float(1 - Fraction(two_digits))
    return rounded if rounded >= 1 - error else math.nextafter(rounded, 1)
