"""What tracing costs a call of the pandas example, and whether it leaves anything behind."""

import itertools
import random
import runpy
import sys
import time
from collections.abc import Callable
from statistics import median
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.criteria import Criterion, Table
from benchmarks.faults.environments import ROOT
from dpspec.audit import pairs
from dpspec.trace import trace

_SIZES = (100, 10_000)
_ROUNDS, _PLAIN_CALLS = 3, 30
# Calls of the mechanism after which Ctrl-C comes: none, in setting up, and in each kind of run.
_INTERRUPTIONS = (None, 1, 2, 3, 4, 5, 10, 25)
_PATCHED = (np.random, np.random.Generator, np.random.RandomState, random, random.Random)


def _example() -> Callable[[pd.DataFrame], Any]:
    return runpy.run_path(str(ROOT / "examples" / "sales" / "release.py"))["release"]


def _orders(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    columns = {
        "customer": np.arange(rows) // 4,
        "day": rng.integers(1, 32, rows),
        "region": rng.choice(["north", "south", "east", "west"], rows),
        "channel": rng.choice(["shop", "web", "phone"], rows),
        "amount": rng.exponential(80, rows).round(2),
    }
    return pd.DataFrame(columns)


def _neighbours(orders: pd.DataFrame) -> Any:
    return pairs([(orders[orders.customer < orders.customer.max()], orders)])


def _round(release: Callable[[pd.DataFrame], Any], orders: pd.DataFrame) -> tuple[float, ...]:
    """Return the seconds of a plain call, of a traced one, and of a whole trace for each call."""
    seconds: list[float] = []

    def timed(table: pd.DataFrame) -> Any:
        called = time.process_time()
        output = release(table)
        seconds.append(time.process_time() - called)
        return output

    for _ in range(_PLAIN_CALLS):
        timed(orders)
    domain, started = _neighbours(orders), time.process_time()
    report = trace(timed, domain, epsilon=1, seed=0, max_seconds=None)
    whole = time.process_time() - started
    if report.verdict != "within-claim":
        raise RuntimeError(f"The example should pass.\n{report}")
    return median(seconds[:_PLAIN_CALLS]), median(seconds[_PLAIN_CALLS:]), whole / report.calls


def cost_table() -> Table:
    release, rows, criteria = _example(), [], []
    for size in _SIZES:
        rounds = [_round(release, _orders(size)) for _ in range(_ROUNDS)]
        traced, whole = (median(each[part] / each[0] for each in rounds) for part in (1, 2))
        plain = median(each[0] for each in rounds)
        rows.append([f"{size:,}", f"{1000 * plain:.1f}", f"{traced:.2f}", f"{whole:.2f}"])
        criteria.append(Criterion(f"Traced over plain, on {size:,} rows", traced, at_most=3))
    return Table(
        "A call of the pandas example, in processor time",
        ["Rows", "Plain call, ms", "Traced call, over plain", "Whole trace a call, over plain"],
        rows,
        criteria,
    )


def _state() -> dict[Any, Any]:
    """Return what a trace patches, and the global generators' states."""
    owners = [*_PATCHED, pd.Series, pd.DataFrame]
    held = {(id(owner), name): id(value) for owner in owners for name, value in vars(owner).items()}
    _, key, *rest = np.random.get_state()
    return held | {"numpy": (key.tobytes(), *rest), "random": random.getstate(), 0: sys.gettrace()}


def _changes(release: Callable[[pd.DataFrame], Any], last_call: int | None) -> tuple[int, int]:
    """Return how many entries of the state differ during a trace, and how many after it."""
    calls, domain = itertools.count(1), _neighbours(_orders(_SIZES[0]))
    before = during = _state()

    def interrupted(table: pd.DataFrame) -> Any:
        nonlocal during
        during = _state()
        output = release(table)
        if next(calls) == last_call:
            raise KeyboardInterrupt
        return output

    report = trace(interrupted, domain, epsilon=1, seed=0)
    if report.interrupted != (last_call is not None):
        raise RuntimeError(f"The trace should have ended at call {last_call}.\n{report}")
    first, second = ({k for k, _ in s.items() ^ before.items()} for s in (during, _state()))
    return len(first), len(second)


def restoring_table() -> Table:
    release = _example()
    release(_orders(_SIZES[0]))
    changes = {call: _changes(release, call) for call in _INTERRUPTIONS}
    left = sum(after for _, after in changes.values())
    return Table(
        "Attributes and random states of numpy, random and pandas that differ from before a trace",
        ["Ctrl-C in call", "During it", "After it"],
        [[str(call or "none"), *map(str, counts)] for call, counts in changes.items()],
        [Criterion("Left changed", left, at_most=0)],
    )
