"""`dpspec certificate`: check a saved shattered tree against the definitions."""

from pathlib import Path

import click

from dpspec._certificates._pictures import tree_lines, tree_svg
from dpspec._certificates._saved import SavedCertificate, read_certificate
from dpspec._files._numbers import number_json, number_text
from dpspec._files._outputs import check_outputs
from dpspec._files._text import write_atomically
from dpspec.definitions import FiniteClass

from ._options import table_options, tree_options
from ._terminal import json_option, print_json, say


@click.command()
@click.argument("path", metavar="CERTIFICATE.json", type=click.Path(path_type=Path))
@click.argument("table", metavar="[CLASS.csv]", type=click.Path(path_type=Path), required=False)
@table_options
@tree_options
@json_option
def command(
    path: Path,
    table: Path | None,
    header: bool | None,
    names: bool | None,
    tree: bool,
    svg: Path | None,
    as_json: bool,
) -> int:
    """Check a saved shattered tree, using the definitions alone.

    With CLASS.csv, also check that every leaf is one of its rows. A certificate proves a lower
    bound only. Exit status 1 if it does not hold.
    """
    check_outputs([svg], inputs=[path, table])
    saved = read_certificate(path)
    hypotheses = None
    if table:
        from dpspec.dimension._class_table.reader import read_class_table

        read = read_class_table(table, header=header, names=names)
        hypotheses = FiniteClass.of(read.matrix.functions())
    flaw = saved.flaw(hypotheses)
    if as_json:
        print_json(
            {
                "format": 1,
                "valid": flaw is None,
                "flaw": flaw,
                "dimension": saved.dimension,
                "alpha": number_json(saved.alpha),
                "depth": saved.tree.depth,
                "class_checked": table is not None,
            }
        )
    elif flaw:
        say(f"Invalid: {flaw}", colour="red")
    else:
        scale = "" if saved.dimension == "littlestone" else f" at alpha {number_text(saved.alpha)}"
        subject = table or f"every class that holds its {len(saved.leaves):,} leaves"
        say(f"Valid: {saved.dimension} >= {saved.tree.depth}{scale} for {subject}.", colour="green")
    if not flaw:
        show_tree(saved, as_text=tree and not as_json, svg=svg)
    return 1 if flaw else 0


def show_tree(saved: SavedCertificate, *, as_text: bool, svg: Path | None) -> None:
    """Print the tree, write it as SVG, or both."""
    if as_text:
        for line in tree_lines(saved):
            say(line)
    if svg:
        write_atomically(svg, tree_svg(saved))
