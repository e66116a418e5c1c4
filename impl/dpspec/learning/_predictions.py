"""Applying a model to a CSV of records."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from ._columns import read_bins, read_points
from ._model import Model
from ._records import Records

PredictedBatch = tuple[list[list[str]], list[float]]


def predicted_batches(
    model: Model, records: Records, unusable: Counter[str]
) -> Iterator[PredictedBatch]:
    """Yield the rows with their predictions, counting each feature's `unusable` cells."""
    table = np.array(model.predictions)
    for batch in records.batches():
        rows = [row for row in batch if any(map(str.strip, row))]
        columns = records.columns(rows)
        for feature, values in zip(model.features, columns, strict=True):
            unusable[feature.name] += int(np.sum(read_bins(feature, values, records.notation) < 0))
        yield rows, table[read_points(model.features, columns, records.notation)].tolist()


def predictions_csv(records: Records, batches: Iterable[PredictedBatch]) -> Iterator[str]:
    """Yield the text of the table, with a column `prediction` added."""
    width = len(records.header)
    yield _lines([[*records.header, "prediction"]])
    for rows, values in batches:
        padded = (row + [""] * (width - len(row)) for row in rows)
        paired = zip(padded, values, strict=True)
        yield _lines([*row[:width], f"{value:.12g}", *row[width:]] for row, value in paired)


def _lines(rows: Iterable[list[str]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()
