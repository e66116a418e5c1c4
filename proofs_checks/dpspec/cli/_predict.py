"""`dpspec predict`."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import click

from dpspec._files import check_outputs, write_atomically
from dpspec._records import describe_oddity
from dpspec.learning import Model
from dpspec.learning._predictions import PredictedBatch, predicted_batches, predictions_csv
from dpspec.learning._records import TaskRecords

from ._options import FILE
from ._terminal import json_option, print_json, say, warn

_MOST_LISTED = 5


@click.command()
@click.argument("model_path", metavar="MODEL.json", type=FILE)
@click.argument("data", metavar="DATA.csv", type=FILE)
@click.option("-o", "--output", type=FILE, help="Write the table to this file, not to stdout.")
@click.option(
    "--decimal-mark", type=click.Choice([".", ","]), help="Settles how 1,234 and 1.234 are read."
)
@click.option(
    "--multiline/--no-multiline",
    default=None,
    help="Whether a quoted cell may span lines. By default it may, unless the lines could be "
    "records of their own.",
)
@click.option(
    "--verbatim", is_flag=True, help="Copy cells as typed, even if a spreadsheet would run them."
)
@json_option
def command(
    model_path: Path,
    data: Path,
    output: Path | None,
    decimal_mark: str | None,
    multiline: bool | None,
    verbatim: bool,
    as_json: bool,
) -> int:
    """Apply a model to a CSV, and print its rows with a column `prediction` added.

    This spends no budget, and does nothing to protect the rows that it is given.
    """
    model = Model.load(model_path)
    check_outputs([output], inputs=[model_path, data])
    records = TaskRecords(
        data,
        model.features,
        decimal_mark=decimal_mark,
        multiline=multiline,
        private=False,
        remedy="Pass --multiline if it is one record, or --no-multiline if each line is.",
    )
    if doubt := records.doubt("Pass --decimal-mark to settle it."):
        warn(doubt)
    unusable: Counter[str] = Counter()
    batches: Iterable[PredictedBatch] = predicted_batches(model, records, unusable)
    if as_json:
        batches = list(batches)
    table = predictions_csv(records, batches, verbatim=verbatim)
    if output:
        write_atomically(output, table)
    if as_json:
        predictions = [value for _, values in batches for value in values]
        print_json({"format": 1, "kind": "predictions", "predictions": predictions})
    elif not output:
        for text in table:
            say(text, end="")
    for kind, stretches in records.reader.oddities.items():
        warn(f"Warning: {describe_oddity(kind, stretches, _MOST_LISTED)}")
    for name, count in (+unusable).items():
        rows = "1 row" if count == 1 else f"{count:,} rows"
        warn(f"Warning: {name!r} is blank or unusable in {rows}, where it counts as `missing`.")
    return 0
