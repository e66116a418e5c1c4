"""`dpspec learn`."""

from fractions import Fraction
from pathlib import Path

import click
import numpy as np

from dpspec._files import check_outputs
from dpspec._records import describe_oddity
from dpspec.definitions import InputError
from dpspec.learning import Model
from dpspec.learning._columns import to_json_number
from dpspec.learning._config import read_config
from dpspec.learning._methods import METHODS
from dpspec.learning._model import NAMED_NOTHING, Method
from dpspec.learning._records import FINDINGS, TaskRecords, in_batches, inspect
from dpspec.learning._task import LearningTask, ListedClassTask
from dpspec.learning._tuning import Thresholds

from ._options import FILE, exact_option
from ._terminal import json_option, print_json, say, warn

_MOST_LISTED = 20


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
def command(
    data: Path,
    config_path: Path,
    output: Path | None,
    method: Method | None,
    thresholds: Thresholds | None,
    epsilon: Fraction | None,
    delta: Fraction | None,
    seed: int | None,
    check: bool,
    as_json: bool,
) -> int:
    """Fit a private regression model to a CSV that has one row for each person.

    The config gives the budget, and public bounds, bins and categories. Once it sets `multiline`,
    no cell causes an error or a warning, since that would tell of it: use --check to see how they
    are read. Each run spends the budget again.
    """
    config = read_config(
        config_path, epsilon=epsilon, delta=delta, method=method, thresholds=thresholds
    )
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
        return 0
    parts = [task.examples(columns, records.notation) for columns in batches]
    model = task.learn(np.concatenate(parts) if parts else np.empty(0), seed)
    if output:
        model.save(output)
    _print_model(model, task, output, as_json)
    return 0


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
        say(describe_oddity(kind, stretches, None if kind == "spans_lines" else _MOST_LISTED))
