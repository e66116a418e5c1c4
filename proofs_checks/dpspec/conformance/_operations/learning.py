"""Irreducibility, and the stages of the private learner."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

from dpspec.definitions import InputError, LabelledClass
from dpspec.definitions._numbers import Exact
from dpspec.definitions._reducing_trees import Path, leaves
from dpspec.definitions._trees import Pair
from dpspec.dimension import decompose, level, soa
from dpspec.dimension._irreducibility.subclasses import Labels
from dpspec.learning import RegLearn, StabilityFilter, reduce_tree_reg
from dpspec.mechanisms import Coins

from .._shapes import (
    INTEGER,
    LABEL_CLASS,
    LABELS,
    NATURAL,
    POSITIVE,
    RATIONAL,
    list_of,
    or_else,
    pair,
    record,
)
from .operation import Operation
from .sampling import Sampler

Rows: TypeAlias = Sequence[Labels]

_PAIRS = list_of(pair(NATURAL, POSITIVE))
_LEARNER = {
    "class": LABEL_CLASS,
    "labels": POSITIVE,
    "examples": _PAIRS,
    "first_part": POSITIVE,
    "groups": POSITIVE,
    "noise_base": RATIONAL,
    "step": RATIONAL,
    "level": POSITIVE,
    "slack": or_else(RATIONAL, None),
    "chi": POSITIVE,
    "lbar": POSITIVE,
    "rounds": or_else(NATURAL, None),
    "radius": or_else(POSITIVE, None),
    "set_size": POSITIVE,
    "selection_base": RATIONAL,
    "delta": RATIONAL,
}


def written_level(number: float) -> int | str:
    """Return a level as the protocol writes it."""
    return "inf" if number == math.inf else int(number)


def _level(rows: Rows) -> int | str:
    return written_level(level(rows))


def _decompose(rows: Rows, levels: Sequence[int]) -> list[Path]:
    return [path for path, _ in leaves(decompose(rows, levels), LabelledClass.of(rows))]


def _reduce_tree_reg(
    rows: Rows, examples: Sequence[Pair], threshold: Exact, step: Exact, lprime: int
) -> dict[str, Any]:
    found = reduce_tree_reg(rows, examples, threshold=threshold, step=step, level=lprime)
    return {"round": found.round, "hypotheses": found.hypotheses}


def _filter(rows: Rows, g: Labels, chi: int, lbar: int) -> list[Labels]:
    if not g:
        raise InputError("g is empty. Give it one integer for each point.")
    return StabilityFilter(rows, chi=chi, lbar=lbar)(g)


def learner_settings(arguments: Sequence[Any]) -> dict[str, Any]:
    """Return the arguments of `reg_learn`, other than `draws` and `tape`, by name."""
    return dict(zip(_LEARNER, arguments, strict=True))


def _reg_learn(coins: Coins, *arguments: Any) -> Labels | None:
    settings = learner_settings(arguments)
    rows, examples = settings.pop("class"), settings.pop("examples")
    bases = settings.pop("noise_base"), settings.pop("selection_base")
    return RegLearn(rows, bases=bases, **settings).sample(examples, coins)


OPERATIONS = [
    Operation("level", {"class": LABEL_CLASS}, or_else(NATURAL, "inf"), _level),
    Operation("soa", {"class": LABEL_CLASS}, LABELS, soa),
    Operation(
        "decompose", {"class": LABEL_CLASS, "levels": list_of(NATURAL)}, list_of(_PAIRS), _decompose
    ),
    Operation(
        "reduce_tree_reg",
        {
            "class": LABEL_CLASS,
            "examples": _PAIRS,
            "threshold": RATIONAL,
            "step": RATIONAL,
            "level": POSITIVE,
        },
        record({"round": or_else(POSITIVE, None), "hypotheses": list_of(LABELS)}),
        _reduce_tree_reg,
    ),
    Operation(
        "filter",
        {"class": LABEL_CLASS, "g": list_of(INTEGER), "chi": POSITIVE, "lbar": POSITIVE},
        list_of(LABELS),
        _filter,
    ),
    Sampler("reg_learn", _LEARNER, or_else(LABELS, None), _reg_learn).on_tape(),
]
