"""Keeping a mechanism's prints and warnings off the terminal, and noting that there were some.

Streams, warning filters and loggers belong to the whole process. So what stands in for them asks
which thread is calling, and lets through all that is not the mechanism's.
"""

import contextlib
import io
import logging
import re
import sys
import threading
import warnings
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

import attrs

from .native_output import NativeOutput

_MAX_WARNINGS, _LONGEST_WARNING = 20, 400
_NUMBER = re.compile(r"-?\d[\d.]*(?:e[-+]?\d+)?")
_KEPT_STREAMS = 16


@attrs.define(eq=False)
class MutedOutput:
    """Whether the mechanism printed, and its distinct warnings, logged or not."""

    printed: bool = False
    warnings: dict[str, None] = attrs.field(factory=dict)
    native: NativeOutput = attrs.field(init=False)
    _patterns: set[str] = attrs.field(init=False, factory=set)

    def __attrs_post_init__(self) -> None:
        self.native = NativeOutput(lambda line: self.note(f"Native code wrote: {line}"))

    def is_new(self, text: str) -> bool:
        """Whether there is room for it, and it differs in more than numbers from all before it."""
        pattern = _NUMBER.sub("0", text)
        if len(self.warnings) >= _MAX_WARNINGS or pattern in self._patterns:
            return False
        self._patterns.add(pattern)
        return True

    def note(self, text: str) -> None:
        if self.is_new(text := text[:_LONGEST_WARNING]):
            self.warnings[text] = None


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


def _note_logged(record: logging.LogRecord) -> None:
    """Only the first record of a template is formatted, since that can be slow."""
    for listener in _listeners if record.levelno >= logging.WARNING else ():
        with contextlib.suppress(Exception):  # As in logging, a bad format is not the code's error.
            if listener.is_new(f"{record.name} {record.msg}"[:_LONGEST_WARNING]):
                listener.note(f"The logger {record.name} said: {record.getMessage()}")


@_ProcessWideChange
def _redirection(undo: contextlib.ExitStack) -> None:
    show = warnings.showwarning

    def note(message: Warning | str, category: type[Warning], *rest: Any, **named: Any) -> None:
        if not _in_a_mechanism():
            show(message, category, *rest, **named)
            return
        for listener in _listeners:
            listener.note(f"{category.__name__}: {message}")

    emit, terminals = (
        logging.StreamHandler.emit,
        (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__),
    )

    # A handler holds on to the real stream.
    def emit_or_note(handler: Any, record: logging.LogRecord) -> None:
        is_shown = type(handler.stream) is _Stream or any(handler.stream is t for t in terminals)
        if is_shown and _in_a_mechanism():
            _note_logged(record)
            sink.write("\n")
        else:
            emit(handler, record)

    _replace(undo, logging.StreamHandler, "emit", emit_or_note)
    sink = io.TextIOWrapper(_Sink(), "utf-8", "replace", write_through=True)
    undo.enter_context(contextlib.redirect_stdout(_stream_for(sys.stdout, sink)))
    undo.enter_context(contextlib.redirect_stderr(_stream_for(sys.stderr, sink)))
    undo.enter_context(warnings.catch_warnings())
    # Under a filter that turns warnings into errors they would pass for outputs.
    warnings.simplefilter("default", _MechanismWarning)
    warnings.showwarning = note


@_ProcessWideChange
def _disabled_loggers(undo: contextlib.ExitStack) -> None:
    is_enabled, handle = logging.Logger.isEnabledFor, logging.Logger.callHandlers

    def is_enabled_here(logger: logging.Logger, level: int) -> bool:
        return (level >= logging.WARNING or not _in_a_mechanism()) and is_enabled(logger, level)

    def handle_or_note(logger: logging.Logger, record: logging.LogRecord) -> None:
        _note_logged(record) if _in_a_mechanism() else handle(logger, record)

    _replace(undo, logging.Logger, "callHandlers", handle_or_note)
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
        is_caught = listener.native.is_due() and not _has_bystanders()
        with (
            _calling(_redirection),
            listener.native.caught() if is_caught else contextlib.nullcontext(),
        ):
            yield
    finally:
        _listeners.remove(listener)


def _has_bystanders() -> bool:
    """Whether another thread may write to standard error, which is then not ours to catch."""
    ours = {threading.current_thread(), *_started_by_mechanisms}
    others = (each for each in threading.enumerate() if each not in ours)
    return not all(
        e.name.startswith("dpspec") or isinstance(e, threading._DummyThread) for e in others
    )


def unlogged() -> contextlib.AbstractContextManager[None]:
    """Drop the log records of this thread and of the threads that it starts.

    Within `muted`, the warnings and errors among them are noted.
    """
    return _calling(_disabled_loggers)
