"""Putting many outputs into one table.

If columns are `wanted`, the table has exactly those, each read from every output. Otherwise it
has all but the rarest, which only the search may rely on.
"""

import hashlib
import itertools
import math
from collections import Counter
from functools import lru_cache
from typing import Any, NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from dpspec._values.names import ROOT, WIDE, is_label_column, label_column
from dpspec._values.outputs import (
    ArrayPlace,
    FlatOutput,
    Parts,
    entry_names,
    fits_in_floats,
    flat_of,
    inner_lengths,
    precision_of,
)
from dpspec.audit._core.feature import Floats

from .table import MAX_LABELS, MAX_SPARSE_COLUMNS, OutputTable, commonest, joined, shares_of

Wanted = tuple[str, ...] | None

_LONGEST_LABEL = 200


def tabulate(snapshots: list[Any], wanted: Wanted = None) -> OutputTable:
    kinds = set(map(type, snapshots))
    if FlatOutput not in kinds and np.ndarray not in kinds:
        table = tabulate_array(np.array(snapshots, dtype=np.float64), wanted)
        return attrs.evolve(table, precision=min(map(precision_of, kinds)))
    if kinds == {np.ndarray} and len({(part.shape, part.dtype) for part in snapshots}) == 1:
        return tabulate_array(np.array(snapshots), wanted)
    return _tabulate_flats([s if type(s) is FlatOutput else flat_of(s) for s in snapshots], wanted)


def tabulate_array(array: NDArray[Any], wanted: Wanted = None) -> OutputTable:
    """Return the table whose outputs lie along the first axis of an array."""
    if array.size == 0 or array.size >= WIDE * len(array) or not fits_in_floats(array):
        members = array if array.ndim > 1 else array.tolist()
        return _tabulate_flats([flat_of(output) for output in members], wanted)
    columns = _columns((ArrayPlace(ROOT, array.shape[1:]),), wanted, outer_length=True)
    table = _array_table(columns, array.reshape(len(array), -1)[:, columns.entries])
    table = attrs.evolve(table, precision=precision_of(array.dtype.type))
    return table if wanted is None else table.with_names(wanted)


def _tabulate_flats(flats: list[FlatOutput], wanted: Wanted) -> OutputTable:
    groups: dict[tuple[ArrayPlace, ...], list[int]] = {}
    for position, flat in enumerate(flats):
        groups.setdefault(flat.places, []).append(position)
    table = joined([_tabulate_alike([flats[p] for p in g], wanted) for g in groups.values()])
    table = attrs.evolve(table, precision=min(flat.precision for flat in flats))
    if len(groups) == 1:
        return table
    order = np.argsort(list(itertools.chain.from_iterable(groups.values())))
    return table.with_values(table.names, table.values[:, order])


def _tabulate_alike(flats: list[FlatOutput], wanted: Wanted) -> OutputTable:
    """Return the table of outputs whose arrays stand at the same places."""
    loose = _tabulate_parts([flat.parts for flat in flats], wanted)
    if not flats[0].places:
        return loose
    columns = _columns(flats[0].places, wanted)
    arrays = _array_table(columns, _entries(flats, columns.entries))
    labels = {**loose.labels, **arrays.labels}
    if wanted is not None:
        return OutputTable(wanted, np.fmax(loose.values, arrays.with_names(wanted).values), labels)
    values = np.concatenate([loose.values.T, arrays.values.T], axis=1).T
    return OutputTable(loose.names + arrays.names, values, labels, unread=loose.unread)


def _entries(flats: list[FlatOutput], chosen: slice | NDArray[np.intp]) -> Floats:
    """Return the chosen entries of each output's arrays, counted on from one array to the next."""
    if isinstance(chosen, slice):
        return np.concatenate([a for flat in flats for a in flat.arrays]).reshape(len(flats), -1)
    starts = np.cumsum([0, *map(len, flats[0].arrays)])
    owners = np.searchsorted(starts, chosen, side="right") - 1
    entries = np.empty((len(flats), len(chosen)))
    for owner in np.unique(owners).tolist():
        positions = chosen[owners == owner] - starts[owner]
        entries[:, owners == owner] = [flat.arrays[owner][positions] for flat in flats]
    return entries


class _Columns(NamedTuple):
    """The `names` of some `entries` of arrays, followed by those of some `lengths`."""

    names: tuple[str, ...]
    entries: slice | NDArray[np.intp]
    lengths: Floats
    most_undefined: int


@lru_cache(maxsize=4)
def _names(places: tuple[ArrayPlace, ...], outer_length: bool) -> tuple[tuple[str, ...], Floats]:
    lengths = {name: size for place in places for name, size in inner_lengths(place).items()}
    if outer_length and places[0].shape:
        lengths = {f"len({ROOT})": float(places[0].shape[0]), **lengths}
    names = itertools.chain(*map(entry_names, places), lengths)
    return tuple(names), np.array(list(lengths.values()))


@lru_cache(maxsize=4)
def _columns(
    places: tuple[ArrayPlace, ...], wanted: Wanted, outer_length: bool = False
) -> _Columns:
    names, lengths = _names(places, outer_length)
    entries = len(names) - len(lengths)
    if wanted is None:
        most_undefined = entries if entries < WIDE else MAX_SPARSE_COLUMNS
        return _Columns(names, slice(None), lengths, most_undefined)
    # Where an entry is NaN, its label column says so.
    needed = {name[1:-1] if is_label_column(name) else name for name in wanted}
    matches = itertools.compress(itertools.count(), map(needed.__contains__, names))
    found = np.fromiter(matches, dtype=np.intp)
    chosen = tuple(names[i] for i in found)
    return _Columns(
        chosen, found[found < entries], lengths[found[found >= entries] - entries], entries
    )


def _array_table(columns: _Columns, entries: NDArray[Any]) -> OutputTable:
    """Return the table of `entries`, which has a row for each output."""
    outputs, width = entries.shape
    # The longer axis is kept contiguous.
    values = np.empty((len(columns.names), outputs), order="F" if width >= WIDE else "C")
    values[:width] = entries.T
    values[width:] = columns.lengths[:, None]
    if entries.dtype.kind != "f" or not np.isnan(values[:width].min(initial=0.0)):
        return OutputTable(columns.names, values)
    undefined = np.isnan(values[:width])
    rows = np.flatnonzero(undefined.any(axis=1))[: columns.most_undefined]
    code = label_code("NaN")
    return OutputTable(
        columns.names + tuple(label_column(columns.names[row]) for row in rows),
        np.concatenate([values, np.where(undefined[rows], code, np.nan)]),
        {code: "NaN"},
    )


def _tabulate_parts(rows: list[Parts], wanted: Wanted) -> OutputTable:
    filled = Counter(() if wanted else itertools.chain.from_iterable(rows))
    names = wanted or commonest(filled, len(rows))
    values = np.empty((len(names), len(rows)))
    labels: dict[float, str] = {}
    for position, name in enumerate(names):
        entries = [row.get(name, math.nan) for row in rows]
        if is_label_column(name):
            counts = Counter(entry for entry in entries if isinstance(entry, str))
            codes = {text: label_code(text) for text in counts}
            labels.update((codes[t], _shortened(t)) for t, _ in counts.most_common(MAX_LABELS))
            entries = [codes[entry] if isinstance(entry, str) else entry for entry in entries]
        values[position] = entries
    for name in names:
        del filled[name]
    return OutputTable(names, values, labels, unread=shares_of(filled, len(rows)))


def _shortened(label: str) -> str:
    return label if len(label) <= _LONGEST_LABEL else f"{label[:_LONGEST_LABEL]}..."


def label_code(label: str) -> float:
    digest = hashlib.blake2b(label.encode(errors="backslashreplace"), digest_size=6).digest()
    return float(int.from_bytes(digest))
