"""`dpspec predict`."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import click
import numpy as np

from dpspec._files import check_outputs, write_atomically
from dpspec.learning import Model
from dpspec.learning._columns import read_bins, read_points

from ._learn_options import FILE
from ._records import Records
from ._terminal import json_option, print_json, say, warn

Batch = tuple[list[list[str]], list[float]]


@click.command()
@click.argument("model_path", metavar="MODEL.json", type=FILE)
@click.argument("data", metavar="DATA.csv", type=FILE)
@click.option("-o", "--output", type=FILE, help="Write the table to this file, not to stdout.")
@click.option(
    "--decimal-mark", type=click.Choice([".", ","]), help="Settles how 1,234 and 1.234 are read."
)
@json_option
def command(
    model_path: Path, data: Path, output: Path | None, decimal_mark: str | None, as_json: bool
) -> int:
    """Apply a model to a CSV, and print its rows with a column `prediction` added.

    This spends no budget, and does nothing to protect the rows that it is given.
    """
    model = Model.load(model_path)
    check_outputs([output], inputs=[model_path, data])
    records = Records(data, [feature.name for feature in model.features], decimal_mark)
    if doubt := records.doubt(model.features, "Pass --decimal-mark to settle it."):
        warn(doubt)
    unusable: Counter[str] = Counter()
    batches: Iterable[Batch] = _predicted(model, records, unusable)
    if as_json:
        batches = list(batches)
    if output:
        write_atomically(output, _as_csv(records, batches))
    if as_json:
        predictions = [value for _, values in batches for value in values]
        print_json({"format": 1, "kind": "predictions", "predictions": predictions})
    elif not output:
        for text in _as_csv(records, batches):
            say(text, end="")
    for name, count in (+unusable).items():
        rows = f"{count:,} row{'s' * (count > 1)}"
        warn(f"Warning: {name!r} is blank or unusable in {rows}, where it counts as `missing`.")
    return 0


def _predicted(model: Model, records: Records, unusable: Counter[str]) -> Iterator[Batch]:
    table = np.array(model.predictions)
    for batch in records.batches():
        rows = [row for row in batch if any(map(str.strip, row))]
        columns = records.columns(rows)
        for feature, values in zip(model.features, columns, strict=True):
            unusable[feature.name] += int(np.sum(read_bins(feature, values, records.notation) < 0))
        yield rows, table[read_points(model.features, columns, records.notation)].tolist()


def _as_csv(records: Records, batches: Iterable[Batch]) -> Iterator[str]:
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
