"""How a test runner gives `assert_private` and `assert_traced` defaults, and sees their reports.

Private. It stands apart so that a runner can set `harness` without importing numpy.
"""

from collections.abc import Callable
from typing import Any, Protocol


class Harness(Protocol):
    def options(
        self, mechanism: Callable[..., Any], domain: Any, given: dict[str, Any]
    ) -> dict[str, Any]:
        """Return the keywords for `audit`, given those that the caller passed."""

    def finished(self, report: Any) -> None:
        """Take note of a report, before `assert_private` passes or fails on it."""

    def trace_options(self, given: dict[str, Any]) -> dict[str, Any]:
        """Return the keywords for `trace`, given those that the caller passed."""

    def traced(self, report: Any) -> None:
        """Take note of a report, before `assert_traced` passes or fails on it."""


harness: Harness | None = None
