"""The `count` that the core is handed: new calls, read for one event and never stored."""

from collections.abc import Hashable, Iterator

from dpspec._values.names import ROOT, label_column
from dpspec.audit._core.columns import Mask
from dpspec.audit._core.event import Event

from .budget import Allowance
from .sampler import Sampler
from .table import OutputTable

_MAX_KEPT_VALUES, _MAX_KEPT_OUTPUTS = 400_000, 20_000

# The first outputs of a test on each input, for its words and its plot.
Kept = dict[Hashable, list[OutputTable]]


class EventCounter:
    def __init__(self, sampler: Sampler, allowance: Allowance) -> None:
        self._sampler, self._allowance = sampler, allowance
        self._kept: Kept = {}

    def begin(self, allowance: Allowance) -> Kept:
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
