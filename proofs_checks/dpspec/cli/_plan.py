"""`dpspec plan`."""

import math
from fractions import Fraction
from pathlib import Path
from typing import Any

import click

from dpspec.definitions import InputError
from dpspec.dimension import sfat
from dpspec.dimension._class_table.reader import read_class_table
from dpspec.learning._columns import size
from dpspec.learning._config import read_config
from dpspec.learning._plan import SampleSizes, scaled_class
from dpspec.learning._task import ListedClassTask

from ._options import FILE, exact_option
from ._terminal import json_option, print_json, say

_DEFAULT_DELTA = Fraction(1, 10**6)


@click.command()
@click.argument("path", metavar="[CONFIG.toml | CLASS.csv]", type=FILE, required=False)
@click.option("--sfat", "dimension", type=int, help="Without a file: the class's sfat at --eta.")
@click.option("--members", type=int, help="Without a file: the number of hypotheses.")
@exact_option("--eta", "The scale, for labels in [-1, 1].", default="0.1")
@exact_option("--epsilon", "By default the config's, or 1.")
@exact_option("--delta", "By default the config's, or 1e-6.")
@exact_option("--beta", "The chance that the error bound may fail.", default="0.05")
@click.option(
    "--max-seconds",
    type=float,
    default=5,
    show_default=True,
    help="For finding sfat. After that an upper bound stands for it.",
)
@json_option
def command(
    path: Path | None,
    dimension: int | None,
    members: int | None,
    eta: Fraction,
    epsilon: Fraction | None,
    delta: Fraction | None,
    beta: Fraction,
    max_seconds: float,
    as_json: bool,
) -> None:
    """Set the paper's sample size and error bound beside the exponential mechanism's.

    The class is that of a `learn` config, a table with values in [-1, 1], or is described by --sfat
    and --members. No private data is read.
    """
    if (dimension is None, members is None) != (path is not None,) * 2:
        raise InputError("Pass either a file, or both --sfat and --members.")
    solved, bins = True, None
    if path is not None:
        if path.suffix.lower() == ".toml":
            config = read_config(path, epsilon=epsilon, delta=delta, method="exponential")
            epsilon, delta = config.task.privacy.epsilon, config.delta
            assert isinstance(config.task, ListedClassTask)
            matrix, bins = scaled_class(config.task), size(config.task.target)
        else:
            table = read_class_table(path)
            matrix = table.matrix
            if abs(matrix.numerators).max() > matrix.denominator:
                raise InputError(f"{path} has values outside [-1, 1]. Scale the class to fit.")
        found = sfat(matrix, eta, max_seconds=max_seconds)
        dimension, members, solved = found.upper, len(matrix), found.lower == found.upper
    plan = SampleSizes(
        sfat=dimension or 0,
        members=members or 0,
        eta=eta,
        epsilon=Fraction(1) if epsilon is None else epsilon,
        delta=_DEFAULT_DELTA if delta is None else delta,
        beta=beta,
        bins=bins,
    )
    if as_json:
        print_json(_document(plan, solved))
    else:
        _print(plan, solved)


def _document(plan: SampleSizes, solved: bool) -> dict[str, Any]:
    return {
        "format": 1,
        "kind": "plan",
        "members": plan.members,
        "sfat": plan.sfat,
        "sfat_is_exact": solved,
        **{name: float(getattr(plan, name)) for name in ("eta", "epsilon", "delta", "beta")},
        "reglearn": {
            "log10_examples": plan.reglearn_log10_examples,
            "excess_error": float(plan.reglearn_error),
            "vacuous": plan.vacuous,
        },
        "exponential": {
            "examples": plan.exponential_examples,
            "log10_examples": math.log10(plan.exponential_examples),
            "excess_error": float(plan.exponential_error),
        },
    }


def _print(plan: SampleSizes, solved: bool) -> None:
    say(
        f"{plan.members:,} hypotheses, sfat {'=' if solved else '<='} {plan.sfat} at eta = "
        f"{float(plan.eta):g}; epsilon = {float(plan.epsilon):g}, delta = {float(plan.delta):g}, "
        f"beta = {float(plan.beta):g}; labels in [-1, 1].\n"
    )
    rows = [
        ("", "examples", "excess error"),
        ("RegLearn", f"10^{plan.reglearn_log10_examples:.0f}", f"{float(plan.reglearn_error):.3g}"),
        ("exponential", f"{plan.exponential_examples:,}", f"{float(plan.exponential_error):.3g}"),
    ]
    for name, examples, error in rows:
        say(f"{name:12}{examples:>14}{error:>15}")
    say()
    if plan.vacuous:
        useful = plan.first_useful
        say(
            "RegLearn's bound is vacuous: always predicting 0 has error at most 1.\n"
            f"It says something only below eta = {float(useful.eta):.2g}, from about "
            f"10^{useful.reglearn_log10_examples:.0f} examples."
        )
    say(
        "RegLearn's figures are orders of magnitude: Theorem 44 with its unknown constants left\n"
        "out. This project's repair of the filter changes the constants."
    )
