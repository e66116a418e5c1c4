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

_STDERR_BYTES_KEPT = 3000
_SECONDS_TO_EXIT = 1.0
_POLL_SECONDS = 0.1
# Waits until its stdin closes, as it does however dpspec ends, then ends its own process group.
_GUARD = ("/bin/sh", "-c", "trap '' TERM; read line; kill -s KILL 0")


class Process:
    """Runs `command`. A thread serves each pipe, so that a full one stops nothing else.

    In a process group of its own, it and all that it starts can be ended together, and a signal
    to that group does not reach us. A line of its stdout is cut once it is over `longest_line`.
    """

    def __init__(
        self, command: Sequence[str], folder: str | None, *, longest_line: int = sys.maxsize - 1
    ) -> None:
        self._longest_line = longest_line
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
        self._is_waiting = False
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

    def send(self, request: bytes) -> None:
        """Have the bytes written to its stdin, whenever it reads them."""
        self._requests.put(request)

    def receive(self, seconds: float) -> bytes | None:
        """Return the next line that is not blank: b"" if there is none, None if it is late."""
        if not self._is_waiting:
            self._is_waiting = True
            self._wanted.release()
        while True:
            # A process that the program started may hold stdout open after the program has died.
            had_exited = self._child.poll() is not None
            wait = _SECONDS_TO_EXIT if had_exited else min(seconds, _POLL_SECONDS)
            with contextlib.suppress(queue.Empty):
                line = self._lines.get(timeout=wait)
                self._is_waiting = False
                return line
            seconds -= wait
            if had_exited and (self._child.returncode or seconds <= 0):
                return b""
            if seconds <= 0 and self._child.poll() is None:
                return None

    def interrupt(self) -> None:
        """Send it what Ctrl-C would."""
        with contextlib.suppress(ValueError):  # Windows cannot.
            self._child.send_signal(signal.SIGINT)

    def stop(self, *, patience: float = _SECONDS_TO_EXIT, warning: bool = False) -> int | None:
        """End the program and all that it started. Return its status if it ended by itself.

        It has `patience` seconds for that. With a `warning`, SIGTERM comes a little before SIGKILL.
        """
        if self._stopped or self.is_inherited:
            return None
        self._stopped = True
        self._requests.put(b"")
        self._wanted.release()
        try:
            return self._child.wait(patience)
        except subprocess.TimeoutExpired:
            return None
        finally:
            if warning and self._guard:
                kill_group(self._guard.pid, warning=True)
                self._stderr_reader.join(_SECONDS_TO_EXIT)
            self._end_group()
            self._child.kill()
            self._child.wait()
            if threading.current_thread() is not self._stderr_reader:
                self._stderr_reader.join(_SECONDS_TO_EXIT)

    def _end_group(self) -> None:
        if self._guard:
            with self._guard:
                kill_group(self._guard.pid)

    def _write(self, stdin: IO[bytes]) -> None:
        while rest := memoryview(self._requests.get()):
            while rest:
                rest = rest[stdin.write(rest) :]

    def _read(self, stdout: IO[bytes]) -> None:
        with open(stdout.fileno(), "rb", buffering=1 << 16, closefd=False) as lines:
            while self._wanted.acquire() and not self._stopped:
                line = b"\n"
                while line.isspace() and len(line) <= self._longest_line:
                    line = lines.readline(self._longest_line + 1)
                self._lines.put(line)

    def _keep_stderr(self, stderr: IO[bytes]) -> None:
        while chunk := stderr.read(1 << 16):
            self._stderr = (self._stderr + chunk)[-_STDERR_BYTES_KEPT:]


def kill_group(leader: int, *, warning: bool = False) -> None:
    """End a process group, where the system has them. A `warning` is only SIGTERM."""
    if sys.platform != "win32":
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGTERM if warning else signal.SIGKILL)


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
