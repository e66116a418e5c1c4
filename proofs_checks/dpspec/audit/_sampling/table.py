"""Many outputs of a mechanism as named columns of floats."""

import contextlib
import mmap
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache

import attrs
import numpy as np

from dpspec._values.names import DOUBLE_BITS, ROOT, is_label_column
from dpspec.audit._core.feature import Feature, Floats

# A column is sparse if it is filled in under this share of the outputs.
SPARSE_SHARE, MAX_SPARSE_COLUMNS = 0.25, 256
# A column with more than this share of its values unread would show a difference that is not real.
_MAX_UNREAD_SHARE, _MAX_UNREAD_NAMES = 0.25, 20_000
MAX_LABELS = 2000
_LARGE_BYTES = 2**20


def is_categorical(feature: Feature) -> bool:
    """Return whether the order of a feature's values means nothing."""
    return feature.op in ("pattern", "bits") or is_label_column(feature.column)


def _positions(names: tuple[str, ...]) -> dict[str, int]:
    return dict(zip(names, range(len(names)), strict=True))


_cached_positions = lru_cache(maxsize=64)(_positions)


@attrs.frozen(eq=False)
class OutputTable:
    """`values[j, i]` is the part `names[j]` of output i, or NaN where that output has none.

    An entry depends on its own output alone. `column` takes a column that the table lacks for
    absent, which is good enough for the search; a test insists on its columns.
    `labels` gives the text behind each code in the label columns. `precision` is the bits of the
    narrowest float among the outputs. `unread` has, for sparse parts that were left out, the share
    of the outputs in which they were.
    """

    names: tuple[str, ...]
    values: Floats
    labels: Mapping[float, str] = attrs.field(factory=dict)
    precision: int = DOUBLE_BITS
    unread: Mapping[str, float] = attrs.field(factory=dict)

    def __len__(self) -> int:
        return int(self.values.shape[1])

    def column(self, name: str) -> Floats:
        position = _cached_positions(self.names).get(name)
        return np.full(len(self), np.nan) if position is None else self.values[position]

    def with_values(self, names: tuple[str, ...], values: Floats) -> "OutputTable":
        return OutputTable(names, values, self.labels, self.precision, self.unread)

    def rows(self, start: int, stop: int) -> "OutputTable":
        return self.with_values(self.names, self.values[:, start:stop])

    def first_columns(self, count: int) -> "OutputTable":
        """Return a copy of the first columns, which lets go of the rest."""
        return self.with_values(self.names[:count], self.values[:count].copy())

    def with_names(self, names: tuple[str, ...]) -> "OutputTable":
        """Return the same outputs under exactly these columns."""
        if names == self.names:
            return self
        positions = _positions(self.names)
        rows = np.array([positions.get(name, -1) for name in names], dtype=np.intp)
        values = np.full((len(names), len(self)), np.nan)
        values[rows >= 0] = self.values[rows[rows >= 0]]
        return self.with_values(names, values)


def aligned(tables: Sequence[OutputTable]) -> list[OutputTable]:
    """Return the tables under common columns. Of too many sparse ones, the rarest are dropped."""
    if all(table.names == tables[0].names for table in tables):
        return list(tables)
    filled, unread = Counter[str](), Counter[str]()
    for table in tables:
        counts = np.count_nonzero(table.values == table.values, axis=1)
        filled.update(dict(zip(table.names, counts.tolist(), strict=True)))
        unread.update({name: round(share * len(table)) for name, share in table.unread.items()})
    usable = {n: k for n, k in filled.items() if unread[n] <= _MAX_UNREAD_SHARE * (k + unread[n])}
    outputs = sum(map(len, tables))
    names = commonest(usable, outputs)
    kept = set(names)
    unread.update({name: count for name, count in filled.items() if name not in kept})
    shares = shares_of(unread, outputs)
    return [attrs.evolve(table.with_names(names), unread=shares) for table in tables]


def shares_of(unread: Counter[str], outputs: int) -> dict[str, float]:
    return {name: count / outputs for name, count in unread.most_common(_MAX_UNREAD_NAMES)}


def commonest(filled: Mapping[str, int], outputs: int) -> tuple[str, ...]:
    """Return the names worth a column, given in how many of the outputs each is filled."""
    sparse = [name for name in filled if filled[name] < SPARSE_SHARE * outputs]
    dropped = set(sorted(sparse, key=lambda name: -filled[name])[MAX_SPARSE_COLUMNS:])
    return tuple(name for name in filled if name not in dropped) or (ROOT,)


def joined(tables: Sequence[OutputTable]) -> OutputTable:
    """Return the outputs of all the tables, in order."""
    if len(tables) == 1:
        return tables[0]
    parts = aligned(tables)
    labels = {code: text for table in tables for code, text in table.labels.items()}
    values = _allocated(len(parts[0].names), sum(map(len, parts)))
    np.concatenate([part.values for part in parts], axis=1, out=values)
    precision = min(table.precision for table in tables)
    return OutputTable(parts[0].names, values, labels, precision, parts[0].unread)


def _allocated(columns: int, outputs: int) -> Floats:
    """Return an array. A large one bypasses the heap, whose holes would grow with the audit."""
    size = 8 * columns * outputs
    if size < _LARGE_BYTES:
        return np.empty((columns, outputs))
    pages = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
    # Huge pages are much faster to fill, but not every system has them.
    with contextlib.suppress(AttributeError, OSError):
        pages.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(pages).reshape(columns, outputs)
