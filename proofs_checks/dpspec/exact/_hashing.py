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
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

from dpspec._calling.reach import Reach
from dpspec._values.objects import (
    CONTAINERS,
    DEFINITIONS,
    attributes,
    compared_by_identity,
    is_a,
    is_library,
    members,
)

from ._outputs import Raised
from ._set_uses import used_without_order

_Place: TypeAlias = tuple[str, int | None, int | None]
"""A file, a line and a column."""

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
        or any(step for code in reach.code for step in _hashing_steps(code))
        or (is_partly_unread and _holds_unstable_hash(values))
    ):
        return []
    return [
        f"This holds for the hashes of this process (PYTHONHASHSEED={_seed()}). It holds in others "
        "if no output depends on hash() or on the order of a set of text or objects."
    ]


def doubt_from_hashes(mechanism: object, values: list[Any]) -> str | None:
    """Say so if the mechanism may act on the order of a set that it makes of text or objects."""
    if _seed() != "random" or not _holds_unstable_hash(values):
        return None
    codes = Reach(mechanism).code
    unordered = {place for code in codes for place in _read_without_order(code)}
    for file in {code.co_filename for code in codes if any(_hashing_steps(code))}:
        unordered.update((file, *start) for start in used_without_order(file))
    for code in codes:
        for step in _hashing_steps(code):
            if _is_certain(code, step) and (place := _place(code, step)) not in unordered:
                return (
                    f"Line {place[1]}, in {code.co_qualname}, uses a set or hash(). The order of a "
                    "set of text or objects differs in each process, and can give the data away. "
                    "Write sorted(set(...)) or len(set(...)), use a dict, or give PYTHONHASHSEED "
                    "one value both here and in production."
                )
    return None


def _is_certain(code: types.CodeType, step: dis.Instruction) -> bool:
    """Leave out an attribute called `set` or `hash`, and an operator on no dict's view."""
    if step.opname != "BINARY_OP":
        return not step.opname.endswith(("ATTR", "METHOD"))
    named = (each for each in dis.get_instructions(code) if each.opcode in dis.hasname)
    views = [each.positions for each in named if each.argval in _DICT_VIEWS and each.positions]
    at = step.positions or dis.Positions()
    return any(
        (view.lineno, view.col_offset) == (at.lineno, at.col_offset)
        or (view.end_lineno, (view.end_col_offset or 0) + len("()"))
        == (at.end_lineno, at.end_col_offset)
        for view in views
    )


def _seed() -> str:
    seed = os.environ.get("PYTHONHASHSEED", "")
    return seed if seed.isdigit() and not sys.flags.ignore_environment else "random"


def _place(code: types.CodeType, step: dis.Instruction) -> _Place:
    at = step.positions or dis.Positions()
    return code.co_filename, at.lineno, at.col_offset


def _read_without_order(code: types.CodeType) -> Iterator[_Place]:
    """Yield where the argument of each `len` or `sorted` starts, which needs no source."""
    has_key = any(type(each) is tuple and "key" in each for each in code.co_consts)
    for step in dis.get_instructions(code):
        file, line, column = _place(code, step)
        is_blind = step.argval == "len" or (step.argval == "sorted" and not has_key)
        if step.opname == "LOAD_GLOBAL" and is_blind and column is not None:
            yield file, line, column + len(f"{step.argval}(")


def _hashing_steps(code: types.CodeType) -> Iterator[dis.Instruction]:
    """Yield the steps that take a hash, or make a set for more than a test with `in`."""
    # A __hash__ matters only where other code uses a set, and attrs's own sets are not read out.
    if code.co_name == "__hash__" or code.co_filename.startswith("<attrs"):
        return
    has_views = _DICT_VIEWS.intersection(code.co_names)
    for step, following in itertools.pairwise(dis.get_instructions(code)):
        # A literal may be a constant.
        is_set = step.opname == "BUILD_SET" or type(step.argval) is frozenset
        is_operator = step.opname == "BINARY_OP" and step.argrepr.rstrip("=") in _SET_OPERATORS
        if (
            (is_set and following.opname != "CONTAINS_OP")
            or (step.opcode in dis.hasname and step.argval in _HASHING_NAMES)
            or (has_views and is_operator)
        ):
            yield step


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
