"""Many outputs of a mechanism as named columns of floats."""

import contextlib
import mmap
from collections.abc import Mapping, Sequence
from functools import lru_cache

import attrs
import numpy as np

from dpspec.audit._core.columns import Floats
from dpspec.audit._core.feature import Feature

ROOT = "output"
RAISES = "raises "
MODULUS = 720720  # the least common multiple of 1..16
# From this many parts on, an output is summarised and its columns are screened as they stream by.
WIDE = 4096
SUMMARIES = tuple(f"{name}(arrays({ROOT}))" for name in ("sum", "squares", "max", "min"))
MAX_SPARSE_COLUMNS = 256
MAX_LABELS = 2000
_LARGE_BYTES = 2**20


def label_column(path: str) -> str:
    """Return the name of the column that codes what stands at `path` when it is no number."""
    return f"<{path}>"


def is_label_column(name: str) -> bool:
    return name.startswith("<")


def is_categorical(feature: Feature) -> bool:
    """Return whether the order of a feature's values means nothing."""
    return feature.op in ("pattern", "bits") or is_label_column(feature.column)


def residue_column(path: str) -> str:
    """Return the name of the column that keeps the low digits of an integer too big for a float."""
    return f"({path} % {MODULUS})"


def is_residue_column(name: str) -> bool:
    return name.endswith(f" % {MODULUS})")


def _positions(names: tuple[str, ...]) -> dict[str, int]:
    return dict(zip(names, range(len(names)), strict=True))


_cached_positions = lru_cache(maxsize=64)(_positions)


@attrs.frozen(eq=False)
class OutputTable:
    """`values[j, i]` is the part `names[j]` of output i, or NaN where that output has none.

    An entry depends on its own output alone. `column` takes a column that the table lacks for
    absent, which is good enough for the search; a test insists on its columns.
    `labels` gives the text behind each code in the label columns.
    """

    names: tuple[str, ...]
    values: Floats
    labels: Mapping[float, str] = attrs.field(factory=dict)

    def __len__(self) -> int:
        return int(self.values.shape[1])

    def column(self, name: str) -> Floats:
        position = _cached_positions(self.names).get(name)
        return np.full(len(self), np.nan) if position is None else self.values[position]

    def rows(self, start: int, stop: int) -> "OutputTable":
        return OutputTable(self.names, self.values[:, start:stop], self.labels)

    def first_columns(self, count: int) -> "OutputTable":
        """Return a copy of the first columns, which lets go of the rest."""
        return OutputTable(self.names[:count], self.values[:count].copy(), self.labels)

    def with_names(self, names: tuple[str, ...]) -> "OutputTable":
        """Return the same outputs under exactly these columns."""
        if names == self.names:
            return self
        positions = _positions(self.names)
        rows = np.array([positions.get(name, -1) for name in names], dtype=np.intp)
        values = np.full((len(names), len(self)), np.nan)
        values[rows >= 0] = self.values[rows[rows >= 0]]
        return OutputTable(names, values, self.labels)


def aligned(tables: Sequence[OutputTable]) -> list[OutputTable]:
    """Return the tables under common columns. Of too many sparse ones, the rarest are dropped."""
    if all(table.names == tables[0].names for table in tables):
        return list(tables)
    filled: dict[str, int] = {}
    for table in tables:
        counts = np.count_nonzero(table.values == table.values, axis=1)
        for name, count in zip(table.names, counts.tolist(), strict=True):
            filled[name] = filled.get(name, 0) + count
    names = commonest(filled, sum(map(len, tables)))
    return [table.with_names(names) for table in tables]


def commonest(filled: Mapping[str, int], outputs: int) -> tuple[str, ...]:
    """Return the names worth a column, given in how many of the outputs each is filled."""
    sparse = sorted((n for n in filled if 4 * filled[n] < outputs), key=lambda n: -filled[n])
    dropped = set(sparse[MAX_SPARSE_COLUMNS:])
    return tuple(name for name in filled if name not in dropped)


def joined(tables: Sequence[OutputTable]) -> OutputTable:
    """Return the outputs of all the tables, in order."""
    if len(tables) == 1:
        return tables[0]
    parts = aligned(tables)
    labels = {code: text for table in tables for code, text in table.labels.items()}
    values = _allocated(len(parts[0].names), sum(map(len, parts)))
    np.concatenate([part.values for part in parts], axis=1, out=values)
    return OutputTable(parts[0].names, values, labels)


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
