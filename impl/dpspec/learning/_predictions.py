"""Applying a model to a CSV of records."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from dpspec._files._numbers import is_number_like, without_currency
from dpspec._files._table import in_batches
from dpspec._records._reader import NamedRow

from ._columns import read_bins
from ._model import Model
from ._records import TaskRecords

PredictedBatch = tuple[list[list[str]], list[float]]

_FORMULA_SIGN = re.compile(r"[=+\-@＝＋－＠]")
_LIKE_A_FORMULA = re.compile(rf"\s*+{_FORMULA_SIGN.pattern}\s*+\S")


def predicted_batches(
    model: Model, records: TaskRecords, unusable: Counter[str]
) -> Iterator[PredictedBatch]:
    """Yield the rows with their predictions, counting each feature's `unusable` cells."""
    for rows in in_batches(records.rows()):
        columns = records.columns(rows)
        for feature, values in zip(model.features, columns, strict=True):
            unusable[feature.name] += int(np.sum(read_bins(feature, values, records.notation) < 0))
        yield rows, model._predict_columns(columns, records.notation).tolist()


def predictions_csv(
    records: TaskRecords, batches: Iterable[PredictedBatch], *, verbatim: bool = False
) -> Iterator[str]:
    """Yield the text of the table, with a column `prediction` added.

    Unless `verbatim`, a cell that a spreadsheet would run as a formula gets a leading apostrophe.
    """
    width = len(records.reader.header)

    def extended(row: list[str], prediction: str) -> list[str]:
        name = [row.name] if isinstance(row, NamedRow) else []
        cells = [*name, *row[:width], *[""] * (width - len(row)), prediction, *row[width:]]
        is_safe = verbatim or not _FORMULA_SIGN.search("".join(cells))
        return cells if is_safe else list(map(_as_text, cells))

    yield _lines([extended(records.reader.header, "prediction")])
    for rows, values in batches:
        paired = zip(rows, values, strict=True)
        yield _lines(extended(row, f"{value:.12g}") for row, value in paired)


def _as_text(cell: str) -> str:
    if _LIKE_A_FORMULA.match(cell) and not is_number_like(without_currency(cell.strip())):
        return "'" + cell
    return cell


def _lines(rows: Iterable[list[str]]) -> str:
    """Return the rows as CSV, with every line end as LF."""
    text = io.StringIO(newline=None)
    # A writer is sure to quote a cell that holds CR only if its own line end does.
    csv.writer(text, lineterminator="\r\n").writerows(rows)
    return text.getvalue()
