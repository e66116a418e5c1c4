"""How a test runner gives `assert_private` and `assert_traced` defaults, and sees their reports.

Private. It stands apart so that a runner can set `harness` without importing numpy.
"""

from typing import Any


class Harness:
    """A runner overrides these methods. Without one, they change nothing."""

    def audit_options(self, given: dict[str, Any]) -> dict[str, Any]:
        """Return the keywords for `audit`, given those that the caller passed."""
        return given

    def trace_options(self, given: dict[str, Any]) -> dict[str, Any]:
        """Return the keywords for `trace`, given those that the caller passed."""
        return given

    def finished(self, report: Any) -> None:
        """Take note of a report, before the assertion passes or fails on it."""


harness = Harness()
