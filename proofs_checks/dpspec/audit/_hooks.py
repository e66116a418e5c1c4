"""How a test runner supplies the defaults of `assert_private`, and sees its reports."""

from collections.abc import Callable
from typing import Any, Protocol

from ._report import Report


class Harness(Protocol):
    def options(
        self, mechanism: Callable[..., Any], domain: Any, given: dict[str, Any]
    ) -> dict[str, Any]:
        """Return the keywords for `audit`, given those that the caller passed."""

    def finished(self, report: Report) -> None:
        """Take note of a report, before `assert_private` passes or fails on it."""


harness: Harness | None = None
