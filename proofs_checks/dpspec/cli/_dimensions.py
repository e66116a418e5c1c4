"""`dpspec sfat` and `curve`: the dimension of the class in a table, at one scale or at all."""

from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

import click

from dpspec._certificates._pictures import short_number
from dpspec._certificates._saved import SavedCertificate, write_certificate
from dpspec._files._numbers import number_json, number_text
from dpspec._files._outputs import check_outputs
from dpspec._files._text import printable
from dpspec.definitions import InputError, ShatteringCertificate
from dpspec.definitions._numbers import Exact
from dpspec.dimension import Dimension
from dpspec.dimension._class_table.reader import ClassTable, read_class_table
from dpspec.dimension._curve import trace_curve
from dpspec.dimension._dimensions import Kind, label_distance, leaf_rows, solve
from dpspec.dimension._plots import check_plot_path, plot_curve
from dpspec.dimension._solver.budget import Budget

from ._certificate import show_tree
from ._options import (
    alpha_option,
    budget_options,
    certificate_option,
    plot_option,
    table_options,
    tree_options,
)
from ._terminal import json_option, print_json, progress, say, say_table, warn

# At most this share of --max-seconds goes to reading the table.
_READING_SHARE = 0.5


@click.command()
@click.argument("path", metavar="CLASS.csv", type=click.Path(path_type=Path))
@alpha_option(required=False)
@click.option(
    "--dimension",
    "kind",
    type=click.Choice(["sfat", "fat", "littlestone"], case_sensitive=False),
    default="sfat",
    show_default=True,
    help="fat has one node for each level. Littlestone is for two labels, and takes no --alpha.",
)
@budget_options
@certificate_option
@tree_options
@table_options
@json_option
def sfat(
    path: Path,
    alpha: Fraction | None,
    kind: Kind,
    max_seconds: float | None,
    max_megabytes: float | None,
    certificate: Path | None,
    tree: bool,
    svg: Path | None,
    header: bool | None,
    names: bool | None,
    as_json: bool,
) -> None:
    """Compute the sequential fat-shattering dimension of a class, exactly.

    CLASS.csv has one hypothesis per row and one point per column. Values are any rationals, such
    as 3, 0.25 or 1/4. A header and a name column are optional.
    """
    budget = Budget(max_seconds, max_megabytes)
    if kind == "littlestone" and alpha is not None:
        raise InputError("Littlestone dimension has no scale. Leave out --alpha.")
    if kind != "littlestone" and alpha is None:
        raise InputError(f"{kind} needs a scale. Pass one such as --alpha 1/4.")
    check_outputs([certificate, svg], inputs=[path])
    with progress() as show:
        show(f"Reading {path}")
        table = read_class_table(
            path, header=header, names=names, max_seconds=budget.seconds_left * _READING_SHARE
        )
        found = solve(
            kind,
            table.matrix,
            alpha or label_distance(table.matrix),
            budget,
            watch=lambda lower, upper: show(f"{lower} <= {kind} <= {upper}"),
            stop_on=[KeyboardInterrupt],
            unread_rows=table.unread,
        )
    if table.unread:
        warn(
            f"There was no time to read the last {table.unread:,} lines. The bounds allow for them."
        )
    if as_json:
        print_json(_document(found, kind, table))
    else:
        _report(found, kind, table)
    if (certificate or svg or (tree and not as_json)) and found.certificate:
        saved = _saved(found.certificate, leaf_rows(found), kind, table)
        if certificate:
            write_certificate(certificate, saved)
        show_tree(saved, as_text=tree and not as_json, svg=svg)


def _document(found: Dimension, kind: Kind, table: ClassTable) -> dict[str, object]:
    return {
        "format": 1,
        "dimension": kind,
        "alpha": number_json(found.alpha),
        "lower": found.lower,
        "upper": found.upper,
        "hypotheses": len(table.matrix),
        "points": table.matrix.points,
        "unread_lines": table.unread,
    }


def _report(found: Dimension, kind: Kind, table: ClassTable) -> None:
    scale = "" if kind == "littlestone" else f" at alpha {number_text(found.alpha)}"
    if found.lower == found.upper:
        say(f"{kind} = {found.lower}{scale} ({table.describe()})")
    else:
        say(f"{found.lower} <= {kind} <= {found.upper}{scale} ({table.describe()})")
        say("Both bounds are proved. More time or memory may bring them closer.")


def _saved(
    certificate: ShatteringCertificate, rows: list[int], kind: Kind, table: ClassTable
) -> SavedCertificate:
    names = table.row_names
    return SavedCertificate(
        dimension=kind,
        alpha=certificate.alpha,
        tree=certificate.tree,
        leaves=certificate.leaves,
        point_names=table.point_names,
        leaf_names=tuple(names[row] if names else f"row {row + 1}" for row in rows),
    )


@click.command()
@click.argument("path", metavar="CLASS.csv", type=click.Path(path_type=Path))
@plot_option
@budget_options
@table_options
@json_option
def curve(
    path: Path,
    plot: Path | None,
    max_seconds: float | None,
    max_megabytes: float | None,
    header: bool | None,
    names: bool | None,
    as_json: bool,
) -> None:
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
        _report_curve(steps)
    if plot:
        plot_curve(steps, printable(path.name), plot)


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


def _report_curve(steps: Sequence[Dimension]) -> None:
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
