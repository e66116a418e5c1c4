"""Getting control back from a call that does not return."""

import contextvars
import ctypes
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

T = TypeVar("T")

_TICK = 0.1


class Hung(BaseException):
    """Raised inside a call that has outlasted its patience. `except Exception` lets it pass."""


class Watchdog:
    """Runs work that sets `deadline` before each call it makes, and stops it when one is missed.

    On the main thread the work stays there, where connections and signal handlers expect it,
    and a signal interrupts it. No signal can reach another thread, so there the work moves to
    a daemon thread, which can be abandoned.
    """

    def __init__(self) -> None:
        self.deadline = float("inf")
        self._closed = threading.Event()
        self._alarm: threading.Thread | None = None

    def run(self, work: Callable[[], T]) -> T:
        """Return `work()`, or raise Hung."""
        on_main = threading.current_thread() is threading.main_thread()
        try:
            if on_main and hasattr(signal, "pthread_kill"):
                return self._run_here(work)
            return run_aside(work, self._is_late)
        finally:
            self.deadline = float("inf")

    def close(self) -> None:
        self._closed.set()
        if self._alarm is not None:
            self._alarm.join()

    def _is_late(self) -> bool:
        return time.perf_counter() > self.deadline

    def _run_here(self, work: Callable[[], T]) -> T:
        if self._alarm is None or not self._alarm.is_alive():
            self._alarm = threading.Thread(target=self._sound, name="dpspec-alarm", daemon=True)
            self._alarm.start()
        # SIGURG is otherwise ignored, and leaves SIGALRM to test runners' own timeouts.
        previous = signal.signal(signal.SIGURG, self._interrupt)
        try:
            return work()
        finally:
            self.deadline = float("inf")
            signal.signal(signal.SIGURG, signal.SIG_DFL if previous is None else previous)

    def _sound(self) -> None:
        while not self._closed.wait(_TICK):
            if self._is_late():
                signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGURG)

    def _interrupt(self, *_: object) -> None:
        if self._is_late():
            raise Hung


def run_aside(work: Callable[[], T], is_late: Callable[[], bool]) -> T:
    """Return `work()`, run in a daemon thread; or once `is_late()`, abandon it and raise Hung."""
    outcome: Future[T] = Future()
    context = contextvars.copy_context()

    def run() -> None:
        try:
            outcome.set_result(context.run(work))
        except BaseException as error:
            outcome.set_exception(error)

    thread = threading.Thread(target=run, name="dpspec-work", daemon=True)
    thread.start()
    try:
        while not wait([outcome], timeout=_TICK).done:
            if is_late():
                raise Hung
    finally:
        if not outcome.done():
            ident = ctypes.c_ulong(thread.ident or 0)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ident, ctypes.py_object(Hung))
    return outcome.result()
