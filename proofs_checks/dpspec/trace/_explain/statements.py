"""What each statement of a function reads and writes, from its source."""

import ast
import linecache
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType
from typing import Any

from dpspec.trace._core.source import parsed

DottedName = tuple[str, ...]  # a variable and its attributes, such as ("self", "epsilon")
_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def dotted_name(node: ast.AST | None) -> DottedName:
    if isinstance(node, ast.Attribute) and (owner := dotted_name(node.value)):
        return (*owner, node.attr)
    return (node.id,) if isinstance(node, ast.Name) else ()


class Statement:
    """A simple statement, the head of a compound one, or all that shares one line."""

    def __init__(self, line: int, loop: "Statement | None" = None) -> None:
        self.line, self.loop = line, loop
        self.is_for = False
        self.is_conditional = False  # as `if c: x = 1` is, where a line does not tell what ran
        self.parts: list[Any] = []
        self.reads: dict[DottedName, bool] = {}  # false for a list or a table that is only added to
        self.inner: dict[str, ast.expr] = {}  # what a comprehension's variable ranges over
        self.stores: list[ast.expr] = []
        self.operations: list[Any] = []

    def add(self, part: Any) -> None:
        self.parts.append(part)
        nodes: list[Any] = list(ast.walk(part))
        for loop in (node for node in nodes if isinstance(node, ast.comprehension)):
            self.inner |= {n.id: loop.iter for n in ast.walk(loop.target) if type(n) is ast.Name}
        owners = {node.value for node in nodes if isinstance(node, ast.Attribute)}
        for node in nodes:
            path = dotted_name(node)
            if path and path[0] in self.inner:
                continue
            is_store = type(getattr(node, "ctx", None)) in (ast.Store, ast.Del)
            if path and node not in owners and (not is_store or isinstance(part, ast.AugAssign)):
                self.reads[path] = self.reads.get(path, False) or not _only_grows(node, part)
            if isinstance(node, ast.Call | ast.BinOp | ast.AugAssign | ast.Attribute):
                self.operations.append(node)
            if is_store:
                self.stores.append(node)
        if isinstance(part, ast.Expr) and isinstance(part.value, ast.Call):
            self.stores.append(part.value)

    def operation_at(self, position: tuple[int | None, ...]) -> Any:
        """Return the call, sum or attribute that an instruction belongs to."""
        line, last, column, end = position
        ending = [n for n in self.operations if (n.end_lineno, n.end_col_offset) == (last, end)]
        exact = [n for n in ending if (n.lineno, n.col_offset) == (line, column)]
        # A method call that spans lines is said to start at the method's name.
        return next(iter(exact or ending[::-1]), None)


def _only_grows(node: Any, part: Any) -> bool:
    """Is `part` `node.append(...)` or `node[key] = ...`? To read `node` then would be quadratic."""
    if isinstance(part, ast.Expr) and isinstance(part.value, ast.Call):
        return getattr(part.value.func, "attr", "") == "append" and node is part.value.func
    targets = getattr(part, "targets", ())
    return any(isinstance(target, ast.Subscript) and target.value is node for target in targets)


def _split(block: list[Any], loop: Statement | None, found: dict[int, Statement]) -> None:
    for node in block:
        first = getattr(node, "pattern", node).lineno
        shared = first in found
        statement = found.setdefault(first, Statement(first, loop))
        statement.is_conditional |= shared
        statement.is_for |= isinstance(node, ast.For)
        if isinstance(node, _DEFINITIONS):
            continue
        blocks = [getattr(node, name) for name in _BLOCKS if hasattr(node, name)]
        for part in _head(node) if blocks else [node]:
            statement.add(part)
            found |= dict.fromkeys(range(first, (part.end_lineno or first) + 1), statement)
        for inner in blocks:
            repeats = isinstance(node, ast.For | ast.While) and inner is node.body
            _split(inner, statement if repeats else loop, found)


def _head(node: Any) -> Iterator[Any]:
    if isinstance(node, ast.For):
        yield ast.copy_location(ast.Assign([node.target], node.iter), node.iter)
    for item in getattr(node, "items", ()):
        targets = [item.optional_vars] if item.optional_vars else []
        yield ast.copy_location(ast.Assign(targets, item.context_expr), item.context_expr)
    yield from filter(None, (getattr(node, name, None) for name in ("test", "subject", "guard")))


@lru_cache(maxsize=256)  # both runs must be given the same nodes
def _functions(source: str) -> list[ast.FunctionDef | ast.Lambda]:
    nodes = ast.walk(parsed(source))
    return [node for node in nodes if isinstance(node, ast.FunctionDef | ast.Lambda)]


def statements_of(code: CodeType) -> dict[int, Statement]:
    """Return the statement on each line of a function, or nothing if its source is not at hand."""
    found: dict[int, Statement] = {}
    positions = set(code.co_positions())
    for node in _functions("".join(linecache.getlines(code.co_filename))):
        if isinstance(node, ast.FunctionDef):
            first = min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)])
            if (node.name, first) == (code.co_name, code.co_firstlineno):
                _split(node.body, None, found)
        elif (code.co_name, code.co_firstlineno) == ("<lambda>", node.lineno) and any(
            (n.lineno, n.end_lineno, n.col_offset, n.end_col_offset) in positions
            for n in ast.walk(node.body)
            if isinstance(n, ast.expr)
        ):
            found = {}
            _split([ast.copy_location(ast.Return(node.body), node.body)], None, found)
    return found
