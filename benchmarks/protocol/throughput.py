"""Scalar draws a second through ProgramMechanism."""

import os
import time

from benchmarks.criteria import Criterion, Table
from dpspec.protocol import ProgramMechanism

from .programs import EXAMPLE, programs

DRAWS = 1_000_000
BATCHES = (100, 100_000)
TARGET = 200_000


def _cpu_seconds() -> tuple[float, float]:
    times = os.times()
    return time.process_time(), times.children_user + times.children_system


def _measure(command: list[str], batch: int) -> tuple[float, float, float]:
    """Return the seconds on the clock, in dpspec and in the program, its start included."""
    started, (own, child) = time.perf_counter(), _cpu_seconds()
    with ProgramMechanism(command, folder=EXAMPLE) as mechanism:
        for _ in range(DRAWS // batch):
            mechanism([0.5] * 10, batch)
    own_after, child_after = _cpu_seconds()
    return time.perf_counter() - started, own_after - own, child_after - child


def table() -> Table:
    """The two sides take turns, so their CPU seconds add up to the time on an idle machine."""
    rows, rates = [], []
    for (language, kind), command in programs().items():
        for batch in BATCHES:
            clock, own, child = _measure(command, batch)
            rate = DRAWS / (own + child)
            rates += [rate] if batch == max(BATCHES) else []
            figures = f"{DRAWS / clock:,.0f}", f"{rate:,.0f}", f"{own / (own + child):.0%}"
            rows.append([language, kind, f"{batch:,}", *figures])
    columns = ["program", "output", "n", "draws a second", "a CPU second", "dpspec's share of CPU"]
    slowest = Criterion("fewest draws a CPU second in large batches", min(rates), at_least=TARGET)
    return Table("Draws through the protocol", columns, rows, [slowest])
