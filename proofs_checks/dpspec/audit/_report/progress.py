"""Telling the user's function how far an audit has come."""

import math
import time
from collections.abc import Callable

import attrs

from dpspec.audit._options import Options
from dpspec.audit._search.schedule import Schedule

from .report import Progress

_SECONDS_BETWEEN = 0.2


@attrs.define
class ProgressReporter:
    listener: Callable[[Progress], None] | None
    options: Options
    _last: float = -math.inf

    def __call__(self, schedule: Schedule) -> None:
        now = time.perf_counter()
        if self.listener is None or now - self._last < _SECONDS_BETWEEN:
            return
        self._last, seconds, draws = now, now - schedule.started, schedule.meter.draws
        fraction = min(max(draws / self.options.max_draws, seconds / self.options.max_seconds), 1.0)
        bound = max((result.bound.epsilon_lower for result in schedule.tester.results), default=0.0)
        phase = "confirming" if schedule.planner.busy else "searching"
        self.listener(Progress(phase, fraction, draws, seconds, len(schedule.trials.tried), bound))
