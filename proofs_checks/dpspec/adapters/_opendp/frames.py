"""polars frames as OpenDP's inputs and results. Rows are known by their 64-bit hashes."""

import contextlib
import dataclasses
import functools
import sys
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from dpspec._errors import CouldNotTest
from dpspec.trace._core.following.patching import Patches
from dpspec.trace._core.following.run import Run, current
from dpspec.trace._core.following.steps import Mismatch

from .distances import OF_ROWS, between_rows, name_of

_OF_IDENTIFIERS = ("SymmetricIdDistance", "ChangeOneIdDistance")
# So many rows are each repeated to pass a threshold, and so often if its height is not known.
_CROWDED_ROWS, _USUAL_COPIES, _MOST_COPIES = 12, 1000, 20_000
_MOST_ROWS = 60_000


class Collected:
    """In place of a OnceFrame, whose noise has been drawn already."""

    def __init__(self, frame: Any) -> None:
        self._frame = frame

    def collect(self) -> Any:
        frame, self._frame = self._frame, None
        if frame is None:
            error = sys.modules["opendp.mod"].OpenDPException
            raise error("FailedFunction", "OnceFrame has been exhausted")
        return frame

    def lazy(self) -> Any:
        cause = (
            "The plan that OnceFrame.lazy returns holds the data, and draws new noise each time "
            "that it is collected. Write `.collect().lazy()`."
        )
        raise current.run.refusal(cause) if current.run else CouldNotTest(cause)


def between(metric: Any, first: Any, second: Any, groupings: Iterable[Sequence[Any]]) -> Any:
    """Return the distance as the metric's maps take it, or None if the frames are the same.

    A FrameDistance is a list of bounds. It gets one for the whole frame, for each column and for
    each of the `groupings`. Each is true of this pair, so a map may use any of them.
    """
    is_grouped = name_of(metric) == "FrameDistance"
    unit = metric.inner_metric if is_grouped else metric
    if (name := name_of(unit)) not in (("SymmetricDistance",) if is_grouped else OF_ROWS) + (
        _OF_IDENTIFIERS
    ):
        raise CouldNotTest(f"OpenDP's metric {metric} is not known for frames. Use audit.")
    # A row's hash knows its cells by their places, and a query knows them by name and type.
    if dict(first.schema) != dict(second.schema):
        raise Mismatch("assumption-broken", "the frames have other columns, or other types")
    second = second.select(first.columns)
    if name in OF_ROWS and not is_grouped:
        return between_rows(name, _hashes(first), _hashes(second)) or None
    ones, others = (_units(side, getattr(unit, "identifier", None)) for side in (first, second))
    own = [
        [rows for key, rows in mine.items() if key not in theirs]
        for mine, theirs in ((ones, others), (others, ones))
    ]
    if not any(own):
        return None
    if name == "ChangeOneIdDistance":
        if len(ones) != len(others):
            raise Mismatch(
                "assumption-broken",
                f"{name} takes the number of identifiers as public, but it is {len(ones):,} "
                f"against {len(others):,}",
            )
        own = [[], own[1]] if not is_grouped else own
    if not is_grouped:
        return sum(map(len, own))
    columns = ([column] for column in first.columns)
    return [_bound(by, (first, second), own) for by in ([], *columns, *groupings)]


def _hashes(frame: Any, by: Sequence[Any] | None = None) -> list[int]:
    if by is not None and not by:
        return [0] * frame.height
    if by is not None:
        frame = frame.select(_named(by))
    return list(frame.hash_rows().to_list()) if frame.height else []


def _named(by: Sequence[Any]) -> list[Any]:
    column = sys.modules["polars"].col
    return [(column(e) if isinstance(e, str) else e).alias(str(at)) for at, e in enumerate(by)]


def _units(frame: Any, identifier: Any) -> dict[Hashable, list[int]]:
    """Return the positions of the rows of each unit of privacy, by what that unit holds."""
    hashes = _hashes(frame)
    if identifier is None:
        seen, units = Counter[int](), dict[Hashable, list[int]]()
        for at, row in enumerate(hashes):
            seen[row] += 1
            units[row, seen[row]] = [at]
        return units
    positions: dict[int, list[int]] = {}
    for at, person in enumerate(_hashes(frame, [identifier])):
        positions.setdefault(person, []).append(at)
    # In order, since a truncation may keep a person's first rows.
    return {(who, *(hashes[at] for at in rows)): rows for who, rows in positions.items()}


def _bound(by: Sequence[Any], frames: Sequence[Any], own: list[list[list[int]]]) -> Any:
    changes = Counter[int]()
    for frame, units in zip(frames, own, strict=True):
        groups = _hashes(frame, by)
        changes.update(group for rows in units for group in {groups[at] for at in rows})
    bound = sys.modules["opendp.extras.polars"].Bound
    return bound(by=list(by), per_group=max(changes.values()), num_groups=len(changes))


def outside_columns(domain: Any, frame: Any) -> str | None:
    """Say which column breaks its domain. The library's own test fails on a margin with no `by`."""
    schema = sys.modules["opendp.domains"]._lazyframe_from_domain(domain).collect_schema()
    for name in (name for name in schema if name in frame.schema):
        cells, declared = frame[name], domain.get_series_domain(name)
        if cells.dtype.base_type() != schema[name].base_type():
            return f"the column {name!r} is declared as {schema[name]}, but is {cells.dtype}"
        if cells.null_count() and not declared.nullable:
            return f"the column {name!r} is declared to have no nulls, but has"
        if not cells.dtype.is_numeric():
            continue
        atom = declared.element_domain
        if cells.dtype.is_float() and cells.is_nan().any() and not atom.nan:
            return f"the column {name!r} is declared to have no NaN, but has"
        if atom.bounds is not None and not cells.is_between(*atom.bounds).all():
            return f"the column {name!r} is declared to lie in {atom.bounds}, but does not"
    return None


def true_margin(margin: Any, first: Any, second: Any) -> Any:
    """Return the margin, with higher limits if a frame exceeds them. Its invariant must hold."""
    ones, others = (Counter(_hashes(side, margin.by)) for side in (first, second))
    has_other_keys = margin.by and ones.keys() != others.keys()
    if margin.invariant and (ones != others if margin.invariant == "lengths" else has_other_keys):
        raise Mismatch(
            "assumption-broken",
            f"the margin by [{', '.join(map(str, margin.by))}] has invariant="
            f"{margin.invariant!r}, but the datasets have other {margin.invariant}",
        )
    seen = {
        "max_length": max([0, *ones.values(), *others.values()]),
        "max_groups": max(len(ones), len(others)),
    }
    raised = {n: most for n, most in seen.items() if getattr(margin, n) in range(most)}
    return dataclasses.replace(margin, **raised) if raised else margin


def with_margins(domain: Any, margins: Iterable[Any]) -> Any:
    """Return a domain with the same columns, and these margins in place of its own."""
    domains = sys.modules["opendp.domains"]
    bare = domains.lazyframe_domain([domain.get_series_domain(name) for name in domain.columns])
    return functools.reduce(domains.with_margin, margins, bare)


def copies_to_pass(threshold: int | None) -> list[int]:
    """Return how often to repeat a row: first for this threshold, then for the code's own."""
    return sorted({min(2 * threshold, _MOST_COPIES) if threshold else _USUAL_COPIES, _MOST_COPIES})


def crowded(frame: Any, metric: Any, copies: int, random: np.random.Generator) -> Any:
    """Return some of the rows, each many times. Any may be taken, as a query may drop the rest."""
    polars = sys.modules["polars"]
    count = min(_CROWDED_ROWS, _MOST_ROWS // copies)
    few = frame[random.permutation(frame.height)[:count]]
    many = few[np.tile(np.arange(few.height), copies)]
    unit = metric.inner_metric if name_of(metric) == "FrameDistance" else metric
    for name in unit.identifier.meta.root_names() if name_of(unit) in _OF_IDENTIFIERS else ():
        numbers = polars.int_range(polars.len()).cast(many.schema[name], strict=False)
        many = many.with_columns(numbers.alias(name))
    return many


def summed(measurement: Any) -> list[str]:
    """Return the columns of a query's result that have Laplace noise, unlike keys and quantiles."""
    with contextlib.suppress(sys.modules["opendp.mod"].OpenDPException):
        summary = sys.modules["opendp.accuracy"].summarize_polars_measurement(measurement)
        noises = summary.select("column", "distribution").rows()
        return [column for column, noise in noises if "Laplace" in (noise or "")]
    return []


def filled(frame: Any, number: float, columns: list[str], is_moved: Callable[[], bool]) -> Any:
    """Return the frame with this number in the cells that are moved, and that can hold it."""
    polars = sys.modules["polars"]
    return frame.with_columns(
        polars.when(polars.Series([is_moved() for _ in range(frame.height)], dtype=polars.Boolean))
        .then(polars.lit(number).cast(dtype, strict=False))
        .fill_null(polars.col(name))
        .alias(name)
        for name, dtype in frame.schema.items()
        if name in columns and dtype.is_numeric()
    )


def keep_orders(patches: Patches, polars: Any) -> None:
    """Make polars list distinct values in order of arrival, which is one order that it may choose.

    Otherwise keys that are taken from the data would look like randomness that we cannot follow.
    """

    def ordered(run: Run, real: Any, /, *args: Any, **options: Any) -> Any:
        return real(*args, **options | {"maintain_order": True})

    for owner, name in (
        (polars.LazyFrame, "unique"),
        (polars.Series, "unique"),
        (polars.DataFrame, "group_by"),
    ):
        patches.follow(owner, name, ordered)
