"""Getting control back from a call that does not return."""

import ctypes
import math
import signal
import sys
import threading
import time
from collections.abc import Callable
from types import FrameType
from typing import Any, TypeVar

T = TypeVar("T")

_TICK = 0.1


class Hung(BaseException):
    """Raised inside a call that has outlasted its patience. `except Exception` lets it pass."""


class Watchdog:
    """Runs work that sets `deadline` before each call it makes, and stops it when one is missed.

    The work stays on the caller's thread, where its connections and thread-local state are. On
    the main thread a signal interrupts it, even in a wait. Elsewhere, and on Windows, it is
    interrupted when it next runs Python code.
    """

    def __init__(self) -> None:
        self.deadline = math.inf
        self._closed = threading.Event()
        self._alarm: threading.Thread | None = None
        self._lock = threading.Lock()
        self._thread = 0
        self._by_signal = self._interrupted = False

    def run(self, work: Callable[[], T]) -> T:
        """Return `work()`, or raise Hung."""
        if self._alarm is None or not self._alarm.is_alive():
            self._alarm = threading.Thread(target=self._sound, name="dpspec-alarm", daemon=True)
            self._alarm.start()
        on_main = threading.current_thread() is threading.main_thread()
        self._by_signal = on_main and hasattr(signal, "pthread_kill")
        self._interrupted = False
        # SIGURG is otherwise ignored, and leaves SIGALRM to test runners' own timeouts.
        previous = signal.signal(signal.SIGURG, self._on_signal) if self._by_signal else None
        tracer = sys.gettrace()
        try:
            self._thread = threading.get_ident()
            result = work()
        finally:
            self.deadline = math.inf
            with self._lock:
                self._thread = 0
            if self._interrupted:
                sys.settrace(tracer)
            if self._by_signal:
                signal.signal(signal.SIGURG, signal.SIG_DFL if previous is None else previous)
        # A bare `except:` may have turned the interruption into an output.
        if self._interrupted:
            raise Hung
        return result

    def close(self) -> None:
        self._closed.set()
        if self._alarm is not None:
            self._alarm.join()

    def _is_late(self) -> bool:
        return time.perf_counter() > self.deadline

    def _sound(self) -> None:
        while not self._closed.wait(_TICK):
            with self._lock:
                if self._thread and self._is_late():
                    self._interrupt()

    def _interrupt(self) -> None:
        if self._by_signal:
            signal.pthread_kill(self._thread, signal.SIGURG)
        else:
            self._interrupted = True
            thread = ctypes.c_ulong(self._thread)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(Hung))

    def _on_signal(self, _: int, frame: FrameType | None) -> None:
        if not self._is_late():
            return
        if self._interrupted:
            # A loop with a bare `except:` swallowed the last one, so its handler must raise too.
            while frame is not None and frame.f_code is not Watchdog.run.__code__:
                frame.f_trace, frame = _raise_at_next_line, frame.f_back
            sys.settrace(lambda *_: None)
        self._interrupted = True
        raise Hung


def _raise_at_next_line(frame: FrameType, event: str, argument: object) -> Any:
    if event == "line":
        raise Hung
    return _raise_at_next_line
