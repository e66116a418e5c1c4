"""An audit's two resources, draws and seconds, and the error that it may spend."""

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

    def buys(self, seconds_each: float) -> int:
        """Return how many draws are left, if each takes this long."""
        return int(min(self.draws, self.seconds / max(seconds_each, 1e-12)))


@attrs.define
class ErrorBudget:
    """The chance of a false alarm that no test has yet been given. It is never handed back."""

    left: float
    tests: int = 0

    def take(self, share: float) -> float:
        error = self.left * share
        self.left -= error
        self.tests += 1
        return error

    @property
    def usual_share(self) -> float:
        """A share that leaves 5 / (k + 5) of the whole after k tests."""
        return 1 / (self.tests + 6)
