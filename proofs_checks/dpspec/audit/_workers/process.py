"""One worker: a process of joblib's that serves one audit, and is never replaced.

A replacement would run the lost draws again. That biases the counts whenever dying depends on
the output, as when the largest outputs exhaust the memory.
"""

import asyncio
import contextlib
import multiprocessing
import os
import signal
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future
from multiprocessing import resource_tracker
from pathlib import Path
from typing import Protocol

from joblib.externals import loky

from dpspec._errors import CouldNotTest
from dpspec._process import kill_group

from . import serving

NOT_REDRAWN = "Its draws are not made again, since that could bias the counts."

_THREAD_POOLS = ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "NUMBA_NUM", "RAYON_NUM", "POLARS_MAX")
_STARTING = threading.Lock()


class Worker(Protocol):
    """Answers one message at a time, as `serving.answer` does, or raises CouldNotTest."""

    def send(self, message: bytes) -> None: ...

    def receive(self) -> bytes: ...


@contextlib.contextmanager
def reporting(words: Callable[[Exception], str]) -> Iterator[None]:
    """Turn any other error into a CouldNotTest, in these words."""
    try:
        yield
    except CouldNotTest:
        raise
    except Exception as error:
        raise CouldNotTest(words(error)) from None


class WorkerProcess:
    """A Worker on this machine, whose numeric libraries start `threads` threads by default."""

    def __init__(self, hash_seed: str, threads: int) -> None:
        names = (f"{pool}_THREADS" for pool in _THREAD_POOLS)
        environment = {name: os.environ.get(name, str(threads)) for name in names}
        descriptor, name = tempfile.mkstemp(prefix="dpspec-", suffix=".log")
        os.close(descriptor)
        self._crash_log = Path(name)
        self._reply: Future[bytes] = Future()
        with _allowed_to_start():
            self._executor = loky.ProcessPoolExecutor(
                max_workers=1, env={**environment, "PYTHONHASHSEED": hash_seed}
            )
            self._started: Future[int] = self._executor.submit(serving.start, os.getpid(), name)

    def send(self, message: bytes) -> None:
        with self._reporting_death():
            self._reply = self._executor.submit(serving.answer, message)

    def receive(self) -> bytes:
        with self._reporting_death():
            return self._reply.result()

    async def received(self) -> bytes:
        """As `receive`, for an event loop that must go on meanwhile."""
        with self._reporting_death():
            return await asyncio.wrap_future(self._reply)

    def close(self) -> None:
        """End the process at once, and whatever the mechanism has started."""
        if self._started.done() and not self._started.exception():
            kill_group(self._started.result())
        self._executor.shutdown(kill_workers=True)
        self._crash_log.unlink(missing_ok=True)

    @contextlib.contextmanager
    def _reporting_death(self) -> Iterator[None]:
        try:
            yield
        except BrokenExecutor:
            crash_log = self._crash_log.read_text(errors="replace")[:4000]
            fate = (
                "was ended, because the mechanism hung"
                if crash_log.startswith("Timeout")
                else "died: the mechanism crashed or exited, memory ran out, or it was killed"
            )
            raise CouldNotTest(f"A worker {fate}. {NOT_REDRAWN}\n{crash_log}".rstrip()) from None


@contextlib.contextmanager
def _allowed_to_start() -> Iterator[None]:
    # A daemon, as a Dask worker is, may not have children lest they outlive it. Ours do not.
    this = multiprocessing.current_process()
    with _STARTING, _interrupts_held():
        was_daemon, this.daemon = this.daemon, False
        try:
            yield
        finally:
            this.daemon = was_daemon


@contextlib.contextmanager
def _interrupts_held() -> Iterator[None]:
    """Keep Ctrl-C from a child that is still importing, which would print a traceback."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    # Starting either of these helpers resets the mask, so they are started first.
    resource_tracker.ensure_running()
    loky.backend.resource_tracker.ensure_running()
    previous = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous)
