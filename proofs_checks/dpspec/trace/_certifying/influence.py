"""Showing that no noisy value decides what is done with the table.

Then every path takes the same steps, and one run stands for all. The user's code is watched
statement by statement, under one rule: a noisy value and the table never meet in an operation, and
a branch on a noisy value leads to no code that could reach the table, whether or not that ran.
Any other random number counts as noisy too.
"""

import ast
import functools
import inspect
import sys
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from types import CodeType, FrameType, FunctionType, MethodType
from typing import Any, NoReturn, Self

from dpspec.trace._core.lines import Line

from .flow import MEETING, Call, Flow, Symbol, evaluated, expressions_of, union
from .reachable import reachable
from .syntax import (
    COMPREHENSIONS,
    Syntax,
    assigned,
    assigned_outside_comprehensions,
    changed_by,
    children,
    edited,
    names_in,
    resolved,
)

MAX_STATEMENTS = 50_000
TOO_LONG = f"The call runs more than {MAX_STATEMENTS:,} statements."
_INTROSPECTING = {
    *("eval", "exec", "globals", "locals", "vars", "_getframe", "currentframe", "settrace"),
    *("f_locals", "tb_frame", "gi_frame", "get_objects", "get_referrers", "__dict__", "modules"),
}
_UNCHANGING = (tuple, frozenset, FunctionType, type(len))
_CHANGED_BY_READING = (Iterator, defaultdict)
_OF_SEEDS = {"seed", "bit_generator", "get_state", "set_state", "getstate", "setstate"}
_NOT_PLAIN = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_UNFOLLOWED = (ast.Match, ast.ClassDef)


class Influence:
    """A context that watches the user's code. `enter` is told of each frame before it runs."""

    def __init__(
        self,
        is_own: Callable[[CodeType], bool],
        is_private: Callable[[Any], bool],
        is_shadowed: Callable[[Any], bool],
        enter: Callable[[FrameType], None],
        refuse: Callable[[str, Line | None], NoReturn],
    ) -> None:
        self._is_own, self._is_private, self._is_shadowed = is_own, is_private, is_shadowed
        self._enter, self._refuse = enter, refuse
        self._syntax = functools.cache(lambda _, code: Syntax(code))
        self._calls: list[Call] = []
        self._statements = 0
        self._shared: set[str] = set()
        """The globals and the variables of closures that have held a noisy value."""
        self._objects: dict[int, Any] = {}
        """The objects that a noisy value may have changed."""
        self._is_all_noisy = False
        self.last_line: Line | None = None

    def __enter__(self) -> Self:
        self._outer = sys.gettrace()
        sys._getframe().f_trace_opcodes = True  # Python 3.12 needs one such frame beforehand.
        sys.settrace(self._on_call)
        return self

    def __exit__(self, *_: object) -> None:
        is_still_watching = sys.gettrace() == self._on_call
        sys.settrace(self._outer)
        if not is_still_watching:
            self._refuse("The code stopped dpspec from watching it.", None)

    def is_watched(self, frame: FrameType) -> bool:
        return frame.f_trace == self._on_event and self._calls[-1].node is not None

    def is_own_function(self, value: Any) -> bool:
        function = value.__func__ if type(value) is MethodType else value
        return type(function) is FunctionType and self._is_own(function.__code__)

    def lines(self) -> tuple[Line, ...]:
        """Return the user's lines that are running, the innermost first."""
        return tuple(self._line(call, call.node) for call in reversed(self._calls) if call.node)

    def _line(self, call: Call, node: Any) -> Line:
        method = node.func if isinstance(node, ast.Call) else node
        line = method.end_lineno if isinstance(method, ast.Attribute) else node.lineno
        return call.frame.f_code.co_filename, line or 0

    def answer(self, value: Any, flow: Flow = Flow.PUBLIC) -> None:
        """Note what the node that is running has given."""
        if self._calls and (call := self._calls[-1]).node:
            flow |= self.flow_of(value) | call.answers.get(call.node, Flow.PUBLIC)
            call.answers[call.node] = flow

    def taint(self, value: Any) -> None:
        self._objects[id(value)] = value

    def flow_of(self, value: Any) -> Flow:
        reached = reachable(value, self._is_own)
        flow = Flow.NOISY if reached.keys() & self._objects.keys() else Flow.PUBLIC
        if any(issubclass(type(each), Symbol) for each in reached.values()):
            flow |= Flow.SYMBOLIC
        is_private = any(map(self._is_private, reached.values()))
        return flow | Flow.PRIVATE | Flow.READS_TABLE if is_private else flow

    def stand_ins_in(self, value: Any) -> list[Any]:
        """Look inside the objects of libraries too, such as a frame's `attrs`."""
        reached = reachable(value, self._is_own, into_libraries=True)
        return list(filter(self._is_private, reached.values()))

    def is_in_a_comprehension(self) -> bool:
        call = self._calls[-1]
        around = call.syntax.enclosing(call.node) if call.node else []
        return any(isinstance(node, COMPREHENSIONS) for node in around)

    def variable(self, name: str) -> tuple[Any, Flow]:
        """Return what a name stands for in the code that is running."""
        call = self._calls[-1]
        code, value = call.frame.f_code, call.value(name)
        is_local = name in code.co_varnames and name not in code.co_cellvars
        is_noisy = name in call.noisy | call.steered or (name in self._shared and not is_local)
        flow = self.flow_of(value)
        return value, flow | Flow.NOISY if is_noisy or self._is_all_noisy else flow

    def _on_call(self, frame: FrameType, *_: Any) -> Any:
        code = frame.f_code
        if not self._is_own(code):
            return None
        syntax, line = self._syntax(id(code), code), (code.co_filename, code.co_firstlineno)
        frame.f_trace = self._on_event  # From Python 3.13 the next line does nothing without it.
        frame.f_trace_opcodes, frame.f_trace_lines = True, False
        if not syntax.instructions:
            self._refuse("The source of this function cannot be read. Put it in a file.", line)
        if words := _INTROSPECTING.intersection(code.co_names):
            self._refuse(f"The function uses `{min(words)}`, which could reach anything.", line)
        self._enter(frame)
        if code.co_name.endswith(("comp>", "genexpr>")):
            return self._on_event
        if code.co_flags & _NOT_PLAIN or not code.co_flags & inspect.CO_OPTIMIZED:
            self._refuse("Only plain functions are followed, and no `yield`. Return a list.", line)
        for caller in self._calls[-1:]:
            (caller.called_back if self._is_a_callback(frame) else caller.followed).add(caller.node)
        noisy = set(frame.f_locals) - set(code.co_freevars) if self._has_noisy_input() else set()
        self._shared |= noisy.intersection(code.co_cellvars)
        self._calls.append(Call(frame, syntax, noisy))
        return self._on_event

    def _is_a_callback(self, frame: FrameType) -> bool:
        """Whether a library calls this, and not a rule or the user's code."""
        call, caller = self._calls[-1], frame.f_back
        if caller is None or caller.f_globals.get("__name__", "").startswith("dpspec.adapters"):
            return False
        if not isinstance(call.node, ast.Call):
            return not self._is_own(caller.f_code)
        # A function that is written in C has no frame.
        spaces = caller.f_locals, caller.f_globals
        callee = [space.get(name) for name in names_in(call.node.func) for space in spaces]
        functions = (f for f in reachable(callee, self._is_own).values() if type(f) is FunctionType)
        return not self._is_own(caller.f_code) or all(
            f.__code__ is not frame.f_code for f in functions
        )

    def _has_noisy_input(self) -> bool:
        if not self._calls or (call := self._calls[-1]).node is None:
            return False
        flows = evaluated(call)[0].flows
        inputs = [call.node] if isinstance(call.node, ast.Name) else children(call.node)
        return any(Flow.NOISY in flows.get(part, Flow.PUBLIC) for part in inputs)

    def _on_event(self, frame: FrameType, event: str, value: Any) -> Any:
        call, code = self._calls[-1], frame.f_code
        if event == "return" and frame is call.frame:
            flow = self._finish(call)
            # Code that did not run may have kept these, and they may hold the table by now.
            if Flow.PRIVATE in self.flow_of([call.held, *map(call.value, call.cells)]):
                self._refuse(MEETING, None)
            self.last_line = next(iter(self.lines()), None)
            self._calls.pop()
            is_noisy = call.returns_noisy or Flow.NOISY in flow
            self.answer(value, Flow.NOISY if is_noisy else Flow.PUBLIC)
            # The call may have changed what the rest of its caller's statement reads.
            for name in (names := self._calls[-1].names if self._calls else {}):
                names[name] |= self.variable(name)[1] & Flow.NOISY
        step = self._syntax(id(code), code).instructions.get(frame.f_lasti)
        if event != "opcode" or step is None:
            return self._on_event
        if step.statement is not call.statement and step.is_working:
            if frame is not call.frame:
                self._refuse("A generator is used after the line that made it. Make a list.", None)
            self._finish(call)
            self._begin(call, step.statement)
        if step.statement is call.statement:
            call.node = step.node
            call.ran.add(step.node)
            for name in step.loads:
                flow = self.flow_of(frame.f_locals.get(name))
                call.loaded[name] = call.loaded.get(name, flow) | flow
        return self._on_event

    def _begin(self, call: Call, statement: ast.AST) -> None:
        names = names_in(*expressions_of(statement))
        call.begin(statement, {name: self.variable(name)[1] for name in names})
        self._statements += 1
        if self._statements > MAX_STATEMENTS:
            self._refuse(TOO_LONG, None)
        self._check_shadows_are_only_called(call, statement)
        if _is_an_operator(call.frame.f_code) and Flow.READS_TABLE in union(call.names.values()):
            self._refuse("An operator of yours uses the table. Call a plain method instead.", None)
        for outer in (statement, *call.syntax.enclosing(statement)):
            if isinstance(outer, _UNFOLLOWED):
                self._refuse("`match` and `class` are not followed inside a release.", None)
            # Any noisy value may raise an error, which these could catch.
            if isinstance(outer, ast.With | ast.Try | ast.TryStar):
                words = (
                    "The table is used within `try` or `with`, where an error would be a branch."
                )
                self._steer(call, call.syntax.steered_by(outer), f"{words} Move it out.")

    def _check_shadows_are_only_called(self, call: Call, statement: ast.AST) -> None:
        """What stands in for `float` or `np.sum` during the call is not equal to it."""
        parts = [] if isinstance(statement, ast.FunctionDef) else expressions_of(statement)
        for node in (node for part in parts for node in ast.walk(part)):
            if not isinstance(node, ast.Name | ast.Attribute) or call.syntax.is_only_called(node):
                continue
            if isinstance(node.ctx, ast.Load) and self._is_shadowed(resolved(node, call.value)):
                self._refuse(f"`{ast.unparse(node)}` may only be called here, or be a dtype.", None)

    def _finish(self, call: Call) -> Flow:
        """Check the statement that has just run, and pass its noise on. Return its result's."""
        if (statement := call.statement) is None:
            return Flow.PUBLIC
        expression, flow = evaluated(call)
        for node, words in expression.faults:
            self._refuse(words, self._line(call, node))
        parts = expressions_of(statement)
        if Flow.NOISY | Flow.READS_TABLE in union(expression.flows.values()):
            self._check_edits_come_last(call, parts)
        self._steer(call, expression.steered, None)
        for node in expression.picked_from:
            holder = resolved(node, call.value)
            if isinstance(node, ast.List | ast.Tuple | ast.Dict):
                holder = [resolved(member, call.value) for member in children(node)]
            if type(holder) in (list, tuple, dict):
                self._choose_among([*(holder.values() if type(holder) is dict else holder)])
        names = assigned_outside_comprehensions(*parts)
        names = {statement.name} if isinstance(statement, ast.FunctionDef) else names
        if Flow.NOISY in union([flow, *expression.flows.values()]):
            is_simple = not hasattr(statement, "body")
            followed = call.followed - call.called_back
            self._spread(call, names, [statement] if is_simple else parts, followed)
        elif isinstance(statement, ast.Assign | ast.AnnAssign | ast.For):
            call.noisy -= names
        if Flow.NOISY in flow and isinstance(statement, ast.If | ast.For | ast.While):
            self._steer(call, call.syntax.steered_by(statement), MEETING)
        self._check_stores(call, flow, parts)
        return flow if isinstance(statement, ast.Return | ast.expr) else Flow.PUBLIC

    def _check_edits_come_last(self, call: Call, parts: list[ast.AST]) -> None:
        """Changes are taken in between statements, so none may be read in its own."""
        inner = [each for part in parts for each in children(part)]
        calls = (node for each in inner for node in ast.walk(each) if isinstance(node, ast.Call))
        if any(changed_by(call.value, node) for node in calls if node not in call.answers):
            self._refuse("This line uses the table, and may change an object too. Split it.", None)

    def _check_stores(self, call: Call, flow: Flow, parts: list[ast.AST]) -> None:
        """A stand-in may be put only where it can be found again."""
        holders = [self.flow_of(call.value(name)) for name in edited(call.value, *parts)]
        is_by_a_rule = getattr(call.statement, "target", None) in call.answers
        if holders and Flow.PRIVATE in flow & ~union(holders) and not is_by_a_rule:
            self._refuse("The table is stored where it cannot be followed.", None)

    def _spread(
        self, call: Call, names: set[str], nodes: list[ast.AST], followed: Container[Any] = ()
    ) -> None:
        """Mark these variables as noisy, and all that the nodes may change."""
        code = call.frame.f_code
        call.noisy |= names
        self._shared |= names - (set(code.co_varnames) - set(code.co_cellvars))
        changed = reachable(
            [*map(call.value, edited(call.value, *nodes, skipping=followed))], self._is_own
        ).values()
        # Reading an iterator or a defaultdict changes it.
        read = reachable([*map(call.value, names_in(*nodes))], self._is_own).values()
        self._taint_all(
            [*changed, *(each for each in read if isinstance(each, _CHANGED_BY_READING))]
        )

    def _taint_all(self, objects: Iterable[Any]) -> None:
        for each in objects:
            is_ours = type(each).__module__.startswith("dpspec.")
            if not is_ours and not isinstance(each, _UNCHANGING):
                self.taint(each)

    def _steer(self, call: Call, region: list[ast.AST], refusal: str | None) -> None:
        """Take in code that runs, or does not, as a noisy value decides."""
        values = [call.value(name) for name in names_in(*region)]
        if Flow.PRIVATE not in self.flow_of(values):
            call.held += [*values]
            call.cells |= names_in(*region).intersection(call.frame.f_code.co_cellvars)
        elif refusal:
            self._refuse(refusal, None)
        self._check_seeds({n.attr for r in region for n in ast.walk(r) if type(n) is ast.Attribute})
        call.steered |= (names := assigned_outside_comprehensions(*region))
        self._spread(call, names, [])
        call.returns_noisy |= any(isinstance(n, ast.Return) for r in region for n in ast.walk(r))
        self._choose_among(values)

    def _check_seeds(self, words: Iterable[str]) -> None:
        """Real calls check the seeds, but only on the paths that they take."""
        for word in _OF_SEEDS.intersection(words):
            self._refuse(f"A noisy value decides whether `{word}` is used. Move it out.", None)

    def _choose_among(self, values: list[Any]) -> None:
        """Any of these objects may be changed or kept, and any of these functions called."""
        reached = reachable(values, self._is_own).values()
        self._taint_all(reached)
        for function in filter(self.is_own_function, reached):
            self._check_seeds(function.__code__.co_names)
            self._is_all_noisy |= type(function) is FunctionType and self._has_effects(function)

    def _has_effects(self, function: FunctionType) -> bool:
        """Whether a function may change an object, or a variable that is not its own."""
        code = function.__code__
        syntax = self._syntax(id(code), code)
        body = {each.statement for each in syntax.instructions.values() if each.is_working}
        rebound = assigned(*body).intersection([*code.co_names, *code.co_freevars])
        return bool(rebound - set(code.co_varnames) or edited(function.__globals__.get, *body))


def _is_an_operator(code: CodeType) -> bool:
    """How often Python calls one, as in sorting, may depend on its results."""
    return code.co_name.endswith("__") and not code.co_name.endswith(("init__", "call__"))
