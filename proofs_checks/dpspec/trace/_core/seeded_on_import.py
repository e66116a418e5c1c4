"""Finding the generators that the user's modules seed as they are imported.

A generator does not say who seeded it, and a test runner that seeds the global ones is not the
user's fault. So the source is read. Importing it again would repeat its side effects.
"""

import ast
import contextlib
import importlib.util
import re
import sys
import types
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Literal

import attrs
import numpy as np

from dpspec._calling.reach import ReachableObjects
from dpspec._registry import global_generators
from dpspec._values.objects import is_a, is_library, namespace, signature

from .lines import Line
from .source import Namespace, parsed, text_of

_MAKERS = re.compile(r"default_rng|Random(State)?|SeedSequence|PCG64(DXSM)?|MT19937|Philox|SFC64")
_SEEDERS = re.compile(r"(.*_)?seed(_everything)?")
_RESTORERS = {"state", "set_state", "setstate", "set_rng_state"}
FROM_THE_SYSTEM = re.compile(
    r"\b(secrets|urandom|getrandom|SystemRandom|uuid4|entropy)\b|\.seed\(\)"
)
_HASHING = re.compile(r"\b(hashlib|md5|sha1|blake2[bs]|uuid[35])\b")
# A seed's expression is worked out again if it calls nothing but these.
_PURE_CALLS = {"int", "get", "getenv", "str", "len", "abs", "from_bytes", "encode", "ord", "sum"}
_DEEPEST_CALL = 4
_UNKNOWN = object()

Origin = Literal["fixed", "system", "given", "unknown"] | None
"""Where a seed comes from. One that is "unknown" may be None, which stands for no seed."""


@attrs.frozen
class Seed:
    origin: Origin
    line: Line


class SeededOnImport:
    def __init__(self, spaces: list[Namespace]) -> None:
        self.seedings: dict[int, Seed] = {}
        """By a generator's id, the last seed that it is given."""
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
            elif isinstance(node, ast.Attribute) and node.attr in _RESTORERS:
                for generator in _restored_by(node, space):
                    self.seedings[id(generator)] = Seed("fixed", (space["__file__"], node.lineno))
            else:
                for seeder, given in _seedings(node, space, {}, _DEEPEST_CALL):
                    for generator in _seeded_by(seeder, statement, space):
                        self.seedings.pop(id(generator), None)
                        self.seedings |= {id(generator): given} if given.origin else {}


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
    call: ast.AST, space: Namespace, parameters: dict[str, Origin], depth: int
) -> Iterator[tuple[Any, Seed]]:
    """Yield each function that seeds during a call, which stands where these `parameters` hold."""
    # It may be called under another name. If it is called here, the call overrides this.
    if isinstance(call, ast.Attribute) and call.attr in ("seed", "manual_seed"):
        seeder = _value_of(call, space)
        if hasattr(seeder, "__name__") and is_library(
            getattr(seeder, "__module__", None) or "builtins"
        ):
            yield seeder, Seed("unknown", (str(space.get("__file__")), call.lineno))
    if not isinstance(call, ast.Call):
        return
    callee = _value_of(call.func, space)
    nodes = [*call.args, *(each.value for each in call.keywords)]
    function: Any = getattr(callee, "__init__", None) if is_a(callee, type) else callee
    function = getattr(function, "__func__", function)
    if is_a(function, types.FunctionType) and not is_library(function.__module__):
        inner = _parameters(callee, call, partial(_origin, space, parameters))
        for node, _ in _executed(_body(function) if depth else [], function.__globals__):
            yield from _seedings(node, function.__globals__, inner, depth - 1)
        return
    # Some objects make up any attribute that they are asked for.
    name = getattr(callee, "__name__", None)
    name = name if isinstance(name, str) else getattr(call.func, "attr", "")
    if _MAKERS.fullmatch(str(name)) or _SEEDERS.fullmatch(str(name)):
        origin = _origin(space, parameters, nodes[0]) if nodes else None
        yield callee, Seed(origin, (str(space.get("__file__")), call.lineno))


def _value_of(node: ast.AST, space: Namespace) -> Any:
    """Return what a dotted name stands for now."""
    if isinstance(node, ast.Name):
        return space.get(node.id)
    if isinstance(node, ast.Attribute) and (owner := _value_of(node.value, space)) is not None:
        with contextlib.suppress(Exception):
            return getattr(owner, node.attr)
    return node.value if isinstance(node, ast.Constant) else None


def _body(function: types.FunctionType) -> list[Any]:
    nodes = ast.walk(parsed(text_of(function.__globals__)))
    for node in (each for each in nodes if isinstance(each, ast.FunctionDef)):
        first_line = node.decorator_list[0].lineno if node.decorator_list else node.lineno
        if first_line == function.__code__.co_firstlineno:
            return node.body
    return []


def _parameters(callee: Any, call: ast.Call, origin: Callable[[Any], Origin]) -> dict[str, Origin]:
    try:
        takes = signature(callee)
        bound = takes.bind_partial(*call.args, **{str(k.arg): k.value for k in call.keywords})
    except (TypeError, ValueError):
        return {}
    defaults = {name: ast.Constant(each.default) for name, each in takes.parameters.items()}
    nodes = {name: node for name, node in bound.arguments.items() if isinstance(node, ast.expr)}
    return {name: origin(node) for name, node in (defaults | nodes).items()}


def _origin(space: Namespace, parameters: dict[str, Origin], seed: ast.expr) -> Origin:
    name = getattr(seed, "id", None) or getattr(seed, "attr", None)
    if name in parameters:
        return parameters[name]
    if isinstance(seed, ast.Call) and _MAKERS.fullmatch(ast.unparse(seed.func).rpartition(".")[2]):
        return _origin(space, parameters, seed.args[0]) if seed.args else None
    value = _evaluated(seed, space)
    if value is None or type(value).__module__.startswith("numpy.random"):
        return None  # A bit generator or a seed sequence is checked by its own seed.
    words = " ".join(_names_behind(seed, space))
    if FROM_THE_SYSTEM.search(words):
        return "system"
    is_literal = isinstance(seed, ast.Constant) or (type(value) is int and value.bit_length() < 64)
    if is_literal or _HASHING.search(words):
        return "fixed"
    return "unknown" if value is _UNKNOWN else "given"


def _evaluated(seed: ast.expr, space: Namespace) -> Any:
    if isinstance(seed, ast.Constant):
        return seed.value
    calls = (node.func for node in ast.walk(seed) if isinstance(node, ast.Call))
    if all(ast.unparse(each).rpartition(".")[2] in _PURE_CALLS for each in calls):
        with contextlib.suppress(Exception):
            return eval(compile(ast.Expression(seed), "<seed>", "eval"), dict(space))
    return _UNKNOWN


def _restored_by(node: ast.Attribute, space: Namespace) -> list[Any]:
    """Return the generator that is given a stored state, if that is what the attribute does."""
    if node.attr == "state" and not isinstance(node.ctx, ast.Store):
        return []
    is_of_bits = isinstance(node.value, ast.Attribute) and node.value.attr == "bit_generator"
    owner = _value_of(vars(node.value)["value"] if is_of_bits else node.value, space)
    library = owner.__name__.partition(".")[0] if is_a(owner, types.ModuleType) else None
    return [global_generators().get(str(library), owner)]


def _names_behind(expression: ast.AST, space: Namespace) -> set[str]:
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
        # Another library's helper, such as `set_seed`, seeds them all.
        every, library = global_generators(), str(seeder.__module__).partition(".")[0]
        return [every[library]] if library in every else [*every.values()]
    made = map(space.get, _defined(statement))
    held = ReachableObjects(
        *(each for each in made if not is_a(each, (type, types.FunctionType)))
    ).objects
    kind = seeder if name.startswith("Random") else np.random.Generator
    return [each for each in held.values() if type(each) is kind]
