"""A frame that has noisy columns, and is not yet fit to release."""

from typing import Any

import attrs
import pandas as pd

from dpspec.trace._certifying.derivation import StandIn, current, require
from dpspec.trace._certifying.flow import Flow

from .operands import Indexer, listed, public


@attrs.frozen
class Flaws:
    """What a frame would show besides its noisy values."""

    exact: frozenset[Any] = frozenset()
    """The columns that have had no noise."""
    numbering: bool = False
    """Whether the index counts rows that were left out."""
    levels: bool = False
    """Whether the levels of the index still list keys that were left out."""
    order: bool = False
    """Whether the order of the rows comes from the data."""

    def remedy(self) -> str:
        remedies = {
            f"drop the columns {sorted(map(str, self.exact))}": self.exact,
            "sort it by its keys or a noisy column": self.order,
            "call `reset_index(drop=True)`": self.numbering,
            "call `reset_index()`": self.levels,
        }
        return ", then ".join(words for words, is_needed in remedies.items() if is_needed)


def released(real: Any, flaws: Flaws) -> Any:
    current().flow |= Flow.STORES_NOISY
    # A frame's exact columns are known by their names, which a series does not keep.
    require(not flaws.exact or real.ndim == 2, "These totals are exact. Filter the noisy ones.")
    if flaws != Flaws():
        return Mixed(real, flaws)
    current().flow |= Flow.NOISY
    return real


class Mixed(StandIn):
    """It becomes the real frame as soon as no flaw is left. `_totals` are its usable columns."""

    def __init__(self, real: Any, flaws: Flaws, totals: dict[Any, Any] | None = None) -> None:
        self._real, self._flaws, self._totals = real, flaws, totals

    @property
    def _noun(self) -> str:  # type: ignore[override]
        return f"a table that is not fit to release: first {self._flaws.remedy()}"

    def _with(self, real: Any, **mended: Any) -> Any:
        names = real.columns if real.ndim == 2 else [real.name]
        return released(
            real, attrs.evolve(self._flaws, exact=self._flaws.exact & {*names}, **mended)
        )

    def _require_public_order(self) -> None:
        """After this a sort could have ties, which would keep the order that the data gave."""
        require(not self._flaws.order, "Sort the totals by their keys or a noisy column first.")

    def _shape(self) -> Any:
        require(self._totals is not None, f"The size is read of {self._noun}.")
        return self._real.shape

    @property
    def shape(self) -> Any:
        return self._shape()

    @property
    def loc(self) -> Indexer:
        def get(key: Any) -> Any:
            rows, *names = key if type(key) is tuple else (key,)
            require(isinstance(public(rows), pd.Series), "Pick rows by a mask.")
            return self[rows][names[0]] if names else self[rows]

        return Indexer(get)

    def __getattr__(self, name: str) -> Any:
        is_column = not hasattr(pd.DataFrame, name) and name in getattr(self._real, "columns", ())
        return self[name] if is_column else StandIn.__getattr__(self, name)

    def __getitem__(self, key: Any) -> Any:
        if self._totals is not None and isinstance(key, str) and key in self._totals:
            return self._totals[key]
        require(self._real.ndim == 2, f"There is no rule for an item of {self._noun}.")
        is_mask = isinstance(public(key), pd.Series) and key.dtype == bool
        require(
            not (is_mask and self._flaws.numbering), "The index counts rows that were left out."
        )
        require(
            is_mask or all(isinstance(each, str) for each in listed(key)), "Pick columns by name."
        )
        return self._with(self._real[key])

    def __setitem__(self, name: Any, value: Any) -> None:
        require(
            isinstance(name, str) and self._real.ndim == 2, "Set one column at a time, by name."
        )
        require(self._totals is not None, f"A column is set in {self._noun}.")
        self._real[name] = public(value)
        self._totals = {key: each for key, each in (self._totals or {}).items() if key != name}
        self._flaws = Flaws(frozenset(self._totals))
        current().flow |= Flow.STORES_NOISY
        if not self._totals:
            real = self._real
            object.__setattr__(self, "__class__", pd.DataFrame)
            object.__setattr__(self, "__dict__", real.__dict__)
            current().influence.taint(self)

    def copy(self) -> "Mixed":
        return Mixed(self._real.copy(), self._flaws, self._totals)

    def drop(self, *, columns: Any) -> Any:
        return self._with(self._real.drop(columns=public(columns)))

    def round(self, decimals: int = 0) -> Any:
        self._require_public_order()
        return self._with(self._real.round(public(decimals)))

    def sort_index(self) -> Any:
        """Unless it counts rows, an index whose order is private holds all the keys."""
        require(not self._flaws.numbering, "The index counts rows that were left out.")
        return self._with(self._real.sort_index(), order=False)

    def sort_values(self, by: Any = None, *, ascending: Any = True) -> Any:
        """Noisy values have no ties, so sorting by one leaves nothing of the earlier order."""
        real, names = self._real, [self._real.name] if by is None else listed(public(by))
        require(not self._flaws.exact.intersection(names), "The rows are sorted by an exact total.")
        is_noisy = any((real if by is None else real[name]).dtype == float for name in names)
        result = real.sort_values(*([] if by is None else [by]), ascending=public(ascending))
        return self._with(result, order=self._flaws.order and not is_noisy)

    def reset_index(self, *, drop: bool = False, **name: Any) -> Any:
        require(drop or not self._flaws.numbering, "The index counts rows that were left out.")
        require(name.keys() <= {"name"} and not (name and self._flaws.exact), "Rename it later.")
        real = self._real.reset_index(drop=public(drop), **public(name))
        return self._with(real, numbering=self._flaws.order, levels=False)

    def set_index(self, keys: str) -> Any:
        require(isinstance(keys, str) and keys not in self._flaws.exact, "Index by one key column.")
        self._require_public_order()
        return self._with(self._real.set_index(keys), numbering=False, levels=False)

    def to_dict(self, *how: str, **orient: str) -> Any:
        given = {*how, *orient.values()}
        require(given <= {"records", "list", "dict", "index"}, "There is no rule for this orient.")
        is_unlabelled = given & {"records", "list"}
        numbering = self._flaws.numbering and not is_unlabelled
        flaws = attrs.evolve(self._flaws, levels=False, numbering=numbering)
        require(flaws == Flaws(), f"This would release {self._noun}.")
        return released(self._real.to_dict(*how, **orient), flaws)
