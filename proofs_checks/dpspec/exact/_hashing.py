"""Detecting a dependence on Python's hashes, which no replay in this process can vary.

Text is hashed with a salt, and a plain object by its address. So a set of them has another order
in another process, and that order can depend on the data.
"""

import ast
import dis
import itertools
import linecache
import numbers
import os
import sys
import types
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

from dpspec._calling.reach import ReachableObjects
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

_Place: TypeAlias = tuple[str, int | None, int | None]
"""A file, a line and a column."""

_HASHING_NAMES = {"set", "frozenset", "hash", "__hash__"}
_DYNAMIC_LOOKUPS = {"getattr", "globals", "vars", "eval", "exec", "__import__", "__dict__"}
_DICT_VIEWS = {"keys", "items"}
_ORDER_FREE_FUNCTIONS = {"len", "sorted", "bool"}
_ORDER_FREE_METHODS = {"add", "update", "discard"}
_ORDER_READERS = {"pop", "hash", "__iter__", "__repr__", "__str__"}
_SET_OPERATORS = {"|", "&", "^", "-"}
# What these return does not depend on hashes, unless the caller passes or asks for a set.
_HASH_FREE_LIBRARIES = {
    *("abc", "attr", "attrs", "bisect", "builtins", "collections", "copy", "dataclasses"),
    *("datetime", "decimal", "dpspec", "enum", "fractions", "functools", "heapq", "itertools"),
    *("math", "numbers", "operator", "reprlib", "types", "typing"),
}


def hash_order_note(mechanism: object, values: list[Any]) -> list[str]:
    """Return the condition on a verdict, unless nothing suggests that hashes could matter."""
    reach = ReachableObjects(mechanism, values)
    reached = reach.objects.values()
    has_unknown_code = any(map(_is_unknown_library, reached)) or any(
        _DYNAMIC_LOOKUPS.intersection(code.co_names) for code in reach.code
    )
    if not (
        any(type(value) in (set, frozenset) and value for value in reached)
        or any(step for code in reach.code for step in _hashing_steps(code))
        or (has_unknown_code and _may_hash_differently(values))
    ):
        return []
    return [
        f"This holds for the hashes of this process (PYTHONHASHSEED={_seed()}). It holds in others "
        "if no output depends on hash() or on the order of a set of text or objects."
    ]


def hash_order_doubt(mechanism: object, values: list[Any]) -> str | None:
    """Say so if the mechanism may act on the order of a set that it makes of text or objects."""
    if _seed() != "random" or not _may_hash_differently(values):
        return None
    codes = ReachableObjects(mechanism).code
    safe = {place for code in codes for place in _safe_in_bytecode(code)}
    for file in {code.co_filename for code in codes if any(_hashing_steps(code))}:
        safe.update(_safe_in_source(file))
    for code in codes:
        for step in _hashing_steps(code):
            if _surely_hashes(code, step) and (place := _place(code, step)) not in safe:
                return (
                    f"Line {place[1]}, in {code.co_qualname}, uses a set or hash(). The order of a "
                    "set of text or objects differs in each process, and can leak the data. "
                    "Write sorted(set(...)) or len(set(...)), use a dict, or give PYTHONHASHSEED "
                    "one value both here and in production."
                )
    return None


def _surely_hashes(code: types.CodeType, step: dis.Instruction) -> bool:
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


def _is_unknown_library(value: Any) -> bool:
    if not is_a(value, DEFINITIONS):
        return False
    is_module = is_a(value, types.ModuleType)
    module = str(attributes(value).get("__name__") if is_module else value.__module__)
    return is_library(module) and module.partition(".")[0].lstrip("_") not in _HASH_FREE_LIBRARIES


def _may_hash_differently(values: Iterable[Any]) -> bool:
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


def _safe_in_bytecode(code: types.CodeType) -> Iterator[_Place]:
    """Yield where the argument of each `len` or `sorted` starts. It works without source code."""
    # A set may start the argument and not be all of it, as in `len(set(x).pop())`.
    if _ORDER_READERS.intersection(code.co_names):
        return
    steps = list(dis.get_instructions(code))
    generators = {_place(code, s) for s in steps if getattr(s.argval, "co_name", "") == "<genexpr>"}
    has_key = any(type(each) is tuple and "key" in each for each in code.co_consts)
    for step in steps:
        file, line, column = _place(code, step)
        is_order_free = step.argval == "len" or (step.argval == "sorted" and not has_key)
        if step.opname == "LOAD_GLOBAL" and is_order_free and column is not None:
            bracket = column + len(step.argval)
            if (file, line, bracket) not in generators:
                yield file, line, bracket + 1


def _safe_in_source(file: str) -> Iterator[_Place]:
    """Yield where each set starts that is only counted, sorted, searched or added to.

    It may be given a local name first. Nothing is yielded if the source cannot be read.
    """
    try:
        tree = ast.parse("".join(linecache.getlines(file)))
    except (SyntaxError, ValueError):
        return
    safe = {used for node in ast.walk(tree) for used in _order_free_uses(node)}
    for function in ast.walk(tree):
        if isinstance(function, ast.FunctionDef):
            safe.update(_assigned_for_safe_use(function, safe))
    for node in safe:
        is_call = isinstance(node, ast.Call) and _name(node.func) in ("set", "frozenset")
        if is_call or isinstance(node, ast.Set | ast.SetComp):
            yield file, node.lineno, node.col_offset


def _name(node: ast.AST) -> str | None:
    return node.id if isinstance(node, ast.Name) else None


def _order_free_uses(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=searched):
            return searched
        # A `key` would leave ties in the set's order.
        case ast.Call(func=ast.Name(id=name), args=[only], keywords=[]) if (
            name in _ORDER_FREE_FUNCTIONS
        ):
            return [only]
        case ast.Call(func=ast.Attribute(value=changed, attr=name)) if name in _ORDER_FREE_METHODS:
            return [changed]
    return []


def _assigned_for_safe_use(function: ast.FunctionDef, safe: set[ast.expr]) -> list[ast.expr]:
    nodes = list(ast.walk(function))
    if any(isinstance(node, ast.Global | ast.Nonlocal | ast.ClassDef) for node in nodes):
        return []
    read = {
        node.id
        for node in nodes
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node not in safe
    }
    if read & {"locals", "vars", "eval", "exec"}:
        return []
    return [
        node.value
        for node in nodes
        if isinstance(node, ast.Assign)
        and all(_name(target) not in (None, *read) for target in node.targets)
    ]
