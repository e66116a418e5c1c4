"""`dpspec curve`: sfat at every scale, as a table and a plot."""

from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

import click

from dpspec._certificates import short_number
from dpspec._files import check_outputs, number_json, number_text, printable
from dpspec.definitions._numbers import Exact
from dpspec.dimension import Dimension
from dpspec.dimension._class_table.reader import read_class_table
from dpspec.dimension._curve import trace_curve
from dpspec.dimension._plots import check_plot_path, plot_curve
from dpspec.dimension._solver.budget import Budget

from ._options import budget_options, plot_option, table_options
from ._terminal import json_option, print_json, progress, say, say_table


@click.command()
@click.argument("path", metavar="CLASS.csv", type=click.Path(path_type=Path))
@plot_option
@budget_options
@table_options
@json_option
def command(
    path: Path,
    plot: Path | None,
    max_seconds: float | None,
    max_megabytes: float | None,
    header: bool | None,
    names: bool | None,
    as_json: bool,
) -> int:
    """Compute sfat at every scale alpha, with the exact scales at which it changes.

    CLASS.csv is as for `dpspec sfat`.
    """
    budget = Budget(max_seconds, max_megabytes)
    if plot:
        check_plot_path(plot)
    check_outputs([plot], inputs=[path])
    with progress() as show:
        show(f"Reading {path}")
        table = read_class_table(path, header=header, names=names)
        steps = trace_curve(
            table.matrix,
            budget,
            watch=lambda done, depths: show(f"{done} of {depths} depths settled", done / depths),
            stop_on=[KeyboardInterrupt],
        )
    if as_json:
        print_json({"format": 1, "steps": [_step_json(*pair) for pair in _with_ends(steps)]})
    else:
        say(table.describe())
        _report(steps)
    if plot:
        plot_curve(steps, printable(path.name), plot)
    return 0


def _with_ends(steps: Sequence[Dimension]) -> list[tuple[Dimension, Fraction]]:
    ends = [*(step.alpha for step in steps[1:]), Fraction(0)]
    return list(zip(steps, ends, strict=False))


def _step_json(step: Dimension, above: Fraction) -> dict[str, object]:
    return {
        "above": number_json(above),
        "alpha": number_json(step.alpha),
        "lower": step.lower,
        "upper": step.upper,
        "alpha_times_lower": number_json(step.alpha * step.lower),
        "alpha_times_upper": number_json(step.alpha * step.upper),
    }


def _report(steps: Sequence[Dimension]) -> None:
    rows = [[f"above {number_text(steps[0].alpha)}" if steps else "any", "0", "0"]]
    rows += [
        [
            f"({number_text(above)}, {number_text(step.alpha)}]",
            _between(step.lower, step.upper),
            _between(step.alpha * step.lower, step.alpha * step.upper),
        ]
        for step, above in _with_ends(steps)
    ]
    say_table(["alpha", "sfat", "alpha * sfat at the right end"], rows)
    if any(step.lower < step.upper for step in steps):
        say("All bounds are proved. More time or memory may bring them closer.")


def _between(lower: Exact, upper: Exact) -> str:
    """Return one number, or the two that enclose it."""
    ends = [lower] if lower == upper else [lower, upper]
    return " to ".join(map(short_number, ends))
