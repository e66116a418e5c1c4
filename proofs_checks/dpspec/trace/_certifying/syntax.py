"""The syntax of the user's functions, found from the instruction that is running."""

import ast
import contextlib
import dis
import functools
import inspect
import linecache
from collections.abc import Callable, Container, Iterator
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from dpspec._values.objects import is_library, signature
from dpspec.trace._core.source import parsed

Lookup = Callable[[str], Any]
"""Gives the value of a variable."""

COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
FUNCTIONS = (ast.FunctionDef, ast.Lambda)
_LOOPS = (ast.For, ast.While)
# Jumps and constants may carry the position of a statement that is not running.
_WORKING = ("LOAD_", "STORE_", "DELETE_", "CALL", "FOR_ITER", "BINARY_")
_CONSTANTS = ("LOAD_CONST", "LOAD_SMALL_INT")
_MUTATING = {
    *("append", "appendleft", "extend", "insert", "update", "setdefault", "add", "pop", "popitem"),
    *("popleft", "remove", "discard", "clear", "sort", "reverse", "fill", "put", "write", "send"),
    *("setattr", "delattr", "setitem", "delitem", "copyto", "putmask", "place", "seed", "next"),
    *("rotate", "subtract", "move_to_end", "shuffle", "resize", "partition", "setfield"),
    *("difference_update", "intersection_update", "symmetric_difference_update", "extendleft"),
}
# Beside those above, their functions and methods change an argument only if they return nothing.
_KNOWN_LIBRARIES = {
    *("builtins", "collections", "copy", "dataclasses", "datetime", "decimal", "dpspec"),
    *("fractions", "itertools", "json", "math", "numpy", "pandas", "random", "scipy", "statistics"),
}
_TAKING_TYPES = ("isinstance", "astype", "to_numpy", "map", "defaultdict")
_PURE_IN_NUMPY = ("sort", "add", "append", "insert")


class Instruction(NamedTuple):
    node: ast.AST
    statement: ast.AST
    """The statement that it is part of, or the body of its lambda."""
    is_working: bool
    loads: tuple[str, ...]


@functools.lru_cache(maxsize=256)
def _parents(tree: ast.AST) -> dict[ast.AST, ast.AST]:
    return {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}


def children(node: ast.AST) -> Iterator[ast.AST]:
    """Yield the nearest nodes below that have a place in the source."""
    for child in ast.iter_child_nodes(node):
        yield from [child] if hasattr(child, "lineno") else children(child)


def _span(node: object) -> tuple[tuple[int, int], tuple[int, int]]:
    names = ("lineno", "col_offset", "end_lineno", "end_col_offset")
    line, column, last_line, last_column = (getattr(node, name) for name in names)
    return (line, column), (last_line, last_column)


class Syntax:
    """The source of one code object. It has no `instructions` if that cannot be found."""

    def __init__(self, code: CodeType) -> None:
        self._tree = parsed("".join(linecache.getlines(code.co_filename)))
        self._parents = _parents(self._tree)
        self.instructions: dict[int, Instruction] = {}
        for each in dis.get_instructions(code):
            if None in (each.positions or [None]):
                continue
            if (node := self._innermost(*_span(each.positions))) is self._tree:
                continue
            is_working = each.opname.startswith(_WORKING) and each.opname not in _CONSTANTS
            names = each.argval if type(each.argval) is tuple else (each.argval,)
            loads = names if "LOAD_FAST" in each.opname or each.opname == "LOAD_DEREF" else ()
            statement = self._statement(node)
            self.instructions[each.offset] = Instruction(node, statement, is_working, loads)
        # A file that has changed since it was imported has other names in those places.
        working = [each for each in self.instructions.values() if each.is_working]
        named = [(each.node, each.loads) for each in working if isinstance(each.node, ast.Name)]
        if any(loads and node.id not in loads and loads[0].isidentifier() for node, loads in named):
            self.instructions = {}

    def _innermost(self, start: tuple[int, int], end: tuple[int, int]) -> ast.AST:
        node: ast.AST = self._tree
        while True:
            holding = (c for c in children(node) if _span(c)[0] <= start and end <= _span(c)[1])
            if (inner := next(holding, None)) is None:
                return node
            node = inner

    def _statement(self, node: ast.AST) -> ast.AST:
        while not isinstance(node, ast.stmt):
            parent = self._parents[node]
            if isinstance(parent, ast.Lambda) and node is parent.body:
                break
            node = parent
        return node

    def enclosing(self, node: ast.AST) -> list[ast.AST]:
        """Return the nodes around one, from the inside out, up to its function."""
        found: list[ast.AST] = []
        while node in self._parents and not (found and isinstance(node, FUNCTIONS)):
            found.append(node := self._parents[node])
        return found

    def is_only_called(self, node: ast.AST) -> bool:
        """Whether a function or a class is called here, or serves as a type."""
        user = self._parents[node]
        if isinstance(user, ast.Tuple | ast.Dict | ast.BinOp):
            return self.is_only_called(user)
        if isinstance(user, ast.Call):
            return node is user.func or called_name(user) in _TAKING_TYPES
        return isinstance(user, ast.Attribute) or getattr(user, "arg", None) in ("dtype", "key")

    def steered_by(self, statement: ast.AST) -> list[ast.AST]:
        """Return the code that a compound statement decides on, with all that it may jump over."""
        region: list[ast.AST] = [c for c in children(statement) if not isinstance(c, ast.expr)]
        jumps = set(map(type, ast.walk(statement)))
        if isinstance(statement, _LOOPS):
            region += [statement.test if isinstance(statement, ast.While) else statement.target]
            jumps -= set() if statement.orelse else {ast.Break, ast.Continue}
        inner = statement
        for outer in self.enclosing(statement):
            if not jumps & {ast.Return, ast.Break, ast.Continue}:
                break
            later = (c for c in children(outer) if _span(c) > _span(inner))
            region += [c for c in later if isinstance(c, ast.stmt)]
            if isinstance(outer, _LOOPS):
                region += [outer] if jumps & {ast.Return, ast.Break} else []
                jumps -= {ast.Break, ast.Continue} if inner in outer.body else set()
            inner = outer
        return region


def names_in(*nodes: ast.AST) -> set[str]:
    return {each.id for node in nodes for each in ast.walk(node) if isinstance(each, ast.Name)}


def assigned_outside_comprehensions(*nodes: ast.AST) -> set[str]:
    loops = (each for node in nodes for each in ast.walk(node) if type(each) is ast.comprehension)
    own = {name for loop in loops for name in ast.walk(loop.target)}
    return assigned(*nodes, without=own)


def assigned(*nodes: ast.AST, without: Container[ast.AST] = ()) -> set[str]:
    """Return the variables that the code binds or deletes."""
    every = [each for node in nodes for each in ast.walk(node) if each not in without]
    stores = {n.id for n in every if isinstance(n, ast.Name) and not isinstance(n.ctx, ast.Load)}
    stores |= {(n.asname or n.name).partition(".")[0] for n in every if isinstance(n, ast.alias)}
    return stores | {n.name for n in every if isinstance(n, ast.FunctionDef | ast.ClassDef)}


def called_name(call: ast.Call) -> str:
    return getattr(call.func, "id", getattr(call.func, "attr", ""))


def resolved(node: ast.AST, lookup: Lookup) -> Any:
    """Return what a dotted name stands for, as far along it as is known without running code."""
    if isinstance(node, ast.Attribute):
        holder = resolved(node.value, lookup)
        found = inspect.getattr_static(holder, node.attr, holder)
        return holder if found is holder or _is_a_descriptor(found) else found
    value = lookup(node.id) if isinstance(node, ast.Name) else None
    return inspect.getattr_static(value, "__wrapped__", value)


def _is_a_descriptor(value: Any) -> bool:
    """A property, or a method that is written in C. numpy's functions only look like one."""
    return hasattr(type(value), "__get__") and type(value) not in (FunctionType, type(np.clip))


def _is_of_an_unknown_library(callee: Any) -> bool:
    is_named = issubclass(type(callee), type | FunctionType | BuiltinFunctionType)
    module = (callee if is_named else type(callee)).__module__
    module = callee.__name__ if type(callee) is ModuleType else str(module)
    return is_library(module) and module.partition(".")[0] not in {*_KNOWN_LIBRARIES, "None"}


def edited(lookup: Lookup, *nodes: ast.AST, skipping: Container[Any] = ()) -> set[str]:
    """Return the variables whose objects the code may change in place."""
    places: list[ast.AST] = []
    for each in (each for node in nodes for each in ast.walk(node)):
        if isinstance(each, ast.Attribute | ast.Subscript) and not isinstance(each.ctx, ast.Load):
            places.append(each.value)
        elif isinstance(each, ast.AugAssign) and isinstance(each.target, ast.Name):
            places.append(each.target)
        elif isinstance(each, ast.Call) and each not in skipping:
            places += changed_by(lookup, each)
        elif isinstance(each, ast.Expr) and isinstance(call := each.value, ast.Call):
            # A call whose result is dropped is made for what it changes.
            places += [] if called_name(call) in ("print", *_MUTATING) else [call]
    return names_in(*places)


def changed_by(lookup: Lookup, call: ast.Call) -> list[ast.AST]:
    """Return the parts of a call whose objects it may change, if it is a library's."""
    callee, name = resolved(call.func, lookup), called_name(call)
    if isinstance(call.func, ast.Name) and type(callee) in (BuiltinFunctionType, MethodType):
        name = callee.__name__
    is_unknown = not isinstance(call.func, ast.Name | ast.Attribute)
    if is_unknown or _is_of_an_unknown_library(callee) or _has_an_output(call, callee):
        return [call]
    if ast.unparse(call.func).startswith(("np.", "numpy.")) and name in _PURE_IN_NUMPY:
        return []
    if name in _MUTATING or name.startswith("__") or _is_in_place(call):
        return [call.func, *call.args[: name not in dir(list) + dir(dict)]]
    return []


def _has_an_output(call: ast.Call, callee: Any) -> bool:
    """Whether it is given an array to write into, as numpy's functions can be."""
    names: list[Any] = [word.arg for word in call.keywords]
    if type(callee) is np.ufunc:
        names += ["out"] * (len(call.args) > callee.nin)
    elif type(callee) in (BuiltinFunctionType, type(np.clip)):
        with contextlib.suppress(TypeError, ValueError):
            names += list(signature(callee).parameters)[: len(call.args)]
    return "out" in names or "copy" in names


def _is_in_place(call: ast.Call) -> bool:
    return any(word.arg in ("inplace", None) for word in call.keywords)
