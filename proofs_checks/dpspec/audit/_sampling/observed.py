"""What the calls have shown of a mechanism, apart from their outputs."""

from collections import Counter
from typing import Any

import attrs

from dpspec.audit._core.errors import CouldNotTest

from .executor import Drawn, Request

_MAX_WARNINGS = 20


@attrs.define
class Observed:
    returned: int = 0
    raised: int = 0
    traceback: str | None = None
    warnings: dict[str, None] = attrs.field(factory=dict)
    printed: bool = False
    largest: int = 0
    _calls: Counter[Any] = attrs.field(factory=Counter)
    _returns: Counter[Any] = attrs.field(factory=Counter)
    _return_rates: dict[Any, float] = attrs.field(factory=dict)
    # Since the last call that returned: the calls, and how many of them were expected to return.
    _streak: int = 0
    _missed_returns: float = 0.0

    def note(self, key: Any, request: Request, drawn: Drawn) -> None:
        returned = 0 if drawn.table is None else len(drawn.table) - drawn.raised
        self.returned += returned
        self.raised += drawn.raised
        self._calls[key] += returned + drawn.raised
        if returned:
            self._returns[key] += returned
            self._return_rates[key] = self._returns[key] / self._calls[key]
            self._streak, self._missed_returns = 0, 0.0
        else:
            self._streak += drawn.raised
            self._missed_returns += drawn.raised * self._return_rates.get(key, 0.0)
        if not returned or self.traceback is None:
            self.traceback = drawn.traceback or self.traceback
        if len(self.warnings) < _MAX_WARNINGS:
            self.warnings.update(dict.fromkeys(drawn.warnings))
        self.printed |= drawn.printed
        self.largest = max(self.largest, len(request.data))

    def check_that_it_returns(self) -> None:
        if self.raised and not self.returned:
            raise CouldNotTest(f"Every call raised an exception.\n{self.traceback}")

    def check_that_it_still_returns(self) -> None:
        if self._missed_returns > 30 and 10 * self._streak > self.returned + self.raised:
            raise CouldNotTest(
                f"After {self.returned:,} calls had returned, the last {self._streak:,} all "
                "raised. If the mechanism uses up a budget or other state, make a new one in "
                f"each call.\n{self.traceback}"
            )
