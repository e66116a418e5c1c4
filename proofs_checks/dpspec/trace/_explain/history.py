"""Watching one run: each statement executed, what it read, and which statements wrote that."""

import ast
import builtins
import dis
import inspect
import sys
from collections import Counter
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any, NamedTuple, Self

import attrs

from .fingerprints import Fingerprint, is_data, is_noise, stored_attributes
from .statements import DottedName, Statement, dotted_name, statements_of

# Past either limit the rest of the run goes unwatched. Each is about a second's work.
MAX_EVENTS = 50_000
MAX_ENTRIES_READ = 3_000_000
_COMPREHENSIONS = {"<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>"}
_MISSING = object()


class Write(NamedTuple):
    """A store to `target`. A parameter is stored by its caller, and `target` is the argument.

    If it is not known which argument, `target` is the whole call and `key` the parameter.
    """

    event: "Execution"
    target: Any
    key: str | None = None  # the entry or attribute that changed
    earlier: "Write | None" = None  # the previous change to the same object
    is_argument: bool = False
    noisy: bool = False


class Read(NamedTuple):
    value: Fingerprint
    binding: Write | None
    change: Write | None
    is_noise: bool


class CallResult(NamedTuple):
    """What a watched function gave back to the call at `node`, and from which statement."""

    node: Any
    event: "Execution"
    value: Fingerprint
    is_direct: bool  # not a callback, such as the key of a sort


@attrs.define(eq=False)
class Execution:
    """One execution of a statement. Its `key` is the same at the same point of another run.

    The key is made of the calls and the rounds of loops that enclose it, so two runs line up
    again after a branch or a loop in which they differed.
    """

    key: int
    statement: Statement
    code: CodeType
    caller: "Execution | None"
    previous: int | None  # the key of the statement before, in the same call
    reads: dict[DottedName, Read] = attrs.Factory(dict)
    results: list[CallResult] = attrs.Factory(list)
    steps: list[Any] = attrs.Factory(list)
    noisy: bool = False  # it took a step, or read something that came from one


class History:
    """A context that records the statements run in the frames that `is_watched` accepts."""

    def __init__(self, is_watched: Callable[[FrameType], bool]) -> None:
        self.is_watched = is_watched
        self.events: dict[int, Execution] = {}
        self.steps: list[tuple[Execution, Any] | None] = []
        self.result: CallResult | None = None
        self.raised: Execution | None = None  # where the exception that ended the run began
        self.gave_up = False
        self.active = False
        self.entries = 0
        self.counts: Counter[int] = Counter()
        self.shared: dict[str, Write] = {}  # globals, and the variables of closures
        self.changes: dict[int, tuple[Any, Write]] = {}  # holding an object stops id reuse
        self.exception: tuple[BaseException | None, Execution | None] = None, None
        self._codes: dict[int, tuple[CodeType, dict[int, Statement], list[Any]]] = {}

    def __enter__(self) -> Self:
        self._outer, self.active = sys.gettrace(), True
        sys.settrace(self._on_call)
        return self

    def __exit__(self, *_: object) -> None:
        sys.settrace(self._outer)
        self.active, self.exception = False, (None, None)
        self.changes.clear()

    def step(self) -> None:
        """Note that the statement now running adds noise."""
        if not self.active:
            return
        call, node = self._calling(sys._getframe())
        self.steps.append((call.event, node) if call and call.event else None)
        if call and call.event:
            call.event.steps.append(node)
        while call and call.event:
            call.event.noisy = call.stepped = True
            call = call.parent

    def fingerprint(self, value: Any) -> Fingerprint:
        found = Fingerprint(value)
        self.entries += found.entries
        return found

    def new_key(self, *context: Any) -> int:
        self.counts[base := hash(context)] += 1
        return hash((base, self.counts[base]))

    def give_up(self) -> None:
        self.active, self.gave_up = False, True
        sys.settrace(None)

    def code(self, code: CodeType) -> tuple[CodeType, dict[int, Statement], list[Any]]:
        if id(code) not in self._codes:
            self._codes[id(code)] = code, statements_of(code), list(code.co_positions())
        return self._codes[id(code)]

    def _calling(self, frame: FrameType | None) -> tuple["_Call | None", Any]:
        """Return the nearest watched call, and the expression that it is evaluating."""
        inside = []
        while frame and not (type(call := frame.f_trace) is _Call and call.history is self):
            if frame.f_code.co_name in _COMPREHENSIONS:
                inside.append(frame)
            frame = frame.f_back
        if frame is None or not isinstance(call, _Call) or call.event is None:
            return None, None
        frame = next((f for f in inside if f.f_globals is frame.f_globals), frame)
        position = self.code(frame.f_code)[2][frame.f_lasti // 2]
        return call, call.event.statement.operation_at(position)

    def _on_call(self, frame: FrameType, *_: Any) -> Any:
        try:
            code = frame.f_code
            if not self.is_watched(frame) or not code.co_flags & inspect.CO_OPTIMIZED:
                return None
            if code.co_name in _COMPREHENSIONS:  # part of its statement, as from Python 3.12 on
                return None
            parent, node = self._calling(frame.f_back)
            if type(call := frame.f_trace) is _Call and call.history is self:  # a generator resumes
                call.parent, call.node, call.is_direct = parent, node, False
                return call
            return _Call(self, frame, parent, node)
        except Exception:
            self.give_up()
            return None


class _Call:
    """The trace function of one frame."""

    def __init__(
        self, history: History, frame: FrameType, parent: "_Call | None", node: Any
    ) -> None:
        self.history, self.parent, self.node = history, parent, node
        self.statements = history.code(frame.f_code)[1]
        self.event: Execution | None = None
        self.latest: dict[Statement | None, Execution] = {}
        self.before: dict[ast.expr, int] = {}
        self.bindings: dict[str, Write] = {}
        self.stepped = False
        code, caller = frame.f_code, parent.event if parent else None
        site = (node.end_lineno, node.end_col_offset) if node else None
        self.key = history.new_key(caller and caller.key, site, code.co_name, code.co_firstlineno)
        self.is_direct = (
            bool(self.statements and frame.f_back and history.is_watched(frame.f_back))
            and isinstance(node, ast.Call)
            and getattr(node.func, "id", "") not in vars(builtins)
        )
        if caller and node:
            self._bind_parameters(frame, caller)
        self.is_direct &= code.co_name != "__init__" and not code.co_flags & inspect.CO_GENERATOR

    def __call__(self, frame: FrameType, kind: str, argument: Any) -> Any:
        history = self.history
        try:
            if history.active and kind == "line":
                self._on_line(frame)
            elif history.active and kind == "return":
                self._on_return(frame, argument)
            elif history.active and argument[1] is not history.exception[0]:
                history.exception = argument[1], self.event
        except Exception:
            history.give_up()
        return self

    def _bind_parameters(self, frame: FrameType, caller: Execution) -> None:
        names, rest, options, _ = inspect.getargvalues(frame)
        given: dict[str, Any] = {}
        spread = not self.is_direct
        if self.is_direct:
            arguments = list(self.node.args)
            if names[:1] in (["self"], ["cls"]):
                arguments.insert(0, getattr(self.node.func, "value", self.node.func))
            given = dict(zip(names, arguments, strict=False))
            given |= {keyword.arg: keyword.value for keyword in self.node.keywords}
            spread = None in given or any(isinstance(a, ast.Starred) for a in arguments)
        for name in filter(None, (*names, rest, options)):
            if argument := given.get(name, self.node if spread or name not in names else None):
                reads = [caller.reads.get(dotted_name(node)) for node in ast.walk(argument)]
                noisy = any(map(_is_noisy, filter(None, reads)))
                key = None if name in given else repr(name)
                self._bind(frame, name, Write(caller, argument, key, is_argument=True, noisy=noisy))

    def _bind(self, frame: FrameType, name: str, write: Write) -> None:
        if name in frame.f_code.co_varnames or name in frame.f_code.co_cellvars:
            self.bindings[name] = write
        if name not in frame.f_code.co_varnames or name in frame.f_code.co_cellvars:
            self.history.shared[name] = write

    def _on_line(self, frame: FrameType) -> None:
        history, last, line = self.history, self.event, frame.f_lineno
        statement = self.statements.get(line) or self.statements.setdefault(line, Statement(line))
        if last and last.statement is statement:
            return
        self._finish(frame)
        if len(history.events) >= MAX_EVENTS or history.entries >= MAX_ENTRIES_READ:
            history.give_up()
            return
        loop = self.latest.get(statement.loop)
        key = history.new_key(loop.key if loop else self.key, statement.line)
        caller = self.parent.event if self.parent else None
        event = Execution(key, statement, frame.f_code, caller, last.key if last else None)
        if statement.is_for and last and _lies_in(last.statement, statement):
            event.reads = self.latest[statement].reads  # a loop reads what it runs over once
        else:
            reads = {path: self._read(frame, path, used) for path, used in statement.reads.items()}
            event.reads = {path: read for path, read in reads.items() if read}
        event.noisy = any(map(_is_noisy, event.reads.values()))
        if statement.is_conditional:
            self.before = {node: self._state(frame, node) for node in statement.stores}
        self.event = self.latest[statement] = history.events[key] = event

    def _read(self, frame: FrameType, path: DottedName, used: bool) -> Read | None:
        value, owner, followed = _look_up(frame, path)
        if value is _MISSING:
            return None
        history = self.history
        is_local = path[0] in frame.f_code.co_varnames or path[0] in frame.f_code.co_cellvars
        binding = (self.bindings if is_local else history.shared).get(path[0])
        store = history.changes.get(id(owner), (None, None))[1]
        while store and store.key != repr(followed):
            store, history.entries = store.earlier, history.entries + 1
        change = history.changes.get(id(value), (None, None))[1]
        if not (is_local or store or binding or change):
            return None  # it was there before the run, so it does not come from the data
        content = history.fingerprint(value if used else None)
        return Read(content, store or binding, change, is_noise(value))

    def _state(self, frame: FrameType, store: ast.expr) -> int:
        path = dotted_name(store) or _changed_by(store)
        return self.history.fingerprint(_look_up(frame, path)[0]).digest

    def _finish(self, frame: FrameType) -> None:
        """Record what the statement that has just run wrote."""
        if (event := self.event) is None:
            return
        changes = self.history.changes
        for store in event.statement.stores:
            if event.statement.is_conditional and self.before[store] == self._state(frame, store):
                continue
            if isinstance(store, ast.Name):
                self._bind(frame, store.id, Write(event, store, noisy=event.noisy))
                continue
            changed = _look_up(frame, _changed_by(store))[0]
            if changed is _MISSING or (isinstance(store, ast.Call) and not is_data(changed)):
                continue
            earlier = changes.get(id(changed), (None, None))[1]
            noisy = event.noisy or bool(earlier and earlier.noisy)
            key = _key_of(frame, store, changed)
            changes[id(changed)] = changed, Write(event, store, key, earlier, noisy=noisy)

    def _on_return(self, frame: FrameType, value: Any) -> None:
        if (event := self.event) is None:
            return
        history = self.history
        self._finish(frame)
        event.noisy |= self.stepped
        result = CallResult(self.node, event, history.fingerprint(value), self.is_direct)
        if self.parent and self.parent.event:
            self.parent.event.results.append(result)
            self.parent.event.noisy |= event.noisy
        else:
            instruction = dis.opname[frame.f_code.co_code[frame.f_lasti]]
            returned = instruction.startswith(("RETURN", "YIELD", "RESUME"))
            history.result, history.raised = result, None if returned else history.exception[1]


def _is_noisy(read: Read) -> bool:
    return any(write and write.noisy for write in (read.binding, read.change))


def _lies_in(statement: Statement, loop: Statement) -> bool:
    return statement.loop is not None and (statement.loop is loop or _lies_in(statement.loop, loop))


def _look_up(frame: FrameType, path: DottedName) -> tuple[Any, Any, str]:
    """Follow a path as far as it is stored: the value, the object that holds it, and as what."""
    if not path:
        return _MISSING, _MISSING, ""
    value = frame.f_locals.get(path[0], frame.f_globals.get(path[0], _MISSING))
    owner, followed = _MISSING, ""
    for name in path[1:]:
        if (member := stored_attributes(value).get(name, _MISSING)) is _MISSING:
            break
        value, owner, followed = member, value, name
    return value, owner, followed


def _changed_by(store: Any) -> DottedName:
    """Return the object that `a.b = ...`, `a[i][j] = ...` or `a.append(...)` changes."""
    node = getattr(store.func if isinstance(store, ast.Call) else store, "value", None)
    while isinstance(node, ast.Subscript | ast.Call):
        node = node.value if isinstance(node, ast.Subscript) else node.func
    return dotted_name(node)


def _key_of(frame: FrameType, store: Any, changed: Any) -> str | None:
    if isinstance(store, ast.Attribute):
        return repr(store.attr)
    if isinstance(store, ast.Call):
        appends = type(changed) is list and getattr(store.func, "attr", "") == "append"
        return repr(len(changed) - 1) if appends else None
    index = getattr(store, "slice", None)
    key = index.value if isinstance(index, ast.Constant) else _look_up(frame, dotted_name(index))[0]
    return repr(key) if type(key) in (str, int) and dotted_name(store.value) else None
