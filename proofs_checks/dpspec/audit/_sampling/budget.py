"""An audit's two resources: draws and seconds."""

import math
import time

import attrs


@attrs.define
class Meter:
    """Counts the draws asked for."""

    draws: int = 0


@attrs.frozen
class Allowance:
    """Permission to go on until the meter shows `last_draw` or the clock shows `deadline`."""

    meter: Meter
    last_draw: int
    deadline: float

    @classmethod
    def of(cls, meter: Meter, draws: float, seconds: float) -> "Allowance":
        return cls(meter, meter.draws + int(draws), time.perf_counter() + seconds)

    @property
    def draws(self) -> int:
        return max(self.last_draw - self.meter.draws, 0)

    @property
    def seconds(self) -> float:
        return max(self.deadline - time.perf_counter(), 0.0)

    @property
    def is_spent(self) -> bool:
        return self.draws == 0 or self.seconds == 0

    def part(self, share: float, *, seconds: float = math.inf) -> "Allowance":
        """Return this share of what is left, but no more than `seconds` if time is limited."""
        seconds = seconds if self.deadline < math.inf else math.inf
        return Allowance.of(self.meter, self.draws * share, min(self.seconds * share, seconds))

    def less(self, draws: float, seconds: float) -> "Allowance":
        return Allowance(self.meter, self.last_draw - int(draws), self.deadline - seconds)

    def buys(self, seconds_each: float) -> int:
        """Return how many draws are left, if each takes this long."""
        return int(min(self.draws, self.seconds / max(seconds_each, 1e-12)))
