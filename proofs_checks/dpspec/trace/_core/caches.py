"""Finding the variables that a mechanism uses as caches, from its source.

A cache starts empty, and only the mechanism's own functions fill it.
"""

import ast
import re
from collections.abc import Iterator
from typing import Any

from .source import OwnCode, parsed, text_of

ABSENT, EMPTIED = object(), object()
_FILLED = object()
_CONTAINERS = {"dict", "list", "set", "defaultdict", "OrderedDict", "Counter", "deque", "field"}
_FILLING = {"append", "extend", "insert", "add", "update", "setdefault"}
_MAY_BE_ABSENT = re.compile(r"""(?:has|get)attr\([^,]+, *["'](\w+)|cached_property\s+def (\w+)""")
_SETTING_UP = {"__init__", "__post_init__", "__attrs_post_init__"}


def cached_names(code: OwnCode) -> dict[str, Any]:
    """Return the globals and attributes that are caches, each with what it starts as."""
    running = {(each.co_filename, each.co_name) for each in code.code}
    starts: dict[str, set[Any]] = {}
    filled = set()
    for space in code.namespaces:
        for function, name, value in _stores(parsed(text_of(space)), None, set()):
            if (space.get("__file__"), function) in running and function not in _SETTING_UP:
                filled.add(name)
            else:
                starts.setdefault(name, set()).add(value)
    # A name that is given no start may have had one from elsewhere, unless the code tests for it.
    text = "".join(map(text_of, code.namespaces))
    optional = {name for names in _MAY_BE_ABSENT.findall(text) for name in names}
    alike = ((n, starts.get(n, {ABSENT if n in optional else _FILLED})) for n in filled)
    return {
        name: values.pop() for name, values in alike if len(values - {_FILLED}) == len(values) == 1
    }


def _stores(node: ast.AST, function: str | None, local: set[str]) -> Iterator[tuple[Any, str, Any]]:
    """Yield each store to a name that outlives a call: its function, the name and the value."""
    if isinstance(node, ast.FunctionDef):
        if any(ast.unparse(each).endswith("cached_property") for each in node.decorator_list):
            yield node.name, node.name, _FILLED
        function, local = node.name, _locals(node)
    for target, value in _targets(node):
        while isinstance(target, ast.Subscript):
            target, value = target.value, _FILLED
        if isinstance(target, ast.Attribute):
            yield function, target.attr, value
        elif isinstance(target, ast.Name) and target.id not in local:
            yield function, target.id, value
    for child in ast.iter_child_nodes(node):
        yield from _stores(child, function, local)


def _locals(function: ast.FunctionDef) -> set[str]:
    nodes = list(ast.walk(function))
    shared = {name for n in nodes if isinstance(n, ast.Global | ast.Nonlocal) for name in n.names}
    inner = {
        n.id
        for each in nodes[1:]
        if isinstance(each, ast.FunctionDef)
        for n in ast.walk(each)
        if isinstance(n, ast.Name)
    }
    stored = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    return (stored - shared - inner) | {
        n.arg for n in ast.walk(function.args) if isinstance(n, ast.arg)
    }


def _targets(node: ast.AST) -> Iterator[tuple[ast.expr, Any]]:
    if isinstance(node, ast.Call) and getattr(node.func, "attr", None) in _FILLING:
        yield vars(node.func)["value"], _FILLED
    elif isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
        value = _FILLED if isinstance(node, ast.AugAssign) else _start(node.value)
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            parts = getattr(target, "elts", None)
            yield from [(part, _FILLED) for part in parts] if parts else [(target, value)]


def _start(value: ast.expr | None) -> Any:
    if isinstance(value, ast.Constant) and not value.value:
        return value.value
    if isinstance(value, ast.Call):
        name = ast.unparse(value.func).rpartition(".")[2]
        is_empty = name in _CONTAINERS and (name == "defaultdict" or not value.args)
        return EMPTIED if is_empty and (name == "field" or not value.keywords) else _FILLED
    return EMPTIED if value is not None and ast.unparse(value) in ("[]", "{}") else _FILLED
