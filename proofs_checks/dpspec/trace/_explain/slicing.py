"""Following a difference between two runs backwards, through values and through branches."""

import ast
from collections.abc import Iterator
from typing import Any, NamedTuple

from .history import CallResult, Execution, History, Read, Write
from .statements import dotted_name

# Limits on one search: statements looked at, and statements between a difference and its cause.
MAX_VISITS = 20_000
MAX_LINKS = 60
SIZES = {"len", "size", "shape"}

Keys = tuple[str, ...]  # the entries and attributes of interest, which are tried first


class Link(NamedTuple):
    """A statement on the trail from a difference to the data, and the part of it that differs."""

    event: Execution
    line: int
    expression: Any = None
    source: Any = None  # the variable or call in `expression` that differs
    is_number: bool = False  # `source` is one, rather than a table
    is_branch: bool = False
    is_change: bool = False  # it stores into an object, rather than naming a value
    is_exact: bool = False  # an argument without noise, though its statement may have some


Trail = tuple[Link, ...]


class Slicer:
    """Yields trails back to the data, the likeliest first, by comparing the two runs."""

    def __init__(self, first: History, second: History) -> None:
        self.runs = first, second
        self.seen: set[Any] = set()
        self.visits = 0

    def counterpart(self, event: Execution) -> Execution | None:
        """Return the same point of the other run, if that run reached it."""
        first, second = self.runs
        return (second if first.events.get(event.key) is event else first).events.get(event.key)

    def divergence(self, event: Execution, trail: Trail = ()) -> Iterator[Trail]:
        """Explain why only one run did something here: by the last statement that both ran."""
        own = next(run for run in self.runs if run.events.get(event.key) is event)
        fork: Execution | None = event
        while fork and not self.counterpart(fork):
            fork = fork.caller if fork.previous is None else own.events[fork.previous]
        if fork and (counterpart := self.counterpart(fork)):
            parts = fork.statement.parts
            for part in [getattr(part, "value", None) or part for part in parts]:
                yield from self.expression(fork, counterpart, part, (), trail, is_branch=True)
            yield (*trail, Link(fork, fork.statement.line, is_branch=True))

    def returned(
        self, one: Execution, other: Execution, keys: Keys, trail: Trail
    ) -> Iterator[Trail]:
        if one.key != other.key:
            alone = other if self.counterpart(one) else one
            yield from self.divergence(alone, (*trail, Link(alone, alone.statement.line)))
        elif one.statement.parts:
            last = one.statement.parts[-1]
            yield from self.expression(one, other, last, keys, trail)
            for test in one.statement.parts[:-1]:
                yield from self.expression(one, other, test, (), trail, is_branch=True)

    def expression(
        self, one: Execution, other: Execution, root: Any, keys: Keys, trail: Trail, **kind: bool
    ) -> Iterator[Trail]:
        """Follow whatever differs among the things that an expression uses."""
        # Once for each caller: the rounds of a loop would only repeat its lines.
        visit = root, one.caller and one.caller.statement, keys, one.key if len(trail) < 3 else 0
        self.visits += 1
        if visit in self.seen or self.visits > MAX_VISITS or len(trail) > MAX_LINKS:
            return
        tests = [n.test for n in ast.walk(root) if isinstance(n, ast.IfExp)]
        tested = {node for test in tests for node in ast.walk(test)}
        for node, rest, within in self._used(one, other, root, keys, root):
            results, read = _results(one, node), one.reads.get(dotted_name(node))
            is_number = any(used and used.value.shape == () for used in (*results, read))
            link = Link(one, node.lineno, within, node, is_number, **kind)
            onward = (*trail, link._replace(is_branch=True) if node in tested else link)
            if results:
                for ours, theirs in zip(results, _results(other, node), strict=False):
                    if ours.value.digest != theirs.value.digest or ours.value.partial:
                        yield from self.returned(ours.event, theirs.event, rest, onward)
                continue
            path = dotted_name(node)
            if read and (again := other.reads.get(path)):
                differs = read.value.digest != again.value.digest
                if differs:
                    self.seen.add(visit)
                if differs or read.value.partial:
                    rest = (*map(repr, path[1:]), *rest)
                    yield from self._origins(read, again, rest, onward, differs)

    def _used(
        self, one: Execution, other: Execution, node: Any, keys: Keys, within: Any
    ) -> Iterator[tuple[Any, Keys, Any]]:
        """Yield the variables and watched calls in an expression, but none that noise covers."""
        if (node in one.steps and node in other.steps) or _is_same_size(one, other, node):
            return
        if _results(one, node) and isinstance(node, ast.Call | ast.Attribute):
            yield node, keys, within
            if _is_explained(one, other, node):
                return
        if (path := dotted_name(node)) and not any(_results(one, n) for n in ast.walk(node)):
            if source := one.statement.inner.get(path[0]):
                if node not in ast.walk(source):
                    yield from self._used(one, other, source, (), within)
            elif isinstance(node.ctx, ast.Load) or isinstance(within, ast.AugAssign):
                yield node, keys, within
            return
        if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Constant):
            keys = (repr(node.slice.value), *keys)
        entries = _entries(node)
        if key := next((key for key in keys if key in entries), None):
            rest = keys[keys.index(key) + 1 :]
            yield from self._used(one, other, entries[key], rest, entries[key])
        for child in ast.iter_child_nodes(node):
            if child is not entries.get(key or ""):
                yield from self._used(one, other, child, keys, within)

    def _origins(
        self, read: Read, again: Read, keys: Keys, trail: Trail, differs: bool
    ) -> Iterator[Trail]:
        ours, theirs = _changes(read), _changes(again)
        order = [key for key in keys if key in ours or key in theirs]
        order += [key for key in (*ours, *theirs) if (key in ours) != (key in theirs)]
        found = False
        pairs = [(ours.get(k), theirs.get(k), True) for k in dict.fromkeys([*order, *ours])]
        for write, rewrite, is_change in [*pairs, (read.binding, again.binding, False)]:
            for longer in self._written(write, rewrite, keys, trail, is_change):
                found = True
                yield longer
        if differs and not found:
            writer = read.binding.event if read.binding and not read.binding.is_argument else None
            yield (*trail, Link(writer, writer.statement.line)) if writer else trail

    def _written(
        self, one: Write | None, other: Write | None, keys: Keys, trail: Trail, is_change: bool
    ) -> Iterator[Trail]:
        self.visits += 1
        writes = [write for write in (one, other) if write and self.visits < MAX_VISITS]
        if one and other and one.is_argument and one.target is other.target:
            exact, given = not one.noisy, one.target
            if one.key:
                given, keys = _arguments(given), (one.key, *keys)
            yield from self.expression(one.event, other.event, given, keys, trail, is_exact=exact)
            return
        writes = [write for write in writes if not write.is_argument]
        same = one and other and one.event.key == other.event.key
        # A store that only one run made comes first: the other run just kept an older value.
        writes.sort(
            key=lambda w: (bool(self.counterpart(w.event)), not w.event.statement.is_conditional)
        )
        for write in writes[:1] if same else writes:
            event, counterpart = write.event, self.counterpart(write.event)
            statement = event.statement
            part = next(p for p in statement.parts if write.target in ast.walk(p))
            if counterpart is None or (statement.is_conditional and not same):
                link = Link(event, part.lineno, part, is_change=is_change)
                yield from self.divergence(event, (*trail, link))
                continue
            names = getattr(getattr(part, "targets", [None])[0], "elts", [])
            unpacked = [repr(names.index(write.target))] if write.target in names else []
            rest = (*unpacked, *(key for key in keys if key != write.key))
            if is_change and isinstance(part, ast.Assign | ast.Expr):
                part = _without_receiver(part, write.target)
            yield from self.expression(event, counterpart, part, rest, trail, is_change=is_change)


def _is_same_size(one: Execution, other: Execution, node: Any) -> bool:
    """Does an expression use only the size of a variable, which is the same in both runs?"""
    path = dotted_name(node)
    if isinstance(node, ast.Call) and len(node.args) == 1:
        name = "".join(dotted_name(node.func)[-1:])
        path = dotted_name(node.args[0]) if name in SIZES or name.endswith("_like") else ()
    elif len(path) < 2 or path[-1] not in SIZES:
        return False
    ours, theirs = (e.reads[path].value.shape if path in e.reads else None for e in (one, other))
    return ours is not None and ours == theirs


def _results(event: Execution, node: Any) -> list[CallResult]:
    return [result for result in event.results if result.node is node]


def _is_explained(one: Execution, other: Execution, node: Any) -> bool:
    """Is all that a call gives back seen in its watched functions, whatever its arguments?"""
    ours, theirs = _results(one, node), _results(other, node)
    return len(ours) == len(theirs) and (ours[0].is_direct or ours[0].event.noisy)


def _changes(read: Read) -> dict[Any, Write]:
    """Return the last change to each entry of an object, the latest first."""
    found: dict[Any, Write] = {}
    write = read.change
    while write:
        found.setdefault(write.key or write.event.key, write)
        write = write.earlier
    return found


def _arguments(call: Any) -> ast.Tuple:
    """Return what goes into a call or an operator, keywords first."""
    parts: list[Any] = [*getattr(call, "keywords", ()), *ast.iter_child_nodes(call)]
    return ast.Tuple(parts)


def _without_receiver(part: Any, target: Any) -> ast.Tuple:
    """Return what a change brings to an object. Earlier changes are followed on their own."""
    if isinstance(target, ast.Call):
        return ast.Tuple([*target.args, *(keyword.value for keyword in target.keywords)])
    return ast.Tuple([part.value, *filter(None, [getattr(target, "slice", None)])])


def _entries(node: Any) -> dict[str, Any]:
    if isinstance(node, ast.Dict):
        pairs = zip(node.keys, node.values, strict=True)
        return {repr(key.value): value for key, value in pairs if isinstance(key, ast.Constant)}
    if isinstance(node, ast.Tuple | ast.List) and hasattr(node, "lineno"):
        return {repr(index): value for index, value in enumerate(node.elts)}
    children = ast.iter_child_nodes(node)
    return {repr(child.arg): child.value for child in children if isinstance(child, ast.keyword)}
