"""Naming the line and the library at which randomness that we cannot follow enters.

Two calls on the same data are watched, and the difference between their outputs is followed back
to the statement that made it. The library is the one which that statement calls.

Such randomness shows in two ways. The calls may differ although all our draws are the same. Or one
of our draws may only seed a generator that we cannot see, so that both neighbours get the same
noise, and seem to leak. Nothing here can lead to a pass: it can only withdraw a finding.
"""

import contextlib
import sys
from collections.abc import Hashable, Iterable
from types import FrameType
from typing import Any, Self

import attrs
import numpy as np

from dpspec._registry import adapter_of
from dpspec._values.objects import is_installed, is_library
from dpspec.trace._core.calls import Caller, CouldNotTrace, OutOfTime, TracedCall
from dpspec.trace._core.following.script import Script
from dpspec.trace._core.following.sites import Site, is_watched
from dpspec.trace._core.lines import Line
from dpspec.trace._core.measurement import Measurement
from dpspec.trace._report.parts import Place

from .fingerprints import Fingerprint
from .history import Execution, History
from .places import UserLines, listed, place

# Two calls may agree by chance, if the output has few values.
_TRIES = 8
_MAX_DEPTH = 300
# The parts of Python itself that give another result each time, by their modules or own names.
_STANDARD_SOURCES = {
    "urandom": "os.urandom",
    "getrandom": "os.getrandom",
    "sqlite3": "sqlite3",
    "_ssl": "ssl",
    "subprocess": "subprocess",
    "multiprocessing": "multiprocessing",
    "threading": "threading",
    "time": "time",
}
_REMEDY = "Use audit, which needs only the outputs, or write an adapter for that library."


def where_calls_differ(caller: Caller, call: TracedCall) -> str | None:
    """Say where the same call, made twice, comes to differ."""
    with contextlib.suppress(OutOfTime, CouldNotTrace):
        script = call.run.script
        for event in _trail(caller, call.data, script, [script] * _TRIES, set())[-1:]:
            at, libraries = _place(event), _LibraryCalls.of(caller, call).sources(event)
            if not libraries:
                return f"They first differ at {at} `{at.source}`."
            return (
                f"The difference enters at {at} `{at.source}`, from {listed(libraries)}, which a "
                "trace cannot follow."
            )
    return None


def seeded_library(caller: Caller, leaking: list[Measurement]) -> str | None:
    """Return the cause, if every leak may be noise from a library that our own draws seed."""
    cause = None
    with contextlib.suppress(OutOfTime, CouldNotTrace):
        for measurement in reversed(leaking):
            if (cause := _seeded_library(caller, measurement)) is None:
                return None
        return cause
    return None


def _seeded_library(caller: Caller, measurement: Measurement) -> str | None:
    first, second = measurement.first, measurement.second
    of_steps = {site for step in first.run.steps for site in step.sources}
    sites = [d.site for d in first.run.draws.values() if not (d.is_noise or d.site in of_steps)]
    if not sites or first.failure or second.failure:
        return None
    calls = _LibraryCalls.of(caller, first)
    if not any(map(_is_unknown, calls.every_library)):
        return None

    def leak_with(seed: int) -> Hashable:
        recorded = caller.call(first.data, _redrawn(first, sites, seed))
        return _leak(recorded, caller.call(second.data, _redrawn(second, sites, seed), recorded))

    if all(leak_with(seed) == _leak(first, second) for seed in range(_TRIES)):
        return None
    others = [_redrawn(first, sites, seed) for seed in range(_TRIES)]
    drawn = {(at.file, at.line) for site in sites for at in site.positions}
    for event in reversed(_trail(caller, first.data, first.run.script, others, drawn)):
        if libraries := [name for name in calls.direct(event) if _is_unknown(name)]:
            at = _place(event)
            return (
                f"Randomness enters {listed(libraries)} at {at} `{at.source}`. What is drawn at "
                f"{UserLines(sites).named(sites)} may only seed that library's own noise, which a "
                f"trace cannot follow. {_REMEDY}"
            )
    return None


def _redrawn(call: TracedCall, sites: list[Site], seed: int) -> Script:
    script = call.run.script
    redrawn = {**script.redrawn, **dict.fromkeys(sites, script.seed + 1 + seed)}
    return attrs.evolve(script, redrawn=redrawn, unforced=script.unforced | {*sites})


def _leak(recorded: TracedCall, replayed: TracedCall) -> Hashable:
    return replayed.differs_from(recorded), *((f.kind, f.detail) for f in replayed.run.faults)


def _place(event: Execution) -> Place:
    return place(event.code.co_filename, event.statement.line, event.code.co_name)


def _lines_of(event: Execution) -> list[Line]:
    first = event.statement.line
    last = max([first, *(getattr(part, "end_lineno", first) for part in event.statement.parts)])
    return [(event.code.co_filename, line) for line in range(first, last + 1)]


def _is_users(frame: FrameType) -> bool:
    return is_watched(frame) and not is_installed(frame.f_code.co_filename)


def _is_unknown(library: str) -> bool:
    return adapter_of(library) is None


class _ArrayHistory(History):
    """It also reads the arrays of libraries that have no adapter."""

    def fingerprint(self, value: Any) -> Fingerprint:
        module = type(value).__module__
        if hasattr(type(value), "__array__") and _is_unknown(module) and is_library(module):
            with contextlib.suppress(Exception):
                value = np.asarray(value)
        return super().fingerprint(value)


def _trail(
    caller: Caller, data: list[Any], script: Script, others: Iterable[Script], drawn: set[Line]
) -> list[Execution]:
    """Return the user's statements, from the output back to where the runs first differ.

    The runs are known to differ at the `drawn` lines, whether or not we can read the results.
    """
    first = caller.call(data, script, None, one := _ArrayHistory(_is_users))
    for other in others:
        second = caller.call(data, other, None, two := _ArrayHistory(_is_users))
        if second.differs_from(first) and one.result and not (one.gave_up or two.gave_up):
            return _Walk(one, two, drawn).back(one.raised or one.result.event, is_sure=True)
    return []


class _Walk:
    def __init__(self, first: History, second: History, drawn: set[Line]) -> None:
        self._first, self._second, self._drawn = first.events, second.events, drawn
        self._seen: set[tuple[int, int, bool]] = set()

    def back(self, event: Execution, *, is_sure: bool, depth: int = 0) -> list[Execution]:
        """If it `is_sure` that the statement's result differs, and no input does, it is the origin.

        An object that cannot be read in full may differ too, so such inputs are tried last.
        """
        # Only one run came here, because of the last statement that both ran.
        while event.key not in self._second:
            before = event.caller if event.previous is None else self._first[event.previous]
            if before is None:
                return [event]
            event, is_sure = before, True
        inputs = sorted(self._inputs(event), key=lambda each: not each[1])
        for source, differs in inputs if depth < _MAX_DEPTH else ():
            # A calling statement is met twice: for its result, and for its arguments.
            if (link := (event.key, source.key, differs)) not in self._seen:
                self._seen.add(link)
                if rest := self.back(source, is_sure=differs, depth=depth + 1):
                    return [event, *rest]
        return [event] * (is_sure or not self._drawn.isdisjoint(_lines_of(event)))

    def _inputs(self, event: Execution) -> Iterable[tuple[Execution, bool]]:
        """Yield the statements whose results this one used, each with whether those differ."""
        other = self._second[event.key]
        for ours, theirs in zip(event.results, other.results, strict=False):
            if (differs := ours.value.digest != theirs.value.digest) or ours.value.partial:
                yield ours.event, differs
        for path, read in event.reads.items():
            differs = path in other.reads and read.value.digest != other.reads[path].value.digest
            for write in filter(None, (read.change, read.binding)):
                if differs or read.value.partial:
                    yield write.event, differs


class _LibraryCalls:
    """A context that notes which libraries each of the user's lines calls."""

    def __init__(self) -> None:
        self._direct: dict[Line, dict[str, None]] = {}
        self._standard: dict[Line, dict[str, None]] = {}

    @classmethod
    def of(cls, caller: Caller, call: TracedCall) -> Self:
        caller.call(call.data, call.run.script, None, calls := cls())
        return calls

    @property
    def every_library(self) -> set[str]:
        return {name for names in self._direct.values() for name in names}

    def direct(self, event: Execution) -> list[str]:
        return self._on(self._direct, event)

    def sources(self, event: Execution) -> list[str]:
        """Return the likeliest sources of randomness among all that the statement calls."""
        direct = self.direct(event)
        return [*filter(_is_unknown, direct), *self._on(self._standard, event)] or direct

    @staticmethod
    def _on(noted: dict[Line, dict[str, None]], event: Execution) -> list[str]:
        return [name for line in _lines_of(event) for name in noted.get(line, ())]

    def __enter__(self) -> None:
        self._outer = sys.getprofile()
        sys.setprofile(self._on_event)

    def __exit__(self, *_: object) -> None:
        # A profiler that is written in C cannot be put back from Python.
        sys.setprofile(self._outer if callable(self._outer) else None)

    def _on_event(self, frame: FrameType, kind: str, function: Any) -> None:
        calling: FrameType | None = frame
        if kind == "call":
            module, name, calling = frame.f_globals.get("__name__"), "", frame.f_back
        elif kind == "c_call":
            module, name = (
                function.__module__ or type(function.__self__).__module__,
                function.__name__,
            )
        else:
            return
        package = str(module).partition(".")[0]
        if package in sys.stdlib_module_names:
            if source := _STANDARD_SOURCES.get(name) or _STANDARD_SOURCES.get(package):
                _note(self._standard, _beyond_adapted_libraries(calling), source)
        elif package != "dpspec" and calling and _is_users(calling) and is_library(module):
            _note(self._direct, calling, package.lstrip("_") or package)


def _beyond_adapted_libraries(frame: FrameType | None) -> FrameType | None:
    """Return the user's frame, unless we, `random`, `logging` or an unknown library call."""
    while frame is not None and not _is_users(frame):
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        is_standard = package in sys.stdlib_module_names
        if package in ("dpspec", "random", "logging") or (not is_standard and _is_unknown(package)):
            return None
        frame = frame.f_back
    return frame


def _note(noted: dict[Line, dict[str, None]], frame: FrameType | None, name: str) -> None:
    if frame is not None:
        noted.setdefault((frame.f_code.co_filename, frame.f_lineno), {})[name] = None
