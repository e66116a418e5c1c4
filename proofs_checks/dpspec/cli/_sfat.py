"""`dpspec sfat`: the sfat, fat or Littlestone dimension of the class in a table."""

from fractions import Fraction
from pathlib import Path

import click

from dpspec._certificates import SavedCertificate, write_certificate
from dpspec._files import check_outputs, number_json, number_text
from dpspec.definitions import InputError, ShatteringCertificate
from dpspec.dimension import Dimension
from dpspec.dimension._class_table.reader import ClassTable, read_class_table
from dpspec.dimension._dimensions import Kind, label_distance, leaf_rows, solve
from dpspec.dimension._solver.budget import Budget

from ._certificate import show_tree
from ._options import alpha_option, budget_options, certificate_option, table_options, tree_options
from ._terminal import json_option, print_json, progress, say, warn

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
def command(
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
) -> int:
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
    return 0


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
