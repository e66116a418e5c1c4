"""Keeping a mechanism's prints and warnings off the terminal, and noting that there were some."""

import contextlib
import io
import sys
import threading
import warnings
from collections.abc import Iterator
from typing import Any

import attrs

_MAX_WARNINGS = 20


@attrs.define(eq=False)
class Heard:
    printed: bool = False
    warnings: dict[str, None] = attrs.field(factory=dict)


# The streams belong to the whole process, so audits on several threads share one redirection.
_lock = threading.Lock()
_listeners: list[Heard] = []
_redirection = contextlib.ExitStack()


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


def _note_warning(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
    for listener in _listeners:
        if len(listener.warnings) < _MAX_WARNINGS:
            listener.warnings[f"{category.__name__}: {str(message)[:400]}"] = None


@contextlib.contextmanager
def muted(listener: Heard) -> Iterator[None]:
    with _lock:
        if not _listeners:
            sink = io.TextIOWrapper(_Sink(), "utf-8", "replace", write_through=True)
            _redirection.enter_context(contextlib.redirect_stdout(sink))
            _redirection.enter_context(contextlib.redirect_stderr(sink))
            _redirection.enter_context(warnings.catch_warnings())
            # Under a filter that turns warnings into errors they would pass for outputs.
            warnings.simplefilter("default")
            warnings.showwarning = _note_warning
        _listeners.append(listener)
    try:
        yield
    finally:
        with _lock:
            _listeners.remove(listener)
            if not _listeners:
                _redirection.close()
