"""What the calls have shown of a mechanism, apart from their outputs."""

from collections import Counter
from typing import Any

import attrs

from dpspec.audit._core.verdict import CallSummary

from .executor import DrawResult, Request

_MAX_WARNINGS = 20
# A mechanism has stopped working if its latest calls all raised, more than this many of them were
# expected to return, and they are more than this share of all calls.
_MISSED_RETURNS, _STREAK_SHARE = 30, 0.1


@attrs.define
class CallStatistics:
    returned: int = 0
    raised: int = 0
    traceback: str | None = None
    warnings: dict[str, None] = attrs.field(factory=dict)
    printed: bool = False
    largest: int = 0
    _calls: Counter[Any] = attrs.field(factory=Counter)
    _returns: Counter[Any] = attrs.field(factory=Counter)
    _return_rates: dict[Any, float] = attrs.field(factory=dict)
    _calls_by_length: Counter[int] = attrs.field(factory=Counter)
    _returns_by_length: Counter[int] = attrs.field(factory=Counter)
    # Since the last call that returned: the calls, and how many of them were expected to return.
    _streak: int = 0
    _missed_returns: float = 0.0

    def note(self, key: Any, request: Request, drawn: DrawResult) -> None:
        returned = 0 if drawn.table is None else len(drawn.table) - drawn.raised
        self.returned += returned
        self.raised += drawn.raised
        self._calls[key] += returned + drawn.raised
        if drawn.table is not None:
            self._calls_by_length[len(request.data)] += len(drawn.table)
            self._returns_by_length[len(request.data)] += returned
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

    def calls(self, seconds_each: float) -> CallSummary:
        rates = {
            size: self._returns_by_length[size] / n for size, n in self._calls_by_length.items()
        }
        if self.raised and not rates:
            rates = {self.largest: 0.0}
        return CallSummary(rates, self.traceback, self._stopped(), seconds_each)

    def _stopped(self) -> str | None:
        long = self._streak > _STREAK_SHARE * (self.returned + self.raised)
        if self._missed_returns <= _MISSED_RETURNS or not long:
            return None
        return (
            f"After {self.returned:,} calls had returned, the last {self._streak:,} all raised. "
            "If the mechanism uses up a budget or other state, make a new one in each call.\n"
            f"{self.traceback}"
        )
