"""Datasets of records from a Hypothesis strategy, that differ in one record or person."""

import itertools
from collections.abc import Hashable, Iterable, Iterator
from functools import cache, cached_property
from random import Random
from typing import TYPE_CHECKING, Any

from dpspec._values.objects import without_addresses
from dpspec.definitions._errors import InputError, brief

from ._base import Chain, Domain, Pair, check_strategy
from ._dataset_pairs import DatasetPairs
from ._sequences import early_index, repeated
from ._sized import SizedDomain, listed_records
from ._space import Neighbours, Person, RecordSpace, in_order

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

    from ._records import Collected, Drawn

_MAX_RANDOM_PERSONS = 100
_MAX_SOURCE_LENGTH = 1000


def datasets(
    records: "SearchStrategy[Any]",
    *,
    relation: str = "replace",
    min_size: int = 0,
    max_size: int | None = None,
    include: Iterable[Any] = (),
) -> Domain:
    """Return the lists of `min_size` to `max_size` records (20 unless told) from a strategy.

    Under "replace", neighbours differ at one position. Under "add-remove", one is the other with
    a record inserted anywhere. `include` adds records that must be tried.
    """
    return Datasets(records, relation, min_size, max_size, include)


def people(
    records: "SearchStrategy[Any]",
    *,
    max_records: int,
    relation: str = "add-remove",
    min_size: int = 0,
    max_size: int | None = None,
    include: Iterable[Any] = (),
) -> Domain:
    """Return the lists of rows (person, record) in which a person holds 1 to `max_records` rows.

    Neighbours differ in all the rows of one person, who is replaced, added or removed. Persons
    are numbered from 0, and the sizes count persons, not rows.
    """
    domain = People(records, relation, min_size, max_size, include)
    domain.allow_rows(max_records, "max_records")
    return domain


class Datasets(SizedDomain):
    """A key has one character for each record, which is an index into `_records`."""

    def __init__(
        self, strategy: Any, relation: str, least: int, most: int | None, include: Iterable[Any]
    ) -> None:
        check_strategy(strategy, "`records` is", "record")
        self._strategy = strategy
        self._include = listed_records(include)
        self._drawn: dict[float, Drawn] = {}  # shared with the copies that `with_constants` makes
        super().__init__(relation, least, most)

    def __str__(self) -> str:
        return f"lists of {self._size_words} records from {self._source}"

    @property
    def _source(self) -> str:
        text = (
            f"{self._strategy!r} and {self._include!r}" if self._include else repr(self._strategy)
        )
        return without_addresses(text)[:_MAX_SOURCE_LENGTH]

    @cached_property
    def _collected(self) -> "Collected":
        from ._constant_records import ConstantRecords
        from ._records import collect, draw_records

        if (seconds := self._seconds_of_draws) not in self._drawn:
            self._drawn[seconds] = draw_records(self._strategy, self._max_records, seconds)
        builder, constants = ConstantRecords(self._strategy), self._constants
        holding, others = (
            (builder.records(constants), builder.distinct(constants)) if constants else ([], [])
        )
        return collect(self._drawn[seconds], self._include, holding, others)

    @property
    def _records(self) -> list[Any]:
        return self._collected.records

    @cached_property
    def _proposer(self) -> DatasetPairs:
        ascending = "".join(map(chr, in_order(self._records[: self._collected.ranked])))
        structure = self._collected.structure
        return DatasetPairs(ascending, self._sizes, structure.lines, structure.tables)

    def data(self, key: str) -> list[Any]:
        records = map(self._records.__getitem__, map(ord, key))
        return self._collected.copier.with_copies(records, self._include)

    def length(self, key: str) -> int:
        return len(key)

    def key_of(self, data: list[Any]) -> str | None:
        return self._encoded(data) if self._fits(len(data)) else None

    def _encoded(self, records: Iterable[Any]) -> str | None:
        positions = []
        for record in records:
            if (position := self._collected.index.position(record)) is None:
                return None
            positions.append(position)
        return "".join(map(chr, positions))

    def pairs(self, random: Random) -> Iterator[Pair]:
        if len(self._proposer.ascending) == 1 and not self._adds:
            raise InputError(
                f"The strategy gives only {brief(self._records[0])}, so nothing can replace it. "
                "Widen the strategy, or pass relation='add-remove'."
            )
        return self._valid(self._proposer.pairs(random))

    def chains(self, random: Random) -> Iterator[Chain]:
        return self._proposer.chains(random)

    @cached_property
    def _space(self) -> RecordSpace:
        return RecordSpace(self._records)

    def _rows_of(self, part: str) -> Person:
        return tuple(self._space.rows[ord(record)] for record in part)

    def _part_of(self, rows: Person) -> str:
        return "".join(row[-1] for row in rows)

    def _pair(self, pair: Neighbours) -> Pair:
        part_of = cache(self._part_of)
        first, second = ("".join(map(part_of, pair.side(x))) for x in (pair.old, pair.new))
        return first, second

    def _persons_with_constants(self, template: Person, random: Random) -> Iterator[Person]:
        return (
            (self._space.rows[ord(each)],) * len(template)
            for each in self._collected.with_constants
        )


class People(Datasets):
    """A key has one character for each person, which is an index into `_persons`."""

    def __str__(self) -> str:
        return (
            f"rows of {self._size_words} people, each with up to "
            f"{self._max_records:,} records from {self._source}"
        )

    @cached_property
    def _persons(self) -> list[str]:
        """Each person's rows: the ranked persons first, then any that `_code` has added."""
        return list(self._ranked_persons)

    @cached_property
    def _codes(self) -> dict[str, str]:
        return {rows: chr(index) for index, rows in enumerate(self._ranked_persons)}

    def _code(self, rows: str) -> str:
        if rows not in self._codes:
            self._codes[rows] = chr(len(self._persons))
            self._persons.append(rows)
        return self._codes[rows]

    @cached_property
    def _ranked_persons(self) -> list[str]:
        """One record once or as often as allowed, the leading records together, and random rows."""
        count, most, random = self._collected.ranked, self._max_records, Random(0)
        records = "".join(map(chr, range(count)))
        persons = [chr(0), *(chr(position) * most for position in (1, 0, 2, 3) if position < count)]
        persons.insert(2, repeated(records, most))
        for position, record in enumerate(records):
            persons += [record, record * most]
            if position < _MAX_RANDOM_PERSONS:
                size = random.choice([most, random.randint(1, most)])
                persons.append("".join(chr(early_index(random, count)) for _ in range(size)))
        return list(dict.fromkeys(persons))

    def _varied_persons(self) -> list[str]:
        """Each set of varied rows, repeated up to the limit and then as it is."""
        structure, most = self._collected.structure, self._max_records
        varied = ["".join(rows) for rows in (*structure.persons, *structure.tables)]
        varied = [rows for rows in varied if 1 < len(rows) <= most]
        return list(dict.fromkeys([*(repeated(rows, most) for rows in varied), *varied]))

    @cached_property
    def _proposer(self) -> DatasetPairs:
        by_size = "".join(map(self._code, sorted(self._ranked_persons, key=len)))
        # Lines and tables are made of persons with one row each.
        single = self._collected.structure.encoded(self._code)
        varied = list(map(self._code, self._varied_persons()))
        return DatasetPairs(by_size, self._sizes, single.lines, single.tables, varied)

    def _rows_of(self, part: str) -> Person:
        return super()._rows_of(self._persons[ord(part)])

    def _part_of(self, rows: Person) -> str:
        return self._code(super()._part_of(rows))

    def data(self, key: str) -> list[Any]:
        persons = [self._persons[ord(code)] for code in key]
        owners = [number for number, rows in enumerate(persons) for _ in rows]
        return list(zip(owners, super().data("".join(persons)), strict=True))

    def length(self, key: str) -> int:
        return sum(len(self._persons[ord(code)]) for code in key)

    def _owner(self, record: Any) -> Hashable:
        return record[0] if type(record) is tuple and record and type(record[0]) is int else None

    def key_of(self, data: list[Any]) -> str | None:
        if not all(type(row) is tuple and len(row) == 2 and type(row[0]) is int for row in data):
            return None
        key = ""
        for number, (person, rows) in enumerate(itertools.groupby(data, lambda row: row[0])):
            encoded = self._encoded(record for _, record in rows)
            if person != number or encoded is None or len(encoded) > self._max_records:
                return None
            # Any rows of known records make a person, whether or not the search proposes them.
            key += self._code(encoded)
        return key if self._fits(len(key)) else None

    def are_neighbours(self, first: str, second: str) -> bool:
        # Anywhere but at the end, an added person would renumber those who follow.
        at_the_end = first.startswith(second) or second.startswith(first)
        return super().are_neighbours(first, second) and (at_the_end or not self._adds)
