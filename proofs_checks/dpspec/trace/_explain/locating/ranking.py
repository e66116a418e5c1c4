"""Choosing, among the lines that a difference passed through, the likeliest one to mend."""

import ast
import contextlib
import itertools
import linecache
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal

from dpspec.trace._report.parts import Place

from .history import Event, History
from .slicing import SIZES, Hop, Slicer, Way
from .statements import path_of

MAX_PLACES = 5
MAX_WAYS = 3
# What code calls the operations that take something from a table, and those that draw noise.
_LABELS = {
    *("unique", "value_counts", "set", "Counter", "crosstab", "bincount", "drop_duplicates"),
    *("groupby", "pivot_table", "union1d"),
}
_SUMMARY = re.compile(
    r"(nan|a|arg|idx)?(max|min|sum|mean|median|std|var|quantile|percentile)"
    r"|count|nunique|n_unique|ptp|norm|agg|describe|histogram|height"
)
_DRAW = re.compile(r"lapl|normal|gauss|nois|rand|rvs|geometric|exponential|sample", re.IGNORECASE)
_KEY = re.compile(r"\[('[^']*'|\d+)\]|\.(\w+)")


def way_to_output(first: History, second: History, part: str) -> list[Place]:
    """Return the lines that made `part` of the output differ, or made one run alone raise."""
    return _places(_output_ways(first, second, part), _by_meeting)


def way_to_step(
    first: History, second: History, index: int, what: Literal["place", "shape", "scale", "value"]
) -> list[Place]:
    """Return the lines that made the runs differ in `what`, after `index` steps that agreed."""
    return _places(_step_ways(first, second, index, what), _by_origin)


def _places(ways: Iterable[Way], rank: Callable[[Way], list[Hop]]) -> list[Place]:
    places: dict[tuple[str, int], Place] = {}
    # A report without a line is better than none.
    with contextlib.suppress(Exception):
        for way in itertools.islice(ways, MAX_WAYS):
            if places and not any(hop.expression or hop.is_branch for hop in way):
                continue  # the step or the return itself, which is named if nothing else is
            # A line that only passes a variable to a function is no place to mend.
            kept = tuple(hop for hop in way if not (hop.is_exact and path_of(hop.expression)))
            for hop in rank(kept):
                file, name = hop.event.code.co_filename, hop.event.code.co_name
                source = linecache.getline(file, hop.line).strip()
                place = Place(file=file, line=hop.line, function=name, source=source)
                places.setdefault((file, hop.line), place)
    return list(places.values())[:MAX_PLACES]


def _output_ways(first: History, second: History, part: str) -> Iterator[Way]:
    if first.gave_up or second.gave_up:
        return
    slicer = Slicer(first, second)
    if raised := first.raised or second.raised:
        yield from slicer.parting(raised)
    elif first.result and second.result:
        keys = tuple(entry or repr(name) for entry, name in _KEY.findall(part))
        event = first.result.event
        yield from slicer.returned(event, second.result.event, keys, ())
        yield (Hop(event, event.statement.line),)


def _step_ways(first: History, second: History, index: int, what: str) -> Iterator[Way]:
    slicer = Slicer(first, second)
    if any(run.gave_up and len(run.steps) <= index for run in (first, second)):
        return
    pairs = list(itertools.zip_longest(first.steps, second.steps))[: index + 1]
    # Steps can seem to agree for a while after one was skipped, as in a loop with `continue`.
    # The second run is asked first, since it may have been stopped before it could catch up.
    for pair in pairs:
        alone = [step[0] for step in pair[::-1] if step and not slicer.twin(step[0])]
        if alone:
            yield from slicer.parting(alone[0])
            break
    ours, theirs = pairs[index] if index < len(pairs) else (None, None)
    if ours and theirs and what != "place":
        (one, node), other = ours, theirs[0]
        for operand in _operands(one, node, what):
            yield from slicer.expression(one, other, operand, (), ())
    # One statement took more steps in one run, or other ones.
    events = [step[0] for step in (ours, theirs) if step]
    for event in events:
        if (twin := slicer.twin(event)) and twin.steps != event.steps:
            yield from slicer.parting(event)
    yield from ((Hop(event, event.statement.line),) for event in events)


def _operands(event: Event, node: Any, what: str) -> list[Any]:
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
        sides.sort(key=lambda side: _looks_drawn(event, side))
        values, noise = sides[:1], sides[1:]
    return {"scale": noise, "shape": noise + values}.get(what, values)


def _looks_drawn(event: Event, side: Any) -> tuple[bool, bool]:
    reads = [event.reads.get(path_of(node)) for node in ast.walk(side)]
    names = [path[-1] for node in ast.walk(side) if (path := path_of(node))]
    return any(read and read.is_noise for read in reads), any(map(_DRAW.search, names))


def _words(hop: Hop) -> set[str]:
    """Return the names of the functions and attributes applied to the value that differs."""
    if hop.source is None:
        return set()
    nodes = [node for node in ast.walk(hop.expression) if hop.source in ast.walk(node)]
    nodes = [node.func if isinstance(node, ast.Call) else node for node in nodes]
    named = [node for node in nodes if node is not hop.source or isinstance(node, ast.Attribute)]
    return {getattr(node, "attr", "") or getattr(node, "id", "") for node in named} - {""}


def _is_tally(hop: Hop, following: Way) -> bool:
    """Is this `n += 1` or `top = max(top, x)`, in a loop that is itself on the way?"""
    statement = hop.event.statement
    nodes = [node for part in statement.parts for node in ast.walk(part)]
    loaded = {path_of(n) for n in nodes if isinstance(getattr(n, "ctx", None), ast.Load)}
    updates = any(isinstance(node, ast.AugAssign) for node in nodes) or any(
        (path_of(store) or path_of(getattr(store, "value", None))) in loaded - {()}
        for store in statement.stores
    )
    return updates and any(later.event.statement is statement.loop for later in following)


def _origin(way: Way) -> int:
    """Return the hop that takes the differing value from the data."""
    for index, hop in enumerate(way):
        words, following = _words(hop), way[index + 1 :]
        if _is_tally(hop, following):
            return index
        # `max(n, 1)` summarises nothing: the value was taken further back.
        summarises = words & _LABELS or any(map(_SUMMARY.fullmatch, words))
        if summarises and not (words <= {"max", "min"} and _takes(following)):
            return index
        if words & SIZES and not any(_words(later) & _LABELS for later in following):
            return index
    # Failing those, the first place where a number is made from something larger.
    made = [
        index for index in range(1, len(way)) if way[index - 1].is_number > way[index].is_number
    ]
    return made[0] if made else len(way) - 1


def _takes(way: Way) -> bool:
    words = {word for hop in way for word in _words(hop)}
    return bool(words & (SIZES | _LABELS)) or any(map(_SUMMARY.fullmatch, words))


def _by_origin(way: Way) -> list[Hop]:
    origin = _origin(way)
    branches = [hop for hop in way[: origin + 1] if hop.is_branch]
    return [*branches[:1], way[origin], *way[:origin][::-1], *way[origin:]]


def _by_meeting(way: Way) -> list[Hop]:
    """Put first the line where the differing value meets a released one, or the branch to it."""
    meeting = 0
    for index, hop in enumerate(way[1:], 1):
        handed_on = _is_bare(way[meeting]) and (
            hop.is_change or hop.event.caller is way[meeting].event
        )
        if not (hop.event.noisy or handed_on) or hop.is_exact or way[meeting].is_branch:
            break
        meeting = index
    origin = meeting + _origin(way[meeting:])
    branches = [hop for hop in way[: max(origin, meeting + 1) + 1] if hop.is_branch]
    return [*branches[:1], way[meeting], way[origin], *way[meeting:origin], *way[::-1]]


def _is_bare(hop: Hop) -> bool:
    """Does the statement hand on a variable, or what a function returned, as it is?"""
    value = hop.expression.value if isinstance(hop.expression, ast.Return) else hop.expression
    return bool(path_of(value)) or any(result.node is value for result in hop.event.results)
