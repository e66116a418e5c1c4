"""Collecting records from a strategy, and ranking them by how likely they are to show a fault."""

import contextlib
import copy
import time
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from random import Random
from typing import Any

import attrs
from hypothesis import HealthCheck, Phase, Verbosity, settings
from hypothesis import strategies as st
from hypothesis.errors import Unsatisfiable, UnsatisfiedAssumption
from hypothesis.internal.conjecture.engine import ConjectureRunner

from dpspec._calling.edits import objects_in
from dpspec._errors import CouldNotTest
from dpspec._seeding import cases_fixed_by_seed
from dpspec._values.identity import Index, contents, identity, shown
from dpspec._values.objects import compared_by_identity
from dpspec.definitions import InputError

from ._dataset_pairs import Structure
from ._grid import Grid
from ._steering import check_steering, drawn_from, extreme_records

# Lowering either would lose records that saved witnesses hold.
_ORDINARY_DRAWS, _EXTREME_DRAWS = 60, 360
_ORDINARY_CELLS = 20
# Any record may be drawn this often by chance, so only a higher count marks an extreme one.
_CHANCE_REPEATS = 3


class RecordCopier:
    """Learns which types a strategy builds, by comparing `drawn` with the same draws made again.

    It never gives one such object twice, so a dataset that repeats the record holds copies of it.
    An object that the strategy only passes on, as `sampled_from` does, is never copied.
    """

    def __init__(self, drawn: list[Any], draw_again: Callable[[], list[Any]]) -> None:
        self._seen: dict[int, Any] = {}
        self._repeated: dict[int, Any] = {}
        self._built: set[type] = set()
        self._kept: dict[int, dict[int, Any] | None] = {}
        if self._new_kinds(drawn):
            # Judged by type, since one of many reused objects may be drawn only once.
            self._built = self._new_kinds(draw_again()) - set(map(type, self._repeated.values()))

    def _new_kinds(self, records: list[Any]) -> set[type]:
        """Note the parts that come again, and return the types of the new ones without ==."""
        kinds = set()
        for record in records:
            for part in objects_in(record, stop=lambda part: id(part) in self._seen):
                if id(part) in self._seen:
                    self._repeated[id(part)] = part
                elif compared_by_identity(part):
                    kinds.add(type(part))
                self._seen[id(part)] = part
        return kinds

    def with_copies(self, records: Iterable[Any], named: Iterable[Any]) -> list[Any]:
        """Return the records, with a copy for each repeat of a built one that is not `named`."""
        listed = list(records)
        if not self._built:
            return listed
        met, own = set(), set(map(id, named))
        for place, record in enumerate(listed):
            if id(record) in met and id(record) not in own:
                listed[place] = self._copy(record)
            met.add(id(record))
        return listed

    def _copy(self, record: Any) -> Any:
        if id(record) not in self._kept:
            parts = list(objects_in(record, stop=self._is_reused))
            kept = {id(part): part for part in parts if self._is_reused(part)}
            self._kept[id(record)] = kept if self._built & set(map(type, parts)) else None
        if (memo := self._kept[id(record)]) is not None:
            with contextlib.suppress(Exception):  # The call that gets it reports this error.
                return copy.deepcopy(record, dict(memo))
        return record

    def _is_reused(self, part: Any) -> bool:
        is_unbuilt = compared_by_identity(part) and type(part) not in self._built
        return is_unbuilt or id(part) in self._repeated


class _OutOfTime(BaseException):
    """Ends the collection from a slow strategy."""


@attrs.frozen
class Collected:
    """Distinct records: the simplest, those to include, the extreme ones, then the rest.

    The first `ranked` of them are tried anywhere, and the others only within the `structure`,
    or as the records that are made `with_constants` of the mechanism.
    """

    records: list[Any]
    ranked: int
    structure: Structure[str]
    with_constants: str
    index: Index
    copier: RecordCopier


@attrs.frozen
class Drawn:
    ordinary: list[Any]
    extreme: list[Any]
    structure: Structure[Any]
    copier: RecordCopier


def draw_records(strategy: st.SearchStrategy[Any], rows_each: int, seconds: float) -> Drawn:
    """Return records of each kind, for which there are so many `seconds` each.

    The seed is fixed, so that the records of a saved witness turn up again for as long as the
    strategy allows them.
    """
    with _drawing() as pool:
        ordinary, extreme = pool.submit(_draw, strategy, _ORDINARY_DRAWS, seconds).result()
        grid = Grid(strategy, time.perf_counter() + seconds)
        structure = pool.submit(cases_fixed_by_seed()(grid.structure), rows_each).result()
        copier = RecordCopier(
            [*ordinary, *extreme],
            lambda: pool.submit(_ordinary_records, strategy, _ORDINARY_DRAWS, seconds).result(),
        )
    return Drawn(ordinary, extreme, structure, copier)


def collect(
    drawn: Drawn,
    include: Sequence[Any],
    with_constants: Sequence[Any] = (),
    others: Sequence[Any] = (),
) -> Collected:
    """Return records that each come whole from the strategy or from `include`."""
    ordinary, extreme, structure = drawn.ordinary, drawn.extreme, drawn.structure
    by_count = _commonest_first(extreme, ordinary)
    # Last come the objects that differ from an earlier one only in their address.
    ranked = [ordinary[0], *include, *by_count, *extreme, *ordinary]
    every = [*ranked, *structure, *with_constants, *others]
    positions: dict[Hashable, int] = {}
    position_of = {
        id(record): positions.setdefault(key, len(positions))
        for record, key in zip(every, _each_once(identity, every), strict=True)
    }
    # Of equal records the first is kept, so that one in `include` stays the user's own object.
    records = {position_of[id(record)]: record for record in reversed(every)}
    distinct = [records[position] for position in range(len(records))]
    # The strategy has built an object anew unless it came twice, or the user named it.
    draws = Counter(position_of[id(record)] for record in [*ordinary, *extreme])
    named = {position_of[id(record)] for record in include}
    built = [position for position in records if draws[position] <= 1 and position not in named]
    return Collected(
        distinct,
        1 + max(position_of[id(record)] for record in ranked),
        structure.encoded(lambda record: chr(position_of[id(record)])),
        "".join(dict.fromkeys(chr(position_of[id(record)]) for record in with_constants)),
        Index(distinct, built),
        drawn.copier,
    )


def cell_values(strategy: st.SearchStrategy[Any], seconds: float) -> list[Any]:
    """Return values for one column of a table: the simplest first, and with repeats."""
    with _drawing() as pool:
        ordinary, extreme = pool.submit(_draw, strategy, _ORDINARY_CELLS, seconds).result()
    return [*ordinary, *extreme]


@contextlib.contextmanager
def _drawing() -> Iterator[ThreadPoolExecutor]:
    # In a thread of its own, or an enclosing @given would fail a health check.
    with ThreadPoolExecutor(1) as pool:
        try:
            yield pool
        except CouldNotTest:
            raise
        except Exception as error:
            raise InputError(
                f"The strategy gave no records: {type(error).__name__}: {error} "
                "Fix it, or loosen its filter."
            ) from error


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


@cases_fixed_by_seed()
def _draw(
    strategy: st.SearchStrategy[Any], count: int, seconds: float
) -> tuple[list[Any], list[Any]]:
    """Return `count` ordinary records, and the extreme ones."""
    ordinary = _ordinary_records(strategy, count, seconds)
    check_steering()
    return ordinary, list(extreme_records(strategy, _EXTREME_DRAWS, seconds))


@cases_fixed_by_seed()
def _ordinary_records(strategy: st.SearchStrategy[Any], count: int, seconds: float) -> list[Any]:
    """Return what @given would draw, without seeding the generators that other threads use."""
    ordinary: list[Any] = []
    times: list[float] = []

    def keep(data: Any) -> None:
        try:
            ordinary.append(drawn_from(strategy, data))
        except UnsatisfiedAssumption:
            data.mark_invalid()
        times.append(time.perf_counter())
        if times[-1] > times[0] + seconds:
            raise _OutOfTime

    quiet = settings(
        max_examples=count,
        backend="hypothesis",
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    strategy.validate()
    with contextlib.suppress(_OutOfTime):
        ConjectureRunner(keep, settings=quiet, random=Random(0)).run()
    if not ordinary:
        raise Unsatisfiable("No value passed its filters.")
    return ordinary
