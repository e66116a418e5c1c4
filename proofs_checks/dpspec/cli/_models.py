"""`dpspec learn`, `predict` and `describe`: fitting a model, and using a saved one."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click
import numpy as np

from dpspec._files._outputs import check_outputs
from dpspec._files._table import in_batches
from dpspec._files._text import write_atomically
from dpspec._records._reader import describe_oddity
from dpspec.definitions import InputError
from dpspec.learning import Model, TreeModel
from dpspec.learning._columns import to_json_number
from dpspec.learning._config import read_config
from dpspec.learning._methods import METHODS
from dpspec.learning._model import NAMED_NOTHING
from dpspec.learning._predictions import PredictedBatch, predicted_batches, predictions_csv
from dpspec.learning._records import FINDINGS, TaskRecords, inspect
from dpspec.learning._task import LearningTask, ListedClassTask

from ._options import FILE, exact_option
from ._terminal import json_option, print_json, say, warn

_MOST_LISTED_BY_CHECK = 20
_MOST_LISTED_IN_WARNING = 5


@click.command()
@click.argument("data", metavar="DATA.csv", type=FILE)
@click.option("-c", "--config", "config_path", type=FILE, required=True, help="The task, as TOML.")
@click.option("-o", "--output", type=FILE, help="Write the model to this JSON file.")
@click.option(
    "--method",
    type=click.Choice(METHODS, case_sensitive=False),
    help="exponential is the default, and trees suits most tables. curve is monotone or Lipschitz. "
    "linear, and the paper's learner reglearn, need a delta.",
)
@click.option(
    "--thresholds",
    type=click.Choice(["small", "paper"], case_sensitive=False),
    help="For reglearn: small ones that suit a real table, or the paper's with its whole filter.",
)
@exact_option("--epsilon", "In place of the config's.")
@exact_option("--delta", "In place of the config's.")
@click.option("--seed", type=int, help="For tests only: whoever knows it can undo the noise.")
@click.option("--check", is_flag=True, help="Fit nothing; show how rows are read. NOT private.")
@json_option
def learn(
    data: Path,
    config_path: Path,
    output: Path | None,
    seed: int | None,
    check: bool,
    as_json: bool,
    **overrides: Any,
) -> None:
    """Fit a private regression model to a CSV that has one row for each person.

    The config gives the budget, and public bounds, bins and categories. Once it sets `multiline`,
    no cell causes an error or a warning, since that would tell of it: use --check to see how they
    are read. Each run spends the budget again.
    """
    config = read_config(config_path, **overrides)
    task = config.task
    if not (check or output or as_json):
        raise InputError("The model would be lost. Pass --output MODEL.json, or --json.")
    if task.doubt:
        warn(f"Warning: {task.doubt}")
    # Failing to write after the fit would tempt a second one, and spend the budget twice.
    check_outputs([output], inputs=[data, *config.files])
    described = [*task.features, task.target]
    records = TaskRecords(
        data,
        described,
        decimal_mark=config.decimal_mark,
        # --check lists the records that span lines, for whoever must choose the setting.
        multiline=True if check and config.multiline is None else config.multiline,
        private=not check,
        remedy=f"Say which at the top of {config_path}: `multiline = false` if each line is one "
        "record, or `multiline = true` if a CSV library wrote the file. Then no record can cause "
        "an error.",
    )
    if doubt := records.doubt("Set `decimal_mark` in the config to settle it."):
        warn(doubt)
    batches = map(records.columns, in_batches(records.people()))
    if check:
        _print_findings(inspect(described, batches, records.notation), records, as_json)
        return
    parts = [task.examples(columns, records.notation) for columns in batches]
    model = task.learn(np.concatenate(parts) if parts else np.empty(0), seed)
    if output:
        model.save(output)
    _print_model(model, task, output, as_json)


def _print_model(model: Model, task: LearningTask, output: Path | None, as_json: bool) -> None:
    if as_json:
        print_json(model.to_json())
    else:
        budget = f"epsilon = {to_json_number(model.epsilon)}, delta = {to_json_number(model.delta)}"
        count = len(task.hypotheses) if isinstance(task, ListedClassTask) else 0
        listed = f" on {count:,} hypotheses" if count else ""
        say(f"Wrote {output}: the {model.method} method{listed}.")
        claim = "Without the seed it would be" if model.seeded else "It is"
        say(f"{claim} private at {budget}, when one row is replaced.")
        if model.method == "linear":
            say("`dpspec describe` shows it in words.")
        elif not listed:
            say("`dpspec describe` shows it in words, or draws it.")
    if model.seeded:
        warn("Warning: --seed fixed the noise. Do not release this model.")
    if model.fallback:
        warn(f"Warning: {NAMED_NOTHING}")


def _print_findings(
    findings: dict[str, dict[str, int]], records: TaskRecords, as_json: bool
) -> None:
    warn("These counts are NOT private. Do not release them, nor tune the config by them.")
    if as_json:
        found = {"columns": findings, "lines": records.reader.oddities}
        print_json({"format": 1, "kind": "check", "private": False, **found})
        return
    width = max(map(len, findings))
    say(" " * width + "".join(f"{kind:>11}" for kind in FINDINGS))
    for name, counts in findings.items():
        say(f"{name:{width}}" + "".join(f"{count:11,}" for count in counts.values()))
    for kind, stretches in records.reader.oddities.items():
        say(
            describe_oddity(
                kind, stretches, None if kind == "spans_lines" else _MOST_LISTED_BY_CHECK
            )
        )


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
def predict(
    model_path: Path,
    data: Path,
    output: Path | None,
    decimal_mark: str | None,
    multiline: bool | None,
    verbatim: bool,
    as_json: bool,
) -> None:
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
        warn(f"Warning: {describe_oddity(kind, stretches, _MOST_LISTED_IN_WARNING)}")
    for name, count in (+unusable).items():
        rows = "1 row" if count == 1 else f"{count:,} rows"
        warn(f"Warning: {name!r} is blank or unusable in {rows}, where it counts as `missing`.")


@click.command()
@click.argument("model_path", metavar="MODEL.json", type=FILE)
@click.option("--svg", type=FILE, metavar="FILE", help="Also draw trees or curves in this file.")
def describe(model_path: Path, svg: Path | None) -> None:
    """Print trees, curves or a linear model in words. This reads no data, and spends no budget."""
    model = Model.load(model_path)
    if model.predictions:
        raise InputError(
            f"{model_path} is a table of predictions, from the {model.method} method. Read them "
            "there, or learn with --method trees."
        )
    check_outputs([svg], inputs=[model_path])
    if svg:
        if not isinstance(model, TreeModel):
            raise InputError(f"{model_path} is a linear model, which has no picture. Drop --svg.")
        write_atomically(svg, model.to_svg())
    say(str(model))
    if model.seeded:
        warn("Warning: a seed fixed the noise. Do not release this model.")
