"""Collecting records from a strategy, and ranking them by how likely they are to show a fault."""

import contextlib
import math
import time
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import attrs
from hypothesis import HealthCheck, Phase, Verbosity, given, seed, settings
from hypothesis import strategies as st

from dpspec.audit._core.errors import CouldNotTest
from dpspec.audit._sampling.outputs import flattened
from dpspec.definitions import InputError

from .extremes import extreme_records
from .identity import Index, contents, identity, shown

# Lowering either would lose records that saved witnesses hold.
_ORDINARY_DRAWS, _EXTREME_DRAWS = 60, 360
_MAX_SECONDS_OF_DRAWS = 3.0
# Any record may be drawn this often by chance, so only a higher count marks an extreme one.
_CHANCE_REPEATS = 3
_MAX_COVERED_LABELS = 12
# A field with this many labels is free text, none of which is special.
_MIN_LABELS_OF_TEXT = 50

Fields = dict[str, float | str]


class _OutOfTime(BaseException):
    """Ends the collection from a slow strategy; Hypothesis would retry after an Exception."""


@attrs.frozen
class Collected:
    """Distinct records: the simplest, those to include, the extreme ones, then the rest."""

    records: list[Any]
    index: Index


def collect(strategy: st.SearchStrategy[Any], include: Sequence[Any]) -> list[Any]:
    return collected(strategy, include).records


def collected(strategy: st.SearchStrategy[Any], include: Sequence[Any]) -> Collected:
    """Return records that each come whole from the strategy or from `include`.

    The seed is fixed, so that the records of a saved witness turn up again for as long as the
    strategy allows them.
    """
    # In a thread of its own, or an enclosing @given would fail a health check.
    with ThreadPoolExecutor(1) as pool:
        try:
            ordinary, extreme = pool.submit(_run, strategy).result()
        except CouldNotTest:
            raise
        except Exception as error:
            raise InputError(
                f"The strategy gave no records: {type(error).__name__}: {error} "
                "Mend it, or loosen its filter."
            ) from error
    by_count = _commonest_first(extreme, ordinary)
    covering = covering_records(ordinary[0], by_count)
    # Last come the objects that differ from an earlier one only in their address.
    ranked = [ordinary[0], *include, *covering, *by_count, *extreme, *ordinary]
    identities = _each_once(identity, ranked)
    distinct: dict[Hashable, Any] = {}
    for key, record in zip(identities, ranked, strict=True):
        distinct.setdefault(key, record)
    records = list(distinct.values())
    # The strategy has built an object anew unless it came twice, or the user named it.
    draws = Counter(
        identities[-len(extreme) - len(ordinary) :] + identities[1 : 1 + len(include)] * 2
    )
    built = [position for position, key in enumerate(distinct) if draws[key] <= 1]
    return Collected(records, Index(records, built))


def _each_once(describe: Callable[[Any], Hashable], records: list[Any]) -> list[Hashable]:
    """Describe the records, sparing the work for an object that comes again."""
    objects = {id(record): record for record in records}
    described = {address: describe(record) for address, record in objects.items()}
    return [described[id(record)] for record in records]


def _commonest_first(extreme: list[Any], ordinary: list[Any]) -> list[Any]:
    """Return a record of each content: those drawn most often as extremes, then the shortest."""
    drawn = [*extreme, *ordinary]
    keys = _each_once(contents, drawn)
    counts = Counter(keys[: len(extreme)])
    # The simplest record stands for its own contents.
    examples = dict(zip(keys, drawn, strict=True)) | {keys[len(extreme)]: ordinary[0]}

    def rank(key: Hashable) -> tuple[int, int]:
        return -max(counts[key], _CHANCE_REPEATS), len(shown(examples[key]))

    return [examples[key] for key in sorted(examples, key=rank)]


def _run(strategy: st.SearchStrategy[Any]) -> tuple[list[Any], list[Any]]:
    ordinary: list[Any] = []
    times: list[float] = []

    @seed(0)
    @settings(
        max_examples=_ORDINARY_DRAWS,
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
        if times[-1] > times[0] + _MAX_SECONDS_OF_DRAWS:
            raise _OutOfTime

    with contextlib.suppress(_OutOfTime):
        keep()
    return ordinary, list(extreme_records(strategy, _EXTREME_DRAWS, _MAX_SECONDS_OF_DRAWS))


def fields_of(record: Any) -> Fields:
    try:
        return {n: v for n, v in flattened(record).items() if not n.startswith(("ord(", "("))}
    except Exception:
        return {}


def covering_records(simplest: Any, records: list[Any]) -> list[Any]:
    """Return a few records that among them hold each field's bounds, labels and special values."""
    rows = [fields_of(record) for record in [simplest, *records]]
    seen: dict[str, dict[float | str, None]] = {}
    for row in rows:
        for name, value in row.items():
            seen.setdefault(name, {})[value] = None
    wanted: set[tuple[str, float | str]] = set()
    for name, values in seen.items():
        finite = [v for v in values if isinstance(v, float) and math.isfinite(v)]
        others = [v for v in values if isinstance(v, str) or not math.isfinite(v)]
        chosen: list[float | str] = []
        if len(others) < _MIN_LABELS_OF_TEXT:
            chosen += others[:_MAX_COVERED_LABELS]
        is_text = len(seen.get(f"<{name[4:-1]}>", ())) >= _MIN_LABELS_OF_TEXT
        if finite and not is_text:
            chosen += [min(finite), max(finite), *finite[:2]]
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
        return [(isinstance(v, str), v) for v in fields_of(records[position]).values()]

    return sorted(range(len(records)), key=fields)
