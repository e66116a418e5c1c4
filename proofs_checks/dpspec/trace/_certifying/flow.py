"""What goes into each expression of one statement: noisy values, the table, or both."""

import ast
import enum
import functools
from collections.abc import Iterable
from types import FrameType, FunctionType, MethodType
from typing import Any

from .syntax import COMPREHENSIONS, Syntax, assigned, called_name, children, names_in, resolved

MEETING = (
    "A noisy value helps to decide what is done with the table, so the cost may differ between "
    "runs. Add all the noise first, with fixed settings, and use the noisy values afterwards."
)
_LONGEST_QUOTE = 60
# These only pass a stand-in on, or use its operators.
_PASSING_ON = (list, tuple, dict, zip, enumerate, reversed, sum, str, range, functools.partial)
_CONTAINER_METHODS = {"append", "extend", "items", "keys", "values", "get", "copy", "update"}
# These go through all that they are given, whatever its values, and call a function once for each.
_EXHAUSTIVE = {
    *("list", "tuple", "set", "dict", "sum", "sorted", "min", "max", "join", "extend", "update"),
    *("Series", "DataFrame", "concat", "map", "apply"),
}
_STOPPING = (
    "A noisy value could decide how often this uses the table. Make a list of all the noisy "
    "values first."
)
_CALLED_BACK = (
    "A library or a decorator calls a function that uses the table, and noisy values could decide "
    "how often. Call the function yourself."
)
_DISPLAYS = (ast.Tuple, ast.List, ast.Set, ast.Dict, ast.Starred)


class Flow(enum.Flag):
    """What has gone into the value of an expression."""

    PUBLIC = 0
    NOISY = enum.auto()
    PRIVATE = enum.auto()
    """It may hold a stand-in."""
    READS_TABLE = enum.auto()
    """Working it out may use a stand-in."""
    STORES_NOISY = enum.auto()
    """A stand-in took noisy values here, and keeps track of them itself."""
    SYMBOLIC = enum.auto()
    """It may hold a `Symbol`."""


class Symbol:
    """A public number that may have any value. What a library makes of it counts as noisy."""


def union(flows: Iterable[Flow]) -> Flow:
    return functools.reduce(Flow.__or__, flows, Flow.PUBLIC)


class Call:
    """One running call of a user's function, and what its present statement has done."""

    def __init__(self, frame: FrameType, syntax: Syntax, noisy: set[str]) -> None:
        self.frame, self.syntax, self.noisy = frame, syntax, noisy
        self.steered: set[str] = set()
        """Variables that are assigned, or not, as a noisy value decides."""
        self.held: list[Any] = []
        self.cells: set[str] = set()
        """The objects, and the variables of closures, that steered code has named."""
        self.returns_noisy = False
        self.begin(None, {})

    def begin(self, statement: ast.AST | None, names: dict[str, Flow]) -> None:
        self.statement, self.names = statement, names
        self.node = statement
        self.ran: set[ast.AST] = set()
        self.answers: dict[ast.AST, Flow] = {}
        """What a rule, a sampler or a function of the user's gave at a node."""
        self.loaded: dict[str, Flow] = {}
        self.followed: set[ast.AST | None] = set()
        """The nodes that have called a function of the user's, whose changes are seen there."""
        self.called_back: set[ast.AST | None] = set()
        """The nodes at which a library has called a function of the user's."""

    def value(self, name: str) -> Any:
        frame = self.frame
        spaces = (frame.f_locals, frame.f_globals, frame.f_builtins)
        return next((space[name] for space in spaces if name in space), None)


class Flows:
    """The flow of each node of a statement, and the first node that breaks a rule."""

    def __init__(self, call: Call) -> None:
        self._call, self.names = call, dict(call.names)
        self.flows: dict[ast.AST, Flow] = {}
        self.faults: list[tuple[ast.AST, str]] = []
        self.steered: list[ast.AST] = []
        self.picked_from: list[ast.AST] = []
        """The operands of which a noisy value may pick a member."""

    def flow(self, node: ast.AST) -> Flow:
        flow = self._of_parts(node)
        if (answer := self._call.answers.get(node)) is not None:
            flow &= ~(Flow.PRIVATE | Flow.SYMBOLIC)
            flow |= answer & ~Flow.STORES_NOISY
        self.flows[node] = flow
        is_lazy = isinstance(node, ast.GeneratorExp) or _is_call_of(node, {"map"}, ast.Name)
        if is_lazy and not self._is_used_up(node):
            self.steered.append(node)
            self.faults += [(node, _STOPPING)] * (Flow.READS_TABLE in flow)
        if node in self._call.called_back and not _is_call_of(node, _EXHAUSTIVE):
            self.faults += [(node, _CALLED_BACK)] * (Flow.READS_TABLE in flow)
        if Flow.NOISY in flow and isinstance(node, ast.Compare):
            self.steered += node.comparators[1:]
        if Flow.NOISY in flow and isinstance(node, ast.Subscript):
            self.picked_from.append(node.value)
        if Flow.NOISY in flow and isinstance(node, ast.Call):
            # How often a callback runs may depend on the noisy value.
            given = [*node.args, *(word.value for word in node.keywords)]
            self.steered += filter(self._is_function, given)
            if node not in self._call.followed - self._call.called_back:
                self.picked_from += [*given, getattr(node.func, "value", node.func)]
        return flow

    def _is_used_up(self, node: ast.AST) -> bool:
        user = self._call.syntax.enclosing(node)[0]
        is_unpacked = isinstance(user, ast.Assign) and isinstance(user.targets[0], ast.Tuple)
        is_loop = isinstance(user, ast.Starred | ast.For)
        return is_unpacked or is_loop or _is_call_of(user, _EXHAUSTIVE - {"map"})

    def _is_function(self, node: ast.AST) -> bool:
        kinds = (FunctionType, MethodType, functools.partial)
        return isinstance(node, ast.Lambda) or type(resolved(node, self._call.value)) in kinds

    def _of_parts(self, node: ast.AST) -> Flow:
        if isinstance(node, ast.Name):
            return self.names.get(node.id, Flow.PUBLIC)
        if isinstance(node, ast.Lambda):
            return union(self.names.get(name, Flow.PUBLIC) for name in names_in(node))
        if isinstance(node, ast.NamedExpr):
            flow = self.flow(node.value)
            self.names[node.target.id] = flow | self.names.get(node.target.id, flow)
            return self.names[node.target.id]
        if isinstance(node, ast.IfExp):
            return self._branch(node, self.flow(node.test), [node.body, node.orelse])
        if isinstance(node, ast.BoolOp):
            flow = self.flow(node.values[0])
            for value in node.values[1:]:
                flow |= self._branch(node, flow, [value])
            return flow
        if isinstance(node, COMPREHENSIONS):
            # Each round may read what an earlier one has assigned with `:=`.
            rounds = 1 + sum(isinstance(each, ast.NamedExpr) for each in ast.walk(node))
            return union([self._comprehension(node) for _ in range(rounds)])
        parts = {part: self.flow(part) for part in children(node)}
        if not isinstance(node, (*_DISPLAYS, ast.keyword)):
            return self.operation(node, parts)
        return union(parts.values())

    def _branch(self, node: ast.AST, test: Flow, branches: list[ast.expr]) -> Flow:
        if Flow.NOISY not in test:
            # What did not run on this path runs on none.
            branches = [each for each in branches if not self._call.ran.isdisjoint(ast.walk(each))]
        flow = union(map(self.flow, branches))
        if Flow.NOISY in test:
            self.steered += branches
            if Flow.READS_TABLE in flow:
                self.faults.append((node, MEETING))
        return flow | (test & ~Flow.PRIVATE)

    def _comprehension(self, node: Any) -> Flow:
        outer, test = dict(self.names), self._call.answers.get(node, Flow.PUBLIC)
        for loop in node.generators:
            members = self._branch(node, test, [loop.iter])
            for name in assigned(loop.target):
                self.names[name] = self._call.loaded.get(name, members) | (members & Flow.NOISY)
            test |= members
            for condition in loop.ifs:
                test |= self._branch(node, test, [condition])
        values = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
        flow = self._branch(node, test, values)
        for name in assigned(*(loop.target for loop in node.generators)):
            self.names[name] = outer.get(name, Flow.PUBLIC)
        return flow

    def operation(self, node: ast.AST, parts: dict[ast.AST, Flow]) -> Flow:
        answer = self._call.answers.get(node)
        if answer is not None and Flow.STORES_NOISY in answer:
            parts = {
                p: flow & ~Flow.NOISY if _is_stored(p, node) else flow for p, flow in parts.items()
            }
        flow = union(parts.values())
        if Flow.SYMBOLIC in flow and answer is None and isinstance(node, ast.Call | ast.Attribute):
            flow |= Flow.NOISY
        if Flow.NOISY in flow:
            self.steered += [node.func] if isinstance(node, ast.Call) and _is_chosen(node) else []
        if Flow.NOISY | Flow.PRIVATE in flow:
            self.faults.append((node, MEETING))
        elif Flow.PRIVATE in flow and node in self._call.ran and self._looks_inside(node, answer):
            words = f"There is no rule for `{ast.unparse(node)[:_LONGEST_QUOTE]}` on the table."
            self.faults.append((node, words))
        return flow

    def _looks_inside(self, node: ast.AST, answer: Flow | None) -> bool:
        if isinstance(node, ast.Attribute):
            return node.attr.startswith("__") or (answer is None and node.attr.startswith("_"))
        if isinstance(node, ast.Compare) and {ast.Is, ast.IsNot} & set(map(type, node.ops)):
            return not ast.unparse(node).endswith(" None")
        if not isinstance(node, ast.Call):
            return False
        function = self._call.value(node.func.id) if isinstance(node.func, ast.Name) else None
        if function is getattr or function is hasattr:
            return True
        is_method = isinstance(node.func, ast.Attribute) and node.func.attr in _CONTAINER_METHODS
        return answer is None and not is_method and not any(function is f for f in _PASSING_ON)


def _is_call_of(node: ast.AST, names: set[str], spelling: type = ast.expr) -> bool:
    is_call = isinstance(node, ast.Call) and isinstance(node.func, spelling)
    return is_call and called_name(node) in names  # type: ignore[arg-type]


def _is_stored(part: ast.AST, node: ast.AST) -> bool:
    """Whether a part can only be cells or a mask, and never the name of a column."""
    if not isinstance(node, ast.Subscript):
        return _is_call_of(node, {"assign"}) and isinstance(part, ast.keyword) and bool(part.arg)
    if part is not node.slice:
        return part is not node.value
    return isinstance(part, ast.Compare)


def _is_chosen(call: ast.Call) -> bool:
    """Whether the noisy value may decide which function is called, or how often."""
    return not isinstance(call.func, ast.Attribute | ast.Name)


def evaluated(call: Call) -> tuple[Flows, Flow]:
    """Return the flows in the statement that is running, and that of its value."""
    expression, statement = Flows(call), call.statement
    if not isinstance(statement, ast.stmt):
        return expression, expression.flow(statement) if statement else Flow.PUBLIC
    if isinstance(statement, ast.FunctionDef):
        return expression, union(call.names.values())
    targets = getattr(statement, "targets", None) or [getattr(statement, "target", None)]
    is_augmented = isinstance(statement, ast.AugAssign)
    parts = {
        p: expression.flow(p) for p in expressions_of(statement) if is_augmented or p not in targets
    }
    flow = union(parts.values()) | call.answers.get(statement, Flow.PUBLIC)
    if is_augmented or isinstance(statement, ast.Assert):
        expression.operation(statement, parts)
    for place in (each for target in filter(None, targets) for each in ast.walk(target)):
        if isinstance(place, ast.Subscript | ast.Attribute) and isinstance(
            place.ctx, ast.Store | ast.Del
        ):
            inputs = {part: expression.flow(part) for part in children(place)}
            stored = flow if place in call.answers else Flow.PUBLIC
            flow |= expression.operation(place, inputs | {statement: stored}) & Flow.NOISY
    return expression, flow


def expressions_of(statement: ast.AST) -> list[ast.AST]:
    """Return a statement's expressions, without the statements inside it."""
    if isinstance(statement, ast.expr | ast.FunctionDef):
        return [statement]
    skipped = getattr(statement, "annotation", None)
    return [c for c in children(statement) if isinstance(c, ast.expr) and c is not skipped]
