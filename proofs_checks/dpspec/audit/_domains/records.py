"""Collecting records from a strategy, and ranking them by how likely they are to show a fault."""

import contextlib
import math
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from hypothesis import HealthCheck, Phase, Verbosity, given, seed, settings
from hypothesis import strategies as st

from dpspec.audit._core.errors import CouldNotTest
from dpspec.audit._report.records import identity
from dpspec.audit._sampling.outputs import flattened
from dpspec.definitions import InputError

from .extremes import extreme_records

_ORDINARY = 60
_EXTREME = 360
_SECONDS = 3.0
_MOST_LABELS = 12


class _OutOfTime(BaseException):
    """Ends the collection from a slow strategy; Hypothesis would retry after an Exception."""


def collect(strategy: st.SearchStrategy[Any], include: Sequence[Any]) -> list[Any]:
    """Return distinct records: the simplest, those to include, the extreme ones, then the rest.

    Each comes whole from the strategy or from `include`. The seed is fixed, so that the records
    of a saved witness turn up again for as long as the strategy allows them.
    """
    # In a thread of its own, or an enclosing @given would fail a health check.
    with ThreadPoolExecutor(1) as pool:
        try:
            ordinary, extreme = pool.submit(_run, strategy).result()
        except Exception as error:
            raise InputError(
                f"The strategy gave no records: {type(error).__name__}: {error} "
                "Mend it, or loosen its filter."
            ) from error
    counts = Counter(map(identity, extreme))
    distinct = {identity(record): record for record in [*extreme, *ordinary]}
    ranks = sorted(distinct, key=lambda text: (-max(counts[text], 3), len(text)))
    by_count = [distinct[text] for text in ranks]
    ranked = [ordinary[0], *include, *_covering(ordinary[0], by_count), *by_count]
    return list({identity(record): record for record in ranked}.values())


def _run(strategy: st.SearchStrategy[Any]) -> tuple[list[Any], list[Any]]:
    ordinary: list[Any] = []
    times: list[float] = []

    @seed(0)
    @settings(
        max_examples=_ORDINARY,
        database=None,
        deadline=None,
        derandomize=False,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    @given(strategy)
    def keep(record: Any) -> None:
        ordinary.append(record)
        times.append(time.perf_counter())
        if times[-1] > times[0] + _SECONDS:
            raise _OutOfTime

    with contextlib.suppress(_OutOfTime):
        keep()
    return ordinary, list(extreme_records(strategy, _EXTREME, _SECONDS))


def _fields(record: Any) -> dict[str, float | str]:
    try:
        return {n: v for n, v in flattened(record).items() if not n.startswith(("ord(", "("))}
    except (CouldNotTest, Exception):
        return {}


def _covering(simplest: Any, records: list[Any]) -> list[Any]:
    """Return a few records that among them hold each field's bounds, labels and special values."""
    rows = [_fields(record) for record in [simplest, *records]]
    seen: dict[str, dict[float | str, None]] = {}
    for row in rows:
        for name, value in row.items():
            seen.setdefault(name, {})[value] = None
    wanted: set[tuple[str, float | str]] = set()
    for name, values in seen.items():
        finite = [v for v in values if isinstance(v, float) and math.isfinite(v)]
        others = [v for v in values if isinstance(v, str) or not math.isfinite(v)]
        chosen: list[float | str] = [*others[: _MOST_LABELS if len(others) < 50 else 0]]
        is_text = len(seen.get(f"<{name[4:-1]}>", ())) >= 50
        chosen += [min(finite), max(finite), *finite[:2]] if finite and not is_text else []
        wanted.update((name, value) for value in chosen)
    wanted -= set(rows[0].items())
    covering = []
    for record, row in zip(records, rows[1:], strict=True):
        if not wanted.isdisjoint(row.items()):
            wanted -= set(row.items())
            covering.append(record)
    return covering


def in_order(records: Sequence[Any]) -> list[int]:
    """Return the positions of the records from least to greatest, field by field."""

    def fields(position: int) -> list[tuple[bool, float | str]]:
        return [(isinstance(v, str), v) for v in _fields(records[position]).values()]

    return sorted(range(len(records)), key=fields)
