"""A child process whose pipes never block the caller, and which cannot outlive it."""

import contextlib
import os
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from typing import IO

from ._lines import MAX_LINE_BYTES

_STDERR_BYTES_KEPT = 2000
_SECONDS_TO_EXIT = 1.0
_SECONDS_BETWEEN_LOOKS = 0.1
# Waits until its stdin closes, as it does however dpspec ends, then ends its own process group.
_GUARD = ("/bin/sh", "-c", "read line; kill -s KILL 0")


class Process:
    """Runs `command`. A thread serves each pipe, so that a full one stops nothing else."""

    def __init__(self, command: Sequence[str], folder: str | None) -> None:
        self._owner = os.getpid()
        self._guard = _start_guard()
        try:
            self._child = subprocess.Popen(
                command,
                cwd=folder,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                bufsize=0,
                process_group=self._guard.pid if self._guard else None,
            )
        except BaseException:
            self._end_group()
            raise
        self._stderr = b""
        self._stopped = False
        self._requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        # A line is read only when one is wanted, so a flood of output takes no memory.
        self._wanted = threading.Semaphore(0)
        _serve(self._write, self._child.stdin)
        _serve(self._read, self._child.stdout)
        self._stderr_reader = _serve(self._keep_stderr, self._child.stderr)

    @property
    def is_inherited(self) -> bool:
        """Whether this is a copy left by a fork, whose pipes belong to another process."""
        return os.getpid() != self._owner

    @property
    def stderr(self) -> str:
        """The end of what the program has written on stderr."""
        return self._stderr.decode(errors="replace").strip()

    def exchange(self, request: bytes, seconds: float) -> bytes | None:
        """Send a line and return the next that is not blank: b"" if there is none, None if late."""
        self._requests.put(request)
        self._wanted.release()
        while seconds > 0:
            # A process that the program started may hold stdout open after the program has died.
            had_exited = self._child.poll() is not None
            wait = min(seconds, _SECONDS_TO_EXIT if had_exited else _SECONDS_BETWEEN_LOOKS)
            with contextlib.suppress(queue.Empty):
                return self._lines.get(timeout=wait)
            if self._child.returncode and had_exited:
                return b""
            seconds -= wait
        return None if self._child.poll() is None else b""

    def stop(self, *, patiently: bool = True) -> int | None:
        """End the program and all that it started. Return its status if it ended by itself."""
        if self._stopped or self.is_inherited:
            return None
        self._stopped = True
        self._requests.put(b"")
        self._wanted.release()
        try:
            return self._child.wait(_SECONDS_TO_EXIT if patiently else 0)
        except subprocess.TimeoutExpired:
            return None
        finally:
            self._end_group()
            self._child.kill()
            self._child.wait()
            if threading.current_thread() is not self._stderr_reader:
                self._stderr_reader.join(_SECONDS_TO_EXIT)

    def _end_group(self) -> None:
        if sys.platform != "win32" and self._guard:
            with self._guard, contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._guard.pid, signal.SIGKILL)

    def _write(self, stdin: IO[bytes]) -> None:
        while rest := memoryview(self._requests.get()):
            while rest:
                rest = rest[stdin.write(rest) :]

    def _read(self, stdout: IO[bytes]) -> None:
        with open(stdout.fileno(), "rb", buffering=1 << 16, closefd=False) as lines:
            while self._wanted.acquire() and not self._stopped:
                line = b"\n"
                while line.isspace() and len(line) <= MAX_LINE_BYTES:
                    line = lines.readline(MAX_LINE_BYTES + 1)
                self._lines.put(line)

    def _keep_stderr(self, stderr: IO[bytes]) -> None:
        while chunk := stderr.read(1 << 16):
            self._stderr = (self._stderr + chunk)[-_STDERR_BYTES_KEPT:]


def _start_guard() -> "subprocess.Popen[bytes] | None":
    if sys.platform == "win32" or not os.access(_GUARD[0], os.X_OK):
        return None
    quiet = subprocess.DEVNULL
    return subprocess.Popen(
        _GUARD, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, process_group=0
    )


def _serve(work: Callable[[IO[bytes]], None], pipe: IO[bytes] | None) -> threading.Thread:
    def run() -> None:
        if pipe:
            # A broken pipe means that the program has gone, which the missing reply will show.
            with contextlib.suppress(OSError), pipe:
                work(pipe)

    thread = threading.Thread(target=run, name="dpspec-pipe", daemon=True)
    thread.start()
    return thread
