"""Draws by input: what they cost, what they showed of the mechanism, and a bounded store."""

import math
import statistics
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from dpspec.audit._core.independence import check_fresh
from dpspec.audit._domains.base import Domain

from .budget import Allowance, Meter
from .executor import Drawn, Executor, Request
from .observed import Observed
from .table import OutputTable, joined

# The store is full at either limit, whatever the budget, so memory does not grow with it.
_STORE_VALUES, _STORE_ROWS = 18_000_000, 3_000_000
_INPUT_VALUES, _INPUT_ROWS = 3_600_000, 500_000
_REQUEST_VALUES, _REQUEST_ROWS = 400_000, 65_536
_REQUEST_SECONDS, _CHEAP = 0.5, 1e-3
_WAVE_VALUES = 4_000_000
_HEAD = 64


class Sampler:
    def __init__(
        self, domain: Domain, executor: Executor, whole: Allowance, on_draw: Callable[[], None]
    ) -> None:
        self.observed = Observed()
        self._domain = domain
        self._executor = executor
        self._whole = whole
        self._meter: Meter = whole.meter
        self._on_draw = on_draw
        self._grace = min(whole.seconds, 5.0)
        self._store: OrderedDict[Any, OutputTable] = OrderedDict()
        self._stored = Counter[str]()
        self._costs: dict[Any, tuple[float, int]] = {}
        self._heads: dict[Any, OutputTable] = {}
        self._singly: set[Any] = set()
        self._recent_cost = 0.0
        self._longest_request = 4
        self._slowest, self._least_cost = 0.0, math.inf
        self._width = 1

    @property
    def inputs(self) -> int:
        return len(self._costs)

    @property
    def parallelism(self) -> int:
        return self._executor.parallelism

    @property
    def most_rows(self) -> int:
        """The greatest sample that the store keeps for one input."""
        return max(min(_INPUT_ROWS, _INPUT_VALUES // self._width), 16)

    def cost(self, key: Any) -> float:
        """Return the seconds that one more draw on this input is expected to take."""
        seconds, draws = self._costs.get(key, (self._recent_cost, 1))
        return seconds / draws / self.parallelism

    def pair_cost(self, pair: Sequence[Any]) -> float:
        return sum(map(self.cost, pair)) / 2

    def usual_cost(self) -> float:
        """Return the median cost, over the inputs that were drawn on most."""
        costs = sorted(self._costs.values(), key=lambda cost: -cost[1])[:15]
        return statistics.median([s / n for s, n in costs] or [0.0]) / self.parallelism

    def held(self, key: Any) -> int:
        return len(self._store[key]) if key in self._store else 0

    def samples(self, keys: Sequence[Any], n: int, allowance: Allowance) -> dict[Any, OutputTable]:
        """Return n outputs on each input, drawing those not stored; fewer if the allowance ends."""
        parts = {key: self._take(key) for key in dict.fromkeys(keys)}
        rows = sum(max(n, sum(map(len, tables))) for tables in parts.values())
        self._make_room(rows, rows * self._width)
        for _ in range(2):  # once more for the inputs on which a batch raised
            missing = {key: n - sum(map(len, tables)) for key, tables in parts.items()}
            for key, table in self.draw(self._orders(missing), allowance):
                parts[key] += [] if table is None else [table]
        # Joining copies, so each input's pieces are let go before the next is joined.
        found = {key: joined(parts.pop(key)) for key in list(parts) if parts[key]}
        for key, table in found.items():
            self._keep(key, table)
        return {key: table.rows(0, n) for key, table in found.items()}

    def _orders(self, missing: dict[Any, int]) -> Iterator[tuple[Any, int]]:
        for key, count in missing.items():
            while count > 0:
                size = min(count, self.request_size(key))
                yield key, size
                count -= size

    def request_size(self, key: Any) -> int:
        """Return the most draws to ask for at once: brief, small, and no leap from the last."""
        by_time = _REQUEST_SECONDS / max(self.cost(key), 1e-12)
        if self._whole.deadline == math.inf and self._least_cost < _CHEAP:
            by_time = math.inf  # so that the clock has no say in a seeded audit
        by_memory = min(_REQUEST_ROWS, _REQUEST_VALUES // self._width)
        return max(int(min(by_time, by_memory, 16 * self._longest_request)), 1)

    def _keep(self, key: Any, table: OutputTable) -> None:
        self._store[key] = table
        self._stored.update(values=table.values.size, rows=len(table))
        self._make_room(0, 0)

    def _make_room(self, rows: int, values: int) -> None:
        """Drop the samples that were used longest ago, until this much more would fit."""
        while self._store and (
            self._stored["values"] + values > _STORE_VALUES
            or self._stored["rows"] + rows > _STORE_ROWS
        ):
            self._take(next(iter(self._store)))

    def _take(self, key: Any) -> list[OutputTable]:
        """Remove an input's sample from the store, and return it if there was one."""
        if (table := self._store.pop(key, None)) is None:
            return []
        self._stored.subtract({"values": table.values.size, "rows": len(table)})
        return [table]

    def draw(
        self,
        orders: Iterator[tuple[Any, int]],
        allowance: Allowance,
        wanted: tuple[str, ...] | None = None,
    ) -> Iterator[tuple[Any, OutputTable | None]]:
        """Yield fresh outputs for each order, until the allowance ends; None for a failed batch."""
        while wave := self._wave(orders, allowance, wanted):
            asked = sum(request.n for _, request in wave)
            self._meter.draws += asked
            answers = self._executor.draw([request for _, request in wave])
            for (key, request), drawn in zip(wave, answers, strict=True):
                self._note(key, request, drawn)
            self._on_draw()
            yield from ((key, drawn.table) for (key, _), drawn in zip(wave, answers, strict=True))

    def _wave(
        self, orders: Iterator[tuple[Any, int]], allowance: Allowance, wanted: Any
    ) -> list[tuple[Any, Request]]:
        """Return the requests to send together: one, or enough to keep every worker busy."""
        wave: list[tuple[Any, Request]] = []
        draws, seconds = 0, 0.0
        left = min(self._whole.seconds, 600.0)
        patience = max(left, self._grace, 10 * self._slowest)
        while not allowance.is_spent and (order := next(orders, None)):
            key, n = order
            if (n := min(n, allowance.draws - draws)) <= 0:
                break
            data, singly = self._domain.data(key), key in self._singly
            wave.append((key, Request(data, n, allowance.seconds, patience, singly, wanted)))
            draws, seconds = draws + n, seconds + n * self.cost(key)
            full = seconds > min(2.0, allowance.seconds) or draws * self._width > _WAVE_VALUES
            if self.parallelism == 1 or (full and draws >= self.parallelism):
                break
        return wave

    def _note(self, key: Any, request: Request, drawn: Drawn) -> None:
        self.observed.note(key, request, drawn)
        table = drawn.table
        if table is None:
            # One failure spoils a whole batch, so only single calls show how often it happens.
            self._singly.add(key)
            self._costs.pop(key, None)
            return
        self._meter.draws -= request.n - len(table)
        seconds, draws = self._costs.get(key, (0.0, 0))
        # Older draws count for less, since the first calls often pay for imports and caches.
        weight = 0.0 if len(table) > draws else 0.8
        self._costs[key] = seconds * weight + drawn.seconds, int(draws * weight) + len(table)
        self._recent_cost = drawn.seconds / len(table)
        self._slowest = max(self._slowest, self._recent_cost)
        self._least_cost = min(self._least_cost, self._recent_cost)
        self._longest_request = max(self._longest_request, len(table))
        if request.wanted is None:
            self._width = max(len(table.names), self._width * 3 // 4)
        if len(table) >= _HEAD // 2:
            head = OutputTable(table.names[:_HEAD], table.values[:_HEAD, :_HEAD].copy())
            if key in self._heads:
                check_fresh(self._heads[key], head)
            self._heads[key] = head
