"""Keeping a mechanism's prints and warnings off the terminal, and noting that there were some.

Streams, warning filters and loggers belong to the whole process. So what stands in for them asks
which thread is calling, and lets through all that is not the mechanism's.
"""

import contextlib
import io
import logging
import sys
import threading
import warnings
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

import attrs

_MAX_WARNINGS = 20
_KEPT_STREAMS = 16


@attrs.define(eq=False)
class MutedOutput:
    """Whether the mechanism printed, and its distinct warnings."""

    printed: bool = False
    warnings: dict[str, None] = attrs.field(factory=dict)


_listeners: list[MutedOutput] = []
_callers: list[threading.Thread] = []
_started_by_mechanisms: weakref.WeakSet[threading.Thread] = weakref.WeakSet()


def _in_a_mechanism() -> bool:
    thread = threading.current_thread()
    # Nothing tells who started a native thread. Some libraries run the user's code there.
    is_native = isinstance(thread, threading._DummyThread)
    return thread in _callers or thread in _started_by_mechanisms or is_native


class _ProcessWideChange:
    """A change to the whole process, which lasts while any thread is inside."""

    def __init__(self, change: Callable[[contextlib.ExitStack], None]) -> None:
        self._change, self._undo = change, contextlib.ExitStack()
        self._lock, self._inside = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._change(self._undo)
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._undo.close()


class _Sink(io.RawIOBase):
    name = "<muted>"

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        for listener in _listeners:
            listener.printed = True
        return len(data)

    def fileno(self) -> int:
        return sys.__stderr__.fileno() if sys.__stderr__ else 2


class _Stream:
    """The sink for a mechanism, and the real stream for every other thread."""

    def __init__(self, real: Any, sink: io.TextIOWrapper) -> None:
        self._real, self._sink = real, sink

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # copy and pickle ask before there is any state.
            raise AttributeError(name)
        if _in_a_mechanism():
            return getattr(self._sink, name)
        return getattr(io.StringIO() if self._real is None else self._real, name)


# `print` holds no reference to sys.stdout, and crashes if another thread frees it meanwhile.
_streams: deque[_Stream] = deque(maxlen=_KEPT_STREAMS)


def _stream_for(real: Any, sink: io.TextIOWrapper) -> Any:
    for stream in _streams:
        if stream._real is real or stream is real:
            stream._sink = sink
            return stream
    _streams.append(_Stream(real, sink))
    return _streams[-1]


class _ByThread(type):
    def __subclasscheck__(cls, _: type) -> bool:
        return _in_a_mechanism()


class _MechanismWarning(Warning, metaclass=_ByThread):
    """In a filter, it matches every warning of a mechanism and no other."""


def _replace(undo: contextlib.ExitStack, owner: object, name: str, new: object) -> None:
    old = getattr(owner, name)
    setattr(owner, name, new)

    @undo.callback
    def restore() -> None:
        # A library that the mechanism imports may have wrapped ours, and must keep its wrapper.
        if getattr(owner, name) is new:
            setattr(owner, name, old)


@_ProcessWideChange
def _following_threads(undo: contextlib.ExitStack) -> None:
    start = threading.Thread.start

    def noting_start(thread: threading.Thread) -> None:
        if _in_a_mechanism():
            _started_by_mechanisms.add(thread)
        start(thread)

    _replace(undo, threading.Thread, "start", noting_start)


@_ProcessWideChange
def _redirection(undo: contextlib.ExitStack) -> None:
    show = warnings.showwarning

    def note(message: Warning | str, category: type[Warning], *rest: Any, **named: Any) -> None:
        if not _in_a_mechanism():
            show(message, category, *rest, **named)
            return
        for listener in _listeners:
            if len(listener.warnings) < _MAX_WARNINGS:
                listener.warnings[f"{category.__name__}: {str(message)[:400]}"] = None

    sink = io.TextIOWrapper(_Sink(), "utf-8", "replace", write_through=True)
    undo.enter_context(contextlib.redirect_stdout(_stream_for(sys.stdout, sink)))
    undo.enter_context(contextlib.redirect_stderr(_stream_for(sys.stderr, sink)))
    undo.enter_context(warnings.catch_warnings())
    # Under a filter that turns warnings into errors they would pass for outputs.
    warnings.simplefilter("default", _MechanismWarning)
    warnings.showwarning = note


@_ProcessWideChange
def _disabled_loggers(undo: contextlib.ExitStack) -> None:
    is_enabled = logging.Logger.isEnabledFor

    def is_enabled_here(logger: logging.Logger, level: int) -> bool:
        return not _in_a_mechanism() and is_enabled(logger, level)

    _replace(undo, logging.Logger, "isEnabledFor", is_enabled_here)


@contextlib.contextmanager
def _calling(change: _ProcessWideChange) -> Iterator[None]:
    _callers.append(thread := threading.current_thread())
    try:
        with _following_threads, change:
            yield
    finally:
        _callers.remove(thread)


@contextlib.contextmanager
def muted(listener: MutedOutput) -> Iterator[None]:
    """Give `listener` the prints and warnings of this thread and of the threads that it starts."""
    _listeners.append(listener)
    try:
        with _calling(_redirection):
            yield
    finally:
        _listeners.remove(listener)


def unlogged() -> contextlib.AbstractContextManager[None]:
    """Drop the log records of this thread and of the threads that it starts.

    A handler holds on to the real stream, so `muted` does not keep it quiet.
    """
    return _calling(_disabled_loggers)
