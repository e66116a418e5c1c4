"""Naming the one input of a mechanism that no replay can vary: the process's hashes.

Text is hashed with a salt, and a plain object by its address. So a set of them has another order
in another process, and that order can depend on the data.
"""

import dis
import numbers
import os
import sys
from collections.abc import Iterable
from typing import Any

from dpspec._calling import CONTAINERS, Reach, attributes, compared_by_identity, members

from ._outputs import Raised

_SET_BUILDERS = {"BUILD_SET", "SET_ADD"}
_HASHING_NAMES = {"set", "frozenset", "hash", "__hash__"}


def hash_order_note(reach: Reach, values: Iterable[Any]) -> list[str]:
    """Return the condition on a verdict, unless nothing suggests that hashes could matter."""
    if not (_uses_hashes(reach) or _holds_unstable_hash(values)):
        return []
    seed = os.environ.get("PYTHONHASHSEED", "")
    if not seed.isdigit() or sys.flags.ignore_environment:
        seed = "random"
    return [
        f"This holds for the hashes of this process (PYTHONHASHSEED={seed}). It holds in others "
        "if no output depends on hash() or on the order of a set of text or objects."
    ]


def _uses_hashes(reach: Reach) -> bool:
    sets = [value for value in reach.objects.values() if type(value) in (set, frozenset)]
    return any(sets) or any(
        _HASHING_NAMES.intersection(code.co_names)
        or any(step.opname in _SET_BUILDERS for step in dis.get_instructions(code))
        for code in reach.code
    )


def _holds_unstable_hash(values: Iterable[Any]) -> bool:
    """Whether there is more than numbers in the values. A library might put those in a set."""
    waiting, seen = list(values), set()
    while waiting:
        value = waiting.pop()
        if value is None or isinstance(value, numbers.Number | Raised) or id(value) in seen:
            continue
        seen.add(id(value))
        named = attributes(value)
        if isinstance(value, CONTAINERS) or (named and not compared_by_identity(value)):
            waiting += [*members(value), *named.values()]
        elif getattr(getattr(value, "dtype", None), "kind", "O") not in "biufc":
            return True
    return False
