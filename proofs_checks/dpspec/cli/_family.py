"""`dpspec family`: built-in classes."""

import textwrap
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from pathlib import Path

import click

from dpspec._certificates._saved import SavedCertificate, write_certificate
from dpspec._files._numbers import fraction_text, number_json, number_text
from dpspec._files._outputs import check_outputs
from dpspec._files._text import write_atomically
from dpspec.definitions import InputError
from dpspec.dimension._families import grids
from dpspec.dimension._families.infinite import L2Ball, Lines
from dpspec.dimension._families.lazy_trees import InfiniteClass, PathCheck, check_paths, written_out
from dpspec.dimension._plots import check_plot_path, plot_growth

from ._certificate import show_tree
from ._options import FILE, alpha_option, certificate_option, plot_option, tree_options
from ._terminal import json_option, print_json, say, say_table

_MAX_WRITTEN_DEPTH = 14


@click.group()
def command() -> None:
    """Write a built-in finite class as a table, or bound the sfat of an infinite one."""


def _size(name: str, text: str, *, least: int = 1, default: int | None = None) -> click.Option:
    limits = click.IntRange(least, grids.MOST_VALUES)
    if default is None:
        return click.Option([f"--{name}"], type=limits, metavar="N", required=True, help=text)
    return click.Option([f"--{name}"], type=limits, default=default, show_default=True, help=text)


def _add_finite(build: Callable[..., grids.Rows], summary: str, *sizes: click.Option) -> None:
    def write(output: Path | None, **size: int) -> None:
        check_outputs([output])
        text = cache(number_text)
        rows = build(**size)
        header = ",".join(f"x{point}" for point in range(size["points"]))
        lines = [header, *(",".join(map(text, row)) for row in rows)]
        if output:
            write_atomically(output, (line + "\n" for line in lines))
        else:
            say("\n".join(lines))

    output = click.Option(
        ["--output", "-o"], type=FILE, metavar="FILE", help="Write here, not to stdout."
    )
    name = build.__name__.replace("_", "-")
    command.add_command(click.Command(name, callback=write, params=[*sizes, output], help=summary))


_POINTS = _size("points", "The number of points.")
_LABELS = _size("labels", "Values are the labels 1..N.")

_add_finite(grids.thresholds, "Table: -1 up to some point, 1 from there on.", _POINTS)
_add_finite(grids.intervals, "Table: 1 on one run of points, else -1.", _POINTS)
_add_finite(grids.point_functions, "Table: 1 at one point, else -1.", _POINTS)
_add_finite(grids.monotone, "Table: labels that never decrease.", _POINTS, _LABELS)
_add_finite(
    grids.lipschitz,
    "Table: labels that move in small steps.",
    _POINTS,
    _LABELS,
    _size("slope", "The largest step.", default=1),
)
_add_finite(
    grids.line_grid,
    "Table: lines (a x + b)/2 on a grid, as labels.",
    _size("points", "The number of values of x.", least=2),
    _size("steps", "The number of values of a, and of b.", least=2),
    _LABELS,
)
_add_finite(
    grids.ball_grid,
    "Table: the l2 ball on a grid, at the unit vectors.",
    _POINTS,
    _size("steps", "Entries are multiples of 1/N."),
)


def _add_infinite(name: str, at_scale: Callable[[Fraction], InfiniteClass], summary: str) -> None:
    @command.command(name, help=summary)
    @alpha_option(required=True)
    @click.option("--seed", type=int, default=0, help="Chooses the paths that are sampled.")
    @certificate_option
    @tree_options
    @json_option
    def bound(
        alpha: Fraction,
        seed: int,
        certificate: Path | None,
        tree: bool,
        svg: Path | None,
        as_json: bool,
    ) -> int:
        family = at_scale(alpha)
        depth = fraction_text(family.lower)
        wants_tree = certificate or svg or (tree and not as_json)
        if wants_tree and family.lower > _MAX_WRITTEN_DEPTH:
            raise InputError(
                f"The tree has depth {depth}, and at most {_MAX_WRITTEN_DEPTH} levels are written "
                "out. Pass a larger --alpha, or ask only for the bounds."
            )
        check_outputs([certificate, svg])
        check = check_paths(family, seed=seed)
        if as_json:
            print_json(_bounds_json(name, family, check))
        else:
            _report_bounds(family, check)
        if check.failed_leaf is not None:
            return 1
        if wants_tree:
            saved = _saved(family)
            if certificate:
                write_certificate(certificate, saved)
            show_tree(saved, as_text=tree and not as_json, svg=svg)
        return 0


_add_infinite("lines", Lines, "Bounds: all lines (a x + b)/2, |a|, |b|, |x| <= 1.")
_add_infinite("l2-ball", L2Ball, "Bounds: <w, x> for w and x in the unit ball of l2.")


def _saved(family: InfiniteClass) -> SavedCertificate:
    whole = written_out(family)
    return SavedCertificate(
        dimension="sfat",
        alpha=whole.alpha,
        tree=whole.tree,
        leaves=whole.leaves,
        point_names=tuple(map(family.point_name, range(len(whole.leaves[0])))),
    )


def _bounds_json(name: str, family: InfiniteClass, check: PathCheck) -> dict[str, object]:
    return {
        "format": 1,
        "family": name,
        "alpha": number_json(family.alpha),
        "lower": number_json(family.lower),
        "upper": number_json(family.upper),
        "checked": check.extent,
        "paths": check.paths,
        "valid": check.failed_leaf is None,
        "argument": family.argument,
    }


def _report_bounds(family: InfiniteClass, check: PathCheck) -> None:
    lower, upper = family.lower, family.upper
    claim = f"sfat = {lower}" if lower == upper else f"{lower} <= sfat <= {upper}"
    checked = {
        "all": f"checked on all {check.paths:,} of its paths",
        "sampled": f"checked on a sample of {check.paths:,} of its 2^{lower} paths",
        "none": "too deep to walk, so not checked",
    }[check.extent]
    say(f"{claim} at alpha {number_text(family.alpha)}")
    say(f"Lower bound: a shattered tree of depth {lower}, {checked}.")
    if check.failed_leaf is not None:
        say("A path fails its check, so the lower bound is not shown to hold.", colour="red")
    say(textwrap.fill(f"Upper bound, by argument: {family.argument}", width=96))


@command.command()
@click.option(
    "--halvings",
    type=click.IntRange(1, 200),
    default=20,
    show_default=True,
    help="alpha runs from 1 down to 2^-N.",
    metavar="N",
)
@plot_option
@json_option
def growth(halvings: int, plot: Path | None, as_json: bool) -> None:
    """Compare how sfat grows for lines and for the l2 ball.

    The growth condition asks that alpha * sfat get near 0 as alpha does.
    """
    if plot:
        check_plot_path(plot)
        plot_growth(halvings, plot)
    pairs = [
        (Lines(alpha), L2Ball(alpha)) for alpha in (Fraction(1, 2**k) for k in range(halvings + 1))
    ]
    if as_json:
        scales = [
            {
                "alpha": number_json(lines.alpha),
                "lines": {"lower": lines.lower, "upper": lines.upper},
                "l2_ball": number_json(ball.lower),
            }
            for lines, ball in pairs
        ]
        print_json({"format": 1, "scales": scales})
        return
    say_table(
        ["alpha", "lines: sfat", "alpha * sfat, at most", "l2 ball: sfat", "alpha * sfat"],
        [
            [
                f"2^-{power}" if power else "1",
                f"{lines.lower} to {lines.upper}",
                number_text(lines.alpha * lines.upper),
                str(ball.lower),
                number_text(ball.alpha * ball.lower),
            ]
            for power, (lines, ball) in enumerate(pairs)
        ],
    )
