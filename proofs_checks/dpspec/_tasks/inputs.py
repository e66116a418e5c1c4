"""The keys of an audit that say which inputs the claim covers, and which are neighbours."""

from pathlib import Path
from typing import Any, Literal, Self

import attrs

from dpspec.definitions import InputError
from dpspec.domains._base import Domain
from dpspec.domains._datasets import datasets, people
from dpspec.domains._named import pairs
from dpspec.domains._tables import tables
from dpspec.domains._vectors import vectors

from .records import literal, read_records

_FOR_RECORDS_ONLY = ("include", "min_size", "max_size", "max_records_per_person")


@attrs.frozen(kw_only=True)
class Vectors:
    length: int
    low: float = -10
    high: float = 10
    integers: bool = False


@attrs.frozen(kw_only=True)
class Tables:
    columns: dict[str, Any] | None = None
    sample: str | None = None
    person: str | None = None
    max_rows_per_person: int | None = None
    library: Literal["pandas", "polars"] | None = None


@attrs.frozen(kw_only=True)
class Inputs:
    """One of `records`, `tables`, `vectors` and `pairs`, with the keys that go with it."""

    relation: Literal["replace", "add-remove", "l1", "linf"] | None = None
    records: Any = None
    include: list[Any] | None = None
    min_size: int | None = None
    max_size: int | None = None
    max_records_per_person: int | None = None
    tables: Tables | None = None
    vectors: Vectors | None = None
    pairs: list[list[list[Any]]] | None = None

    def domain(self) -> Domain:
        kinds = list(self.given("records", "tables", "vectors", "pairs"))
        if len(kinds) != 1:
            raise InputError(
                f"it has {' and '.join(kinds) or 'no inputs'}. Give one of `records`, `tables`, "
                '`vectors` and `pairs`, such as records = { type = "float", min = 0, max = 1 }.'
            )
        if self.records is not None:
            return self._datasets()
        if self.tables is not None:
            return self._tables(self.tables)
        if stray := self.given(*_FOR_RECORDS_ONLY):
            raise InputError(f"`{next(iter(stray))}` has no meaning with `{kinds[0]}`. Remove it.")
        if self.vectors is not None:
            return vectors(**attrs.asdict(self.vectors), **self.given("relation"))
        named: Any = [[list(map(literal, data)) for data in pair] for pair in self.pairs or []]
        return pairs(named)

    def given(self, *keys: str) -> dict[str, Any]:
        """Return those of the keys that the file sets, so that the rest keep their defaults."""
        return {key: value for key in keys if (value := getattr(self, key)) is not None}

    def placed_in(self, folder: Path) -> Self:
        """Return the same inputs, with a sample's path taken to start from `folder`."""
        if self.tables is None or self.tables.sample is None:
            return self
        sample = str(folder / self.tables.sample)
        return attrs.evolve(self, tables=attrs.evolve(self.tables, sample=sample))

    def files(self) -> list[Path]:
        return [Path(self.tables.sample)] if self.tables and self.tables.sample else []

    def _tables(self, given: Tables) -> Domain:
        if given.columns is None and given.sample is None:
            raise InputError(
                '`tables` needs `columns`, as columns.cost = { type = "float" }, or '
                '`sample`, as "visits.csv".'
            )
        if self.max_records_per_person is not None:
            raise InputError(
                "`max_records_per_person` has no meaning with `tables`. Give `person` and "
                "`max_rows_per_person` inside `tables`."
            )
        include, strategies = list(map(literal, self.include or [])), {}
        for name, description in (given.columns or {}).items():
            cells = read_records(description, f"tables.columns.{name}")
            strategies[name] = cells.strategy
            include += [{name: special} for special in cells.special_values]
        options = attrs.asdict(attrs.evolve(given, columns=strategies), recurse=False)
        return tables(include=include, **options, **self.given("relation", "min_size", "max_size"))

    def _datasets(self) -> Domain:
        records = read_records(self.records, "records")
        options = self.given("relation", "min_size", "max_size")
        options["include"] = [*map(literal, self.include or []), *records.special_values]
        if self.max_records_per_person is None:
            return datasets(records.strategy, **options)
        if self.max_records_per_person < 1:
            raise InputError(
                f"max_records_per_person = {self.max_records_per_person} leaves a person no "
                "record. Use 1 or more."
            )
        return people(records.strategy, max_records=self.max_records_per_person, **options)
