"""Drawing fresh outputs within an allowance, in requests sized by what earlier draws cost."""

import math
import statistics
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any

import attrs

from dpspec._values.names import ROOT, WIDE, label_column
from dpspec.audit._core.event import Event
from dpspec.audit._core.feature import Mask
from dpspec.audit._core.independence import check_fresh
from dpspec.audit._core.verdict import CallSummary

from .budget import Allowance
from .executor import DrawResult, Executor, Request
from .table import OutputTable
from .tabulation import Wanted

# A request is small enough for the cache, and brief enough for progress to be reported.
_MAX_REQUEST_VALUES, _MAX_REQUEST_OUTPUTS, _MAX_REQUEST_SECONDS = 400_000, 65_536, 0.5
# A batch cannot be stopped midway, so none is far longer than one already seen.
_MAX_REQUEST_GROWTH = 16
_CHEAP_DRAW_SECONDS = 1e-3
# Workers get a wave of requests at once, which saves round trips but must fit in memory.
_MAX_WAVE_VALUES, _MAX_WAVE_SECONDS = 4_000_000, 2.0
# How long one call may take: the time left, within these limits, or ten times the slowest yet.
_MIN_TIMEOUT, _MAX_TIMEOUT, _TIMEOUT_PER_SLOWEST = 5.0, 600.0, 10
# The outputs, and the columns, by which two runs on one input are compared.
_COMPARED = 64
_INPUTS_FOR_USUAL_COST = 15
# Older draws count for less in a cost, since the first calls often pay for imports and caches.
_COST_DECAY = 0.8
_TINY = 1e-12
_MAX_KEPT_VALUES, _MAX_KEPT_OUTPUTS = 400_000, 20_000

# The first outputs of a test on each input, for its words and its plot.
KeptOutputs = dict[Hashable, list[OutputTable]]
_MAX_WARNINGS = 20
# A mechanism has stopped working if its latest calls all raised, more than this many of them were
# expected to return, and they are more than this share of all calls.
_MISSED_RETURNS, _STREAK_SHARE = 30, 0.1


@attrs.define
class CallStatistics:
    """What the calls have shown of a mechanism, apart from their outputs."""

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


class OutputSampler:
    """Draws outputs on inputs that are named by keys. `data` turns a key into its input."""

    def __init__(
        self,
        data: Callable[[Any], list[Any]],
        executor: Executor,
        whole: Allowance,
        on_draw: Callable[[], None],
    ) -> None:
        self.observed = CallStatistics()
        self.width = 1
        self._data = data
        self._executor = executor
        self.whole = whole
        self._on_draw = on_draw
        self._min_timeout = min(whole.seconds, _MIN_TIMEOUT)
        self._costs: dict[Any, tuple[float, float]] = {}
        self._heads: dict[Any, OutputTable] = {}
        self._singly: set[Any] = set()
        self._recent_cost = 0.0
        self._longest_request = 0
        self._slowest, self._least_cost = 0.0, math.inf

    @property
    def inputs(self) -> int:
        return len(self._costs)

    @property
    def parallelism(self) -> int:
        return self._executor.parallelism

    @property
    def is_wide(self) -> bool:
        return self.width >= WIDE

    def cost(self, key: Any) -> float:
        """Return the seconds that one more draw on this input is expected to take."""
        seconds, draws = self._costs.get(key, (self._recent_cost, 1))
        return seconds / draws / self.parallelism

    def pair_cost(self, pair: Sequence[Any]) -> float:
        return sum(map(self.cost, pair)) / 2

    def usual_cost(self) -> float:
        """Return the median cost, over the inputs that were drawn on most."""
        costs = sorted(self._costs.values(), key=lambda cost: -cost[1])[:_INPUTS_FOR_USUAL_COST]
        return statistics.median([s / n for s, n in costs] or [0.0]) / self.parallelism

    def draw(
        self, counts: Mapping[Any, int], allowance: Allowance, wanted: Wanted = None
    ) -> Iterator[tuple[Any, OutputTable | None]]:
        """Yield so many new outputs on each input, in parts; None for a batch that raised."""
        orders = self._orders(counts)
        while wave := self._wave(orders, allowance, wanted):
            self.whole.meter.draws += sum(request.n for _, request in wave)
            answers = self._executor.draw([request for _, request in wave])
            for (key, request), drawn in zip(wave, answers, strict=True):
                self._note(key, request, drawn)
            self._on_draw()
            yield from ((key, drawn.table) for (key, _), drawn in zip(wave, answers, strict=True))

    def _orders(self, counts: Mapping[Any, int]) -> Iterator[tuple[Any, int]]:
        for key, count in counts.items():
            while count > 0:
                size = min(count, self._request_size(key))
                yield key, size
                count -= size

    def _request_size(self, key: Any) -> int:
        by_time = _MAX_REQUEST_SECONDS / max(self.cost(key), _TINY)
        if self.whole.deadline == math.inf and self._least_cost < _CHEAP_DRAW_SECONDS:
            by_time = math.inf  # so that a seeded audit does not depend on the clock
        by_memory = min(_MAX_REQUEST_OUTPUTS, _MAX_REQUEST_VALUES // self.width)
        by_growth = _MAX_REQUEST_GROWTH * max(self._longest_request, 4)
        return max(int(min(by_time, by_memory, by_growth)), 1)

    def _wave(
        self, orders: Iterator[tuple[Any, int]], allowance: Allowance, wanted: Wanted
    ) -> list[tuple[Any, Request]]:
        """Return the requests to send together: one, or enough to keep every worker busy."""
        wave: list[tuple[Any, Request]] = []
        draws, seconds = 0, 0.0
        left = min(self.whole.seconds, _MAX_TIMEOUT)
        timeout = max(left, self._min_timeout, _TIMEOUT_PER_SLOWEST * self._slowest)
        while not allowance.is_spent and (order := next(orders, None)):
            key, n = order
            if (n := min(n, allowance.draws - draws)) <= 0:
                break
            data, singly = self._data(key), key in self._singly
            wave.append((key, Request(data, n, allowance.seconds, timeout, singly, wanted)))
            draws, seconds = draws + n, seconds + n * self.cost(key)
            long = seconds > min(_MAX_WAVE_SECONDS, allowance.seconds)
            full = long or draws * self.width > _MAX_WAVE_VALUES
            if self.parallelism == 1 or (full and draws >= self.parallelism):
                break
        return wave

    def _note(self, key: Any, request: Request, drawn: DrawResult) -> None:
        self.observed.note(key, request, drawn)
        table = drawn.table
        if table is None:
            # One failure spoils a whole batch, so only single calls show how often it happens.
            self._singly.add(key)
            self._costs.pop(key, None)
            return
        self.whole.meter.draws -= request.n - len(table)
        seconds, draws = self._costs.get(key, (0.0, 0))
        weight = 0.0 if len(table) > draws else _COST_DECAY
        self._costs[key] = seconds * weight + drawn.seconds, draws * weight + len(table)
        self._recent_cost = drawn.seconds / len(table)
        self._slowest = max(self._slowest, self._recent_cost)
        self._least_cost = min(self._least_cost, self._recent_cost)
        self._longest_request = max(self._longest_request, len(table))
        if request.wanted is None and drawn.raised < len(table):
            self.width = max(len(table.names), self.width * 3 // 4, 1)
        if len(table) >= _COMPARED // 2:
            head = table.rows(0, _COMPARED).first_columns(_COMPARED)
            earlier, self._heads[key] = self._heads.get(key), head
            if earlier is not None and earlier.names == head.names:
                check_fresh(earlier.values, head.values)


class EventCounter:
    """The `count` that the core is handed: new calls, read for one event and never reused."""

    def __init__(self, sampler: OutputSampler, allowance: Allowance) -> None:
        self._sampler, self._allowance = sampler, allowance
        self._kept: KeptOutputs = {}

    def begin(self, allowance: Allowance) -> KeptOutputs:
        """Let the next test spend this much, and return where its first outputs will be."""
        self._allowance, self._kept = allowance, {}
        return self._kept

    def count(self, key: Hashable, event: Event, n: int) -> Iterator[Mask]:
        """Yield which of n new outputs are in the event, until time runs out or a batch raises."""
        wanted = tuple(dict.fromkeys([*event.feature.columns(), label_column(ROOT)]))
        kept = self._kept.setdefault(key, [])
        room = min(_MAX_KEPT_OUTPUTS, _MAX_KEPT_VALUES // len(wanted)) - sum(map(len, kept))
        for _, table in self._sampler.draw({key: n}, self._allowance, wanted):
            if table is None:
                return
            if room > 0:
                kept.append(OutputTable(wanted, table.values[:, :room].copy(), table.labels))
                room -= len(table)
            yield event.hits(table)
