"""Naming the one input of a mechanism that no replay can vary: the process's hashes.

Text is hashed with a salt, and a plain object by its address. So a set of them has another order
in another process, and that order can depend on the data.
"""

import dis
import itertools
import numbers
import os
import sys
import types
from collections.abc import Iterable
from typing import Any

from dpspec._calling import (
    CONTAINERS,
    DEFINITIONS,
    Reach,
    attributes,
    compared_by_identity,
    is_a,
    is_library,
    members,
)

from ._outputs import Raised

_SET_BUILDERS = {"BUILD_SET", "SET_ADD"}
_HASHING_NAMES = {"set", "frozenset", "hash", "__hash__"}
_LOOKUPS = {"getattr", "globals", "vars", "eval", "exec", "__import__", "__dict__"}
_DICT_VIEWS = {"keys", "items"}
_SET_OPERATORS = {"|", "&", "^", "-"}
# What these return does not depend on hashes, unless the caller passes or asks for a set.
_ORDERLY_LIBRARIES = {
    *("abc", "attr", "attrs", "bisect", "builtins", "collections", "copy", "dataclasses"),
    *("datetime", "decimal", "dpspec", "enum", "fractions", "functools", "heapq", "itertools"),
    *("math", "numbers", "operator", "reprlib", "types", "typing"),
}


def hash_order_note(mechanism: object, values: list[Any]) -> list[str]:
    """Return the condition on a verdict, unless nothing suggests that hashes could matter."""
    reach = Reach(mechanism, values)
    reached = reach.objects.values()
    is_partly_unread = any(map(_is_unread_code, reached)) or any(
        _LOOKUPS.intersection(code.co_names) for code in reach.code
    )
    if not (
        any(type(value) in (set, frozenset) and value for value in reached)
        or any(map(_uses_hashes, reach.code))
        or (is_partly_unread and _holds_unstable_hash(values))
    ):
        return []
    seed = os.environ.get("PYTHONHASHSEED", "")
    if not seed.isdigit() or sys.flags.ignore_environment:
        seed = "random"
    return [
        f"This holds for the hashes of this process (PYTHONHASHSEED={seed}). It holds in others "
        "if no output depends on hash() or on the order of a set of text or objects."
    ]


def _uses_hashes(code: types.CodeType) -> bool:
    if code.co_name == "__hash__":  # It matters only where other code uses a set.
        return False
    steps = list(dis.get_instructions(code))
    operators = {step.argrepr.rstrip("=") for step in steps if step.opname == "BINARY_OP"}
    return bool(
        _HASHING_NAMES.intersection(code.co_names)
        or (_DICT_VIEWS.intersection(code.co_names) and operators & _SET_OPERATORS)
        or any(itertools.starmap(_makes_a_set, itertools.pairwise(steps)))
    )


def _makes_a_set(step: dis.Instruction, following: dis.Instruction) -> bool:
    """Whether it makes a set for more than a test with `in`. A literal may be a constant."""
    is_set = step.opname in _SET_BUILDERS or type(step.argval) is frozenset
    return is_set and following.opname != "CONTAINS_OP"


def _is_unread_code(value: Any) -> bool:
    if not is_a(value, DEFINITIONS):
        return False
    is_module = is_a(value, types.ModuleType)
    module = str(attributes(value).get("__name__") if is_module else value.__module__)
    return is_library(module) and module.partition(".")[0].lstrip("_") not in _ORDERLY_LIBRARIES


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
