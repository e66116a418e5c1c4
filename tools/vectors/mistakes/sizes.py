"""A mistake that any operation on classes can make: room for only so many members."""

import itertools
from typing import Any

from dpspec.conformance._operations import Args

from ..literal import LITERAL
from .mistake import Mistake

_WORD_BITS = (32, 64)


def _one_word(op: str, others: Args) -> Mistake:
    """The members past the first 32 or 64, in order, are those that give the class a dimension."""
    examples = []
    for bits in _WORD_BITS:
        cube = list(itertools.product((1, 2), repeat=bits.bit_length() - 1))
        rows = [[*corner, 1, 1] for corner in cube] + [[*cube[-1], 1, 3], [*cube[-1], 3, 1]]
        examples.append({"class": rows, **others} | ({"g": rows[0]} if "g" in others else {}))

    def answer(rows: Any, *rest: Any) -> Any:
        return LITERAL[op](rows[: min(_WORD_BITS)], *rest)

    description = "Keeps a set of members in one word of 32 or 64 bits."
    return Mistake("members-in-one-word", description, answer, examples)


_OTHER_ARGUMENTS: dict[str, Args] = {
    "sfat": {"alpha": 2},
    "certificate": {"alpha": 2},
    "level": {},
    "soa": {},
    "decompose": {"levels": [2]},
    "reduce_tree_reg": {"examples": [[0, 2]], "threshold": 5, "step": 1, "level": 1},
    "filter": {"g": None, "chi": 1, "lbar": 1},
}

MISTAKES = {op: [_one_word(op, others)] for op, others in _OTHER_ARGUMENTS.items()}
