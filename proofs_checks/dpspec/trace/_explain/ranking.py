"""Ranking the lines that a difference passed through. It is a guess: no verdict depends on it."""

import ast
import contextlib
import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal

from dpspec._values.objects import is_installed
from dpspec.trace._report.parts import Place

from .history import Execution, History
from .places import place
from .slicing import SIZES, Link, Slicer, Trail
from .statements import dotted_name

MAX_PLACES = 5
MAX_TRAILS = 3
# The usual names of functions that find keys in the data, compute statistics, or draw noise.
_KEY_FINDERS = {
    *("unique", "value_counts", "set", "Counter", "crosstab", "bincount", "drop_duplicates"),
    *("groupby", "pivot_table", "union1d"),
}
_STATISTIC = re.compile(
    r"(nan|a|arg|idx)?(max|min|sum|mean|median|std|var|quantile|percentile)"
    r"|count|nunique|n_unique|ptp|norm|agg|describe|histogram|height"
)
_DRAW = re.compile(r"lapl|normal|gauss|nois|rand|rvs|geometric|exponential|sample", re.IGNORECASE)
_KEY = re.compile(r"\[('[^']*'|\d+)\]|\.(\w+)")


def way_to_output(first: History, second: History, part: str) -> list[Place]:
    """Return the lines that made `part` of the output differ, or made one run alone raise."""
    return _places(_output_trails(first, second, part), _by_release)


def way_to_step(
    first: History, second: History, index: int, what: Literal["place", "shape", "scale", "value"]
) -> list[Place]:
    """Return the lines that made the runs differ in `what`, after `index` steps that agreed."""
    return _places(_step_trails(first, second, index, what), _by_origin)


def _places(trails: Iterable[Trail], rank: Callable[[Trail], list[Link]]) -> list[Place]:
    places: dict[tuple[str, int], Place] = {}
    # A report without a line is better than none.
    with contextlib.suppress(Exception):
        for trail in itertools.islice(trails, MAX_TRAILS):
            if places and not any(link.expression or link.is_branch for link in trail):
                continue  # the step or the return itself, which is named if nothing else is
            # A line that only passes a variable to a function is not the one to fix.
            kept = tuple(
                link for link in trail if not (link.is_exact and dotted_name(link.expression))
            )
            for link in rank(kept):
                code = link.event.code
                found = place(code.co_filename, link.line, code.co_name)
                places.setdefault((code.co_filename, link.line), found)
                if len(places) == 1 and found.library:
                    places |= _users_call(link.event)
    return list(places.values())[:MAX_PLACES]


def _users_call(event: Execution | None) -> dict[tuple[str, int], Place]:
    """Return the user's line that led to a statement inside a library."""
    while event is not None and is_installed(event.code.co_filename):
        event = event.caller
    if event is None:
        return {}
    line = event.code.co_filename, event.statement.line
    return {line: place(*line, event.code.co_name)}


def _output_trails(first: History, second: History, part: str) -> Iterator[Trail]:
    if first.gave_up or second.gave_up:
        return
    slicer = Slicer(first, second)
    if raised := first.raised or second.raised:
        yield from slicer.divergence(raised)
    elif first.result and second.result:
        keys = tuple(entry or repr(name) for entry, name in _KEY.findall(part))
        event = first.result.event
        yield from slicer.returned(event, second.result.event, keys, ())
        yield (Link(event, event.statement.line),)


def _step_trails(first: History, second: History, index: int, what: str) -> Iterator[Trail]:
    slicer = Slicer(first, second)
    if any(run.gave_up and len(run.steps) <= index for run in (first, second)):
        return
    pairs = list(itertools.zip_longest(first.steps, second.steps))[: index + 1]
    # Steps can seem to agree for a while after one was skipped, as in a loop with `continue`.
    # The second run is asked first, since it may have been stopped before it could catch up.
    for pair in pairs:
        alone = [step[0] for step in pair[::-1] if step and not slicer.counterpart(step[0])]
        if alone:
            yield from slicer.divergence(alone[0])
            break
    ours, theirs = pairs[index] if index < len(pairs) else (None, None)
    if ours and theirs and what != "place":
        (one, node), other = ours, theirs[0]
        for operand in _operands(one, node, what):
            yield from slicer.expression(one, other, operand, (), ())
    # One statement took more steps in one run, or other ones.
    events = [step[0] for step in (ours, theirs) if step]
    for event in events:
        if (counterpart := slicer.counterpart(event)) and counterpart.steps != event.steps:
            yield from slicer.divergence(event)
    yield from ((Link(event, event.statement.line),) for event in events)


def _operands(event: Execution, node: Any, what: str) -> list[Any]:
    """Return the parts of a step that decide `what`."""
    if isinstance(node, ast.Call):
        values = node.args[:1] or [k.value for k in node.keywords if k.arg in ("loc", "value")]
        noise = [*node.args, *(keyword.value for keyword in node.keywords), node.func]
        noise = [operand for operand in noise if operand not in values]
    elif not isinstance(node, ast.BinOp | ast.AugAssign):
        return event.statement.parts
    else:
        sides = (
            [node.left, node.right] if isinstance(node, ast.BinOp) else [node.target, node.value]
        )
        sides.sort(key=lambda side: _looks_like_noise(event, side))
        values, noise = sides[:1], sides[1:]
    return {"scale": noise, "shape": noise + values}.get(what, values)


def _looks_like_noise(event: Execution, side: Any) -> tuple[bool, bool]:
    reads = [event.reads.get(dotted_name(node)) for node in ast.walk(side)]
    names = [path[-1] for node in ast.walk(side) if (path := dotted_name(node))]
    return any(read and read.is_noise for read in reads), any(map(_DRAW.search, names))


def _applied_names(link: Link) -> set[str]:
    """Return the names of the functions and attributes applied to the value that differs."""
    if link.source is None:
        return set()
    nodes = [node for node in ast.walk(link.expression) if link.source in ast.walk(node)]
    nodes = [node.func if isinstance(node, ast.Call) else node for node in nodes]
    named = [node for node in nodes if node is not link.source or isinstance(node, ast.Attribute)]
    return {getattr(node, "attr", "") or getattr(node, "id", "") for node in named} - {""}


def _is_accumulator(link: Link, following: Trail) -> bool:
    """Is this `n += 1` or `top = max(top, x)`, in a loop that is itself on the trail?"""
    statement = link.event.statement
    nodes = [node for part in statement.parts for node in ast.walk(part)]
    loaded = {dotted_name(n) for n in nodes if isinstance(getattr(n, "ctx", None), ast.Load)}
    updates = any(isinstance(node, ast.AugAssign) for node in nodes) or any(
        (dotted_name(store) or dotted_name(getattr(store, "value", None))) in loaded - {()}
        for store in statement.stores
    )
    return updates and any(later.event.statement is statement.loop for later in following)


def _origin(trail: Trail) -> int:
    """Return the link that takes the differing value from the data."""
    for index, link in enumerate(trail):
        words, following = _applied_names(link), trail[index + 1 :]
        if _is_accumulator(link, following):
            return index
        # `max(n, 1)` summarises nothing: the value was taken further back.
        summarises = words & _KEY_FINDERS or any(map(_STATISTIC.fullmatch, words))
        if summarises and not (words <= {"max", "min"} and _reads_a_statistic(following)):
            return index
        if words & SIZES and not any(_applied_names(later) & _KEY_FINDERS for later in following):
            return index
    # Failing those, the first place where a number is made from something larger.
    made = [
        index
        for index in range(1, len(trail))
        if trail[index - 1].is_number > trail[index].is_number
    ]
    return made[0] if made else len(trail) - 1


def _reads_a_statistic(trail: Trail) -> bool:
    words = {word for link in trail for word in _applied_names(link)}
    return bool(words & (SIZES | _KEY_FINDERS)) or any(map(_STATISTIC.fullmatch, words))


def _by_origin(trail: Trail) -> list[Link]:
    origin = _origin(trail)
    branches = [link for link in trail[: origin + 1] if link.is_branch]
    return [*branches[:1], trail[origin], *trail[:origin][::-1], *trail[origin:]]


def _by_release(trail: Trail) -> list[Link]:
    """Put first the line where the differing value meets a released one, or the branch to it."""
    release = 0
    for index, link in enumerate(trail[1:], 1):
        handed_on = _only_passes_on(trail[release]) and (
            link.is_change or link.event.caller is trail[release].event
        )
        if not (link.event.noisy or handed_on) or link.is_exact or trail[release].is_branch:
            break
        release = index
    origin = release + _origin(trail[release:])
    branches = [link for link in trail[: max(origin, release + 1) + 1] if link.is_branch]
    return [*branches[:1], trail[release], trail[origin], *trail[release:origin], *trail[::-1]]


def _only_passes_on(link: Link) -> bool:
    """Does the statement hand on a variable, or what a function returned, as it is?"""
    value = link.expression.value if isinstance(link.expression, ast.Return) else link.expression
    return bool(dotted_name(value)) or any(result.node is value for result in link.event.results)
