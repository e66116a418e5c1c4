"""Getting control back from a call that does not return."""

import ctypes
import dis
import gc
import inspect
import math
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from functools import partial
from types import CodeType, FrameType, FunctionType, MethodType, WrapperDescriptorType
from typing import Any, TypeVar

T = TypeVar("T")

_TICK = 0.1
_TRIES_PER_TICK = 20
_WAITS = ("sleep", "acquire")

headway_listeners: list[Callable[[], None]] = []


def note_headway() -> None:
    """Tell a supervising process that the work goes on, so that it is not taken for a hang."""
    for listener in headway_listeners:
        listener()


class Hung(BaseException):
    """Raised inside a call that has missed its deadline. `except Exception` lets it pass."""


class Watchdog:
    """Runs work that sets `deadline` before each call it makes, and stops it when one is missed.

    The work stays on the caller's thread, where its connections and thread-local state are. On
    the main thread a signal interrupts it, even in a wait. Elsewhere, and on Windows, it is
    interrupted when it next runs Python code. It is never interrupted within a callback from native
    code, but only once that native code has returned.
    """

    def __init__(self) -> None:
        self.deadline = math.inf
        self._closed = threading.Event()
        self._alarm: threading.Thread | None = None
        self._lock = threading.RLock()
        self._callbacks: set[CodeType] = set()
        self._thread, self._quiet_until = 0, -math.inf
        self._by_signal = self._interrupted = False

    def run(self, work: Callable[[], T]) -> T:
        """Return `work()`, or raise Hung."""
        if self._alarm is None or not self._alarm.is_alive():
            self._alarm = threading.Thread(target=self._watch, name="dpspec-alarm", daemon=True)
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

    def _watch(self) -> None:
        while not self._closed.wait(_TICK):
            with self._lock:
                if self._thread and self._is_late():
                    self._interrupt()

    def _interrupt(self) -> None:
        if self._by_signal:
            signal.pthread_kill(self._thread, signal.SIGURG)
            return
        self._callbacks = callbacks()
        for _ in range(_TRIES_PER_TICK):
            if not self._is_late() or self._injected():
                return
            time.sleep(_TICK / _TRIES_PER_TICK)

    def _injected(self) -> bool:
        """Raise in the other thread, unless the next Python code there may be a callback."""
        frames = _frames_of_the_work(sys._current_frames().get(self._thread))
        if not frames:
            return False
        paused_at = frames[0].f_lasti
        self._callbacks |= callbacks(only_new=True)  # The work went on during the long search.
        may_call_back = self._callbacks and paused_at not in safe_pauses(frames[0].f_code)
        if may_call_back or outermost_callback(frames, self._callbacks) is not None:
            return False
        inject = ctypes.pythonapi.PyThreadState_SetAsyncExc
        thread, error = ctypes.c_ulong(self._thread), ctypes.py_object(Hung)
        # Threads switch only at calls and loops, so the work cannot move on after this test.
        if not self._is_late() or frames[0].f_lasti != paused_at:
            return False
        self._interrupted = True
        inject(thread, error)
        return True

    def _on_signal(self, _: int, frame: FrameType | None) -> None:
        if not self._is_late() or time.perf_counter() < self._quiet_until:
            return
        frames = _frames_of_the_work(frame)
        if outermost_callback(frames, self._callbacks) is None:
            with self._lock:  # The search may outlast a tick, and another signal would restart it.
                self._callbacks = callbacks()
                # The alarm may be waiting to sound again, before the work has had time to stop.
                self._quiet_until = time.perf_counter() + _TICK / 2
        was_interrupted, self._interrupted = self._interrupted, True
        if (at := outermost_callback(frames, self._callbacks)) is not None:
            outside = frames[at + 1 :]
            if outside and not was_interrupted:
                # The next line might be a caller's cleanup, so do not wait for it.
                outside[0].f_trace_opcodes = True
            _raise_on_resuming(outside)
            return
        if was_interrupted:
            # A loop with a bare `except:` swallowed the last one, so its handler must raise too.
            _raise_on_resuming(frames)
        raise Hung


def _frames_of_the_work(frame: FrameType | None) -> list[FrameType]:
    frames = []
    while frame is not None and frame.f_code is not Watchdog.run.__code__:
        frames.append(frame)
        frame = frame.f_back
    return frames


def _raise_on_resuming(frames: list[FrameType]) -> None:
    for frame in frames:
        frame.f_trace = _raise_at_next_step
    # Frames that start later, and so all new callbacks, are not traced.
    sys.settrace(lambda *_: None)


def _raise_at_next_step(frame: FrameType, event: str, argument: object) -> Any:
    if event in ("line", "opcode"):
        frame.f_trace_opcodes = False
        raise Hung
    return _raise_at_next_step


def callbacks(*, only_new: bool = False) -> set[CodeType]:
    """Return the code with which any callback starts. Slow, unless `only_new`.

    Native code calls these through ctypes or cffi, and no exception gets out of one. The caller is
    handed an unset or null result and goes on with it, which can crash the process.
    """
    found: set[CodeType] = set()
    gc.unfreeze()  # Workers freeze their objects, which hides them.
    for each in gc.get_objects(0) + gc.get_objects(1) if only_new else gc.get_objects():
        if type(each) is tuple:
            # cffi keeps a callback in a tuple, after its signature.
            if len(each) > 1 and _is_filled(each) and type(each[0]).__module__ == "_cffi_backend":
                found.update(_first_code(each[1]))
        elif type(each).__name__ == "CThunkObject":
            found.update(_first_code(tuple(gc.get_referents(each))))
    return found


def _is_filled(values: tuple[Any, ...]) -> bool:
    """The collector also lists tuples that are being built. Reading an empty slot would crash."""
    return len(gc.get_referents(values)) == len(values)


def _first_code(called: Any) -> Iterator[CodeType]:
    kind = type(called)
    if kind is FunctionType:
        yield called.__code__
    elif kind is tuple:
        for each in called:
            yield from _first_code(each)
    elif kind in (MethodType, staticmethod, classmethod):
        yield from _first_code(called.__func__)
    elif issubclass(kind, partial):
        yield from _first_code(called.func)
    elif callable(called):
        # ctypes also calls the classes of a callback's arguments.
        names = ("__new__", "__init__") if issubclass(kind, type) else ("__call__", "__wrapped__")
        for name in names:
            inner = inspect.getattr_static(called, name, None)
            if type(inner) is not WrapperDescriptorType:  # Its own __call__ is another, for ever.
                yield from _first_code(inner)


def outermost_callback(frames: list[FrameType], known: set[CodeType]) -> int | None:
    """Return its position among `frames`, which are listed from the innermost."""
    return max((at for at, frame in enumerate(frames) if frame.f_code in known), default=None)


def safe_pauses(code: CodeType) -> set[int]:
    """Return the offsets at which a paused thread cannot be in native code that calls back."""
    safe = set()
    # A call begins at the same line and column as the name that it calls.
    names: dict[object, str] = {}
    for each in dis.get_instructions(code):
        start = each.positions and (each.positions.lineno, each.positions.col_offset)
        if each.opcode in dis.hasname:
            names[start] = each.argval
        waits = each.opname in ("PRECALL", "CALL", "CALL_KW") and names.get(start) in _WAITS
        if waits or each.opname == "RESUME" or "JUMP_BACKWARD" in each.opname:
            safe.add(each.offset)
    return safe
