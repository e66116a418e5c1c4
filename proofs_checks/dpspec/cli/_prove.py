"""`dpspec prove`."""

import ast
import contextlib
import itertools
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from dpspec._calling.loading import load_callable
from dpspec._values.objects import signature
from dpspec.definitions import InputError, Relation
from dpspec.definitions._errors import brief
from dpspec.definitions._numbers import exact
from dpspec.exact import Proof, prove

from ._terminal import json_option, print_json, progress, say

_STATUS = {"proved": 0, "violation": 1, "undecided": 2}
_TRUTH = {"true": True, "false": False}


def _unbracketed(text: str) -> str:
    """Return "[a, b]" as "a, b", and leave "[a], [b]" as it is."""
    depths = list(itertools.accumulate((c == "[") - (c == "]") for c in text))
    return text[1:-1] if text.startswith("[") and all(depths[:-1]) and not depths[-1] else text


def _values(_: click.Context, option: click.Parameter, text: str | None) -> Sequence[Any] | None:
    """Read "0,1", "0..5", "1/2,1", "yes,no" or Python literals such as "(0, 1), (1, 0)"."""
    if text is None:
        return None
    text = _unbracketed(text.strip())
    with contextlib.suppress(ValueError):
        low, high = map(int, text.split(".."))
        return range(low, high + 1)
    with contextlib.suppress(InputError):
        return [exact(part) for part in text.split(",")]
    try:
        return list(ast.literal_eval(f"[{text}]"))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        words = [part.strip() for part in text.split(",")]
    if all(word.isidentifier() for word in words):
        return [_TRUTH.get(word.lower(), word) for word in words]
    raise click.BadParameter(f"{brief(text)} is not a list. Write one such as 0,1 or 0..5.")


@click.command()
@click.argument("reference", metavar="FILE.py:NAME")
@click.option("--epsilon", help="The claim, such as 1.1, 11/10 or 'ln(3)'.")
@click.option("--delta", help="The claim's δ.  [default: 0]")
@click.option("--rho", help="A claim of ρ-zCDP, in place of ε and δ.")
@click.option("--records", callback=_values, help="The possible records, such as 0,1 or 0..5.")
@click.option("--size", type=int, help="The number of records; under add-remove, the most.")
@click.option("--min-size", type=int, help="The least number of records.")
@click.option(
    "--relation",
    type=click.Choice([relation.value for relation in Relation], case_sensitive=False),
    help="Which datasets are neighbours.  [default: replace]",
)
@click.option("--outputs", callback=_values, help="Every possible output, for δ = 0 with a loop.")
@click.option("--symmetric", is_flag=True, default=None, help="The records' order does not matter.")
@click.option(
    "--interface",
    type=click.Choice(["coins", "random"], case_sensitive=False),
    help="Whether NAME takes Coins, whose choice reads weights, or a random.Random: items.",
)
@click.option("--leftover", help="The mass at which loops are cut.  [default: 1e-12]")
@click.option("--max-runs", type=int, help="The budget in runs.  [default: 2000000]")
@click.option("--max-seconds", type=float, help="The budget in seconds.  [default: 120]")
@json_option
def command(reference: str, as_json: bool, **options: Any) -> int:
    """Prove or refute a privacy claim on a finite domain, by following every outcome of the coins.

    NAME is a mechanism(data, coins), with --epsilon or --rho, --records and --size; or a function
    of no arguments that returns the result of dpspec.exact.prove. Exits 0 if proved, 1 on a
    violation, and 2 if undecided.
    """
    given = {name: value for name, value in options.items() if value is not None}
    with progress() as report, contextlib.redirect_stdout(sys.stderr):
        report(f"following the coins of {reference}")
        function = _users_code(reference, lambda: load_callable(reference, Path()))
        proof = _proof(reference, function, given)
    if as_json:
        print_json(proof.to_json())
    else:
        say(str(proof))
    return _STATUS[proof.verdict]


def _proof(reference: str, function: Callable[..., Any], given: dict[str, Any]) -> Proof:
    if not given and not signature(function).parameters:
        proof = _users_code(reference, function)
        if not isinstance(proof, Proof):
            raise InputError(f"{reference} returned {brief(proof)}. Return the result of prove().")
        return proof
    needed = "rho" if "rho" in given else "epsilon", "records", "size"
    if missing := [f"--{name}" for name in needed if name not in given]:
        raise InputError(
            f"{reference} needs a claim and a domain, and lacks {', '.join(missing)}. "
            "Add them, as in --epsilon 1.1 --records 0,1 --size 3."
        )
    return prove(function, **given)


def _users_code(reference: str, call: Callable[[], Any]) -> Any:
    try:
        return call()
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(
            f"{reference} raised {type(error).__name__}: {error}. Run it by itself to see where."
        ) from None
