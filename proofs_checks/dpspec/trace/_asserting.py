"""A trace as a test."""

from collections.abc import Callable
from typing import Any

from dpspec import _harness
from dpspec.domains._base import Domain

from ._api import trace
from ._report.report import Report


class TraceFailure(AssertionError):
    """What `assert_traced` raises. Its `report` says why."""

    report: Report


def assert_traced(mechanism: Callable[..., Any], domain: Domain, **options: Any) -> Report:
    """Run `trace`, and raise an AssertionError unless its verdict is "within-claim".

    The error's message is the report in words, and its `report` is the report.
    """
    __tracebackhide__ = True
    harness = _harness.harness
    if harness is not None:
        options = harness.trace_options(options)
    report = trace(mechanism, domain, **options)
    if harness is not None:
        harness.finished(report)
    if report.interrupted:
        raise KeyboardInterrupt
    if report.verdict == "within-claim":
        return report
    failure = TraceFailure(str(report))
    failure.report = report
    raise failure
