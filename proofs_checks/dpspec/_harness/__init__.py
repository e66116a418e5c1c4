"""How a test runner supplies the defaults of `assert_private`, and sees its reports. Private.

This stands apart from `dpspec.audit` so that a runner can set `harness` without importing numpy.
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


harness: Harness | None = None
