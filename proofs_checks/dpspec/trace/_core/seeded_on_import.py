"""Finding the generators that the user's modules seed as they are imported.

A generator does not say who seeded it, and a test runner that seeds the global ones is not the
user's fault. So the source is read. Importing it again would repeat its side effects.
"""

import ast
import contextlib
import importlib.util
import inspect
import re
import sys
import types
from collections.abc import Iterator
from typing import Any

from dpspec._calling import Reach, is_a, is_library, namespace

from .following.global_generators import global_generators
from .source import Namespace, parsed, text_of, value_of

Line = tuple[str, int]

_MAKERS = re.compile(r"default_rng|Random(State)?|SeedSequence|PCG64(DXSM)?|MT19937|Philox|SFC64")
_SEEDERS = re.compile(r"(.*_)?seed(_everything)?")
_FROM_THE_SYSTEM = {"secrets", "urandom", "getrandom", "SystemRandom", "uuid4", "entropy"}
_DEEPEST_CALL = 4
_UNKNOWN = object()


class SeededOnImport:
    def __init__(self, spaces: list[Namespace]) -> None:
        self.lines: dict[int, Line] = {}
        """By a generator's id, the line that gives it the same seed in every process."""
        self.text = ""
        """The source of all the modules that were read."""
        self._read: set[int] = set()
        for space in spaces:
            self._import(space)

    def _import(self, space: Namespace) -> None:
        if id(space) in self._read or is_library(space.get("__name__")):
            return
        self._read.add(id(space))
        self.text += (text := text_of(space))
        for node, statement in _executed(parsed(text).body, space):
            if isinstance(node, ast.Import | ast.ImportFrom):
                for module in _imported(node, space):
                    self._import(vars(module))
            elif isinstance(node, ast.Call):
                for seeder, is_fixed, line in _seedings(node, space, {}, _DEEPEST_CALL):
                    for generator in _seeded_by(seeder, statement, space):
                        self.lines.pop(id(generator), None)
                        if is_fixed:
                            self.lines[id(generator)] = line


def _executed(body: list[Any], space: Namespace, top: Any = None) -> Iterator[tuple[Any, Any]]:
    """Yield the nodes that may run with this body, in order, each with its statement."""
    for node in body:
        statement = node if isinstance(node, ast.stmt) else top
        inner = list(ast.iter_child_nodes(node))
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
            inner = [node.args]
        elif isinstance(node, ast.If) and "__main__" in ast.unparse(node.test):
            inner = inner if space.get("__name__") == "__main__" else [*node.orelse]
        yield from _executed(inner, space, statement)
        yield node, statement


def _imported(node: ast.Import | ast.ImportFrom, space: Namespace) -> Iterator[types.ModuleType]:
    names = [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        with contextlib.suppress(ImportError):
            relative = "." * node.level + (node.module or "")
            base = importlib.util.resolve_name(relative, space.get("__package__"))
            names = [f"{base}.{name}" for name in names]
    for parts in (name.split(".") for name in names):
        packages = (".".join(parts[:depth]) for depth in range(1, len(parts) + 1))
        yield from (sys.modules[name] for name in packages if namespace(sys.modules.get(name)))


def _seedings(
    call: ast.Call, space: Namespace, fixed: dict[str, bool], depth: int
) -> Iterator[tuple[Any, bool, Line]]:
    """Yield each function that seeds during a call, whether its seed is fixed, and its line.

    `fixed` says the same of the parameters of the function in which the call stands.
    """
    callee = value_of(call.func, space)
    given = {at: _is_fixed(node, space, fixed) for at, node in enumerate(call.args)}
    named = {str(each.arg): _is_fixed(each.value, space, fixed) for each in call.keywords}
    function: Any = getattr(callee, "__init__", None) if is_a(callee, type) else callee
    function = getattr(function, "__func__", function)
    if is_a(function, types.FunctionType) and not is_library(function.__module__):
        inner = _parameters(callee, [*given.values()], named)
        for node, _ in _executed(_body(function) if depth else [], function.__globals__):
            if isinstance(node, ast.Call):
                yield from _seedings(node, function.__globals__, inner, depth - 1)
        return
    name = getattr(callee, "__name__", None) or getattr(call.func, "attr", "")
    if _MAKERS.fullmatch(str(name)) or _SEEDERS.fullmatch(str(name)):
        is_fixed = given.get(0, any(named.values()))
        yield callee, is_fixed, (str(space.get("__file__")), call.lineno)


def _body(function: types.FunctionType) -> list[Any]:
    nodes = ast.walk(parsed(text_of(function.__globals__)))
    for node in (each for each in nodes if isinstance(each, ast.FunctionDef)):
        first_line = node.decorator_list[0].lineno if node.decorator_list else node.lineno
        if first_line == function.__code__.co_firstlineno:
            return node.body
    return []


def _parameters(callee: Any, given: list[bool], named: dict[str, bool]) -> dict[str, bool]:
    try:
        signature = inspect.signature(callee)
        bound = signature.bind_partial(*given, **named).arguments
    except (TypeError, ValueError):
        return {}
    return {
        name: bound.get(name, each.default is not None) is True
        for name, each in signature.parameters.items()
    }


def _is_fixed(seed: ast.expr, space: Namespace, fixed: dict[str, bool]) -> bool:
    """Whether an expression is a seed, and not None or one that the operating system gives."""
    name = getattr(seed, "id", None) or getattr(seed, "attr", None)
    if name in fixed:
        return fixed[name]
    if isinstance(seed, ast.Call) and _MAKERS.fullmatch(ast.unparse(seed.func).rpartition(".")[2]):
        return any(_is_fixed(node, space, fixed) for node in seed.args)
    value = value_of(seed, space, _UNKNOWN)
    if value is None or type(value).__module__.startswith("numpy.random"):
        return False  # A bit generator or a seed sequence answers for itself.
    return _FROM_THE_SYSTEM.isdisjoint(_words(seed, space))


def _words(expression: ast.AST, space: Namespace) -> set[str]:
    """Return the names in an expression, and in the module's definitions of those names."""
    definitions = parsed(text_of(space)).body
    words: set[str] = set()
    waiting = [expression]
    while waiting:
        for node in ast.walk(waiting.pop()):
            word = getattr(node, "id", None) or getattr(node, "attr", None)
            if word and word not in words:
                words |= {word, str(getattr(space.get(word), "__module__", ""))}
                waiting += [each for each in definitions if word in _defined(each)]
    return words


def _defined(statement: ast.stmt) -> list[str]:
    targets = getattr(statement, "targets", [getattr(statement, "target", statement)])
    return [getattr(target, "id", None) or getattr(target, "name", "") for target in targets]


def _seeded_by(seeder: Any, statement: ast.stmt, space: Namespace) -> list[Any]:
    """Return the objects among which is the generator that `seeder` seeds."""
    name, owner = str(getattr(seeder, "__name__", "")), getattr(seeder, "__self__", None)
    if _SEEDERS.fullmatch(name):
        if owner is not None and not is_a(owner, types.ModuleType):
            return [owner]
        # A helper such as `transformers.set_seed` seeds them all.
        every, library = global_generators(), str(seeder.__module__).partition(".")[0]
        return [every[library]] if library in every else [*every.values()]
    made = (space.get(name) for name in _defined(statement))
    held = Reach(*(each for each in made if not is_a(each, (type, types.FunctionType)))).objects
    return [each for each in held.values() if type(each) is _kind_made(seeder)]


def _kind_made(maker: Any) -> Any:
    numpy = sys.modules["numpy"].random
    return maker if str(getattr(maker, "__name__", "")).startswith("Random") else numpy.Generator
