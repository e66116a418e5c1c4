"""Running a task in a child process, which may crash, hang or print without harm to this one.

The child reads a pickled task on stdin, and answers on stdout in JSON Lines: `started` once the
mechanism is loaded, `progress` now and then, and last `report` or `failure`.
"""

import contextlib
import json
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import IO, Any

import attrs

LOADING_SECONDS = 120.0
_PARTIAL_REPORT_SECONDS = 5.0
_EXIT_SECONDS = 2.0
_POLL_SECONDS = 0.05
_KEPT_BYTES = 3000


@attrs.define
class Interruptions:
    """How many times the user, or a CI system, has asked this process to stop."""

    count: int = 0


@contextlib.contextmanager
def counting_interruptions() -> Iterator[Interruptions]:
    """Count signals rather than raise, so that no moment can lose the reports made so far."""
    interruptions = Interruptions()

    def count(*_: object) -> None:
        interruptions.count += 1

    with contextlib.ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                restore.callback(signal.signal, number, signal.signal(number, count))
        yield interruptions


@attrs.define
class Outcome:
    """The child's report, or else why there is none, with the last progress that it sent."""

    report: dict[str, Any] | None = None
    failure: str | None = None
    progress: dict[str, Any] = attrs.field(factory=dict)


class _Child:
    def __init__(self, task: object) -> None:
        # In a group of its own, it and all that it starts can be ended together, and a
        # mechanism that signals its group does not reach this process.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            process_group=0,
        )
        self.messages: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        self._printed: deque[int] = deque(maxlen=_KEPT_BYTES)
        self._reader = _in_background(self._read_messages, self.process.stdout)
        self._drain = _in_background(self._read_output, self.process.stderr)
        _in_background(lambda stdin: pickle.dump(task, stdin), self.process.stdin)

    def _read_messages(self, stream: IO[bytes]) -> None:
        with open(stream.fileno(), "rb", closefd=False) as lines, stream:
            for line in lines:
                with contextlib.suppress(ValueError):  # Site hooks may print as Python starts.
                    if isinstance(message := json.loads(line), dict):
                        self.messages.put(message)

    def _read_output(self, stream: IO[bytes]) -> None:
        with stream:
            while chunk := stream.read(1 << 16):
                self._printed.extend(chunk[-_KEPT_BYTES:])

    def has_ended(self) -> bool:
        """Whether it has exited, and everything that it sent has been taken."""
        if self.process.poll() is None:
            return False
        self._reader.join(_EXIT_SECONDS)
        return self.messages.empty()

    def last_output(self) -> str:
        text = bytes(self._printed.copy()).decode(errors="replace").strip()
        return f"\nIts last output:\n{text}" if text else ""

    def end(self, patience: float) -> None:
        """Let it exit within `patience` seconds, then end it and every process that it started."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(patience)
        if sys.platform == "win32":
            self.process.kill()
        else:
            # The pause lets joblib's resource tracker, which ignores SIGTERM, clean up.
            for number in (signal.SIGTERM, signal.SIGKILL):
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(self.process.pid, number)
                self._drain.join(_EXIT_SECONDS / 2)
        self.process.wait()
        if self.process.stdin:
            self.process.stdin.close()


def _in_background(use: Callable[[Any], None], stream: IO[bytes] | None) -> threading.Thread:
    def run() -> None:
        with contextlib.suppress(OSError, ValueError):  # The child has gone, which is seen anyway.
            use(stream)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return thread


def supervise(
    task: object,
    limit: float,
    on_progress: Callable[[dict[str, Any]], None],
    interruptions: Interruptions,
) -> Outcome:
    """Run `task` until it answers or is silent for `limit` seconds. Leave no process behind."""
    child, outcome = _Child(task), Outcome()
    trouble = None
    try:
        trouble = _watch(child, outcome, limit, on_progress, interruptions)
    finally:
        child.end(0 if trouble and interruptions.count else _EXIT_SECONDS)
    if trouble:
        outcome.failure = trouble + ("" if interruptions.count else child.last_output())
    return outcome


def _watch(
    child: _Child,
    outcome: Outcome,
    limit: float,
    on_progress: Callable[[dict[str, Any]], None],
    interruptions: Interruptions,
) -> str | None:
    """Fill in `outcome` from the child's messages. Return what went wrong if it never answers."""
    deadline = time.monotonic() + LOADING_SECONDS
    lateness = f"The mechanism was still loading after {LOADING_SECONDS:g} s."
    asked_to_stop = False
    while outcome.report is None and outcome.failure is None:
        if interruptions.count and not asked_to_stop:
            asked_to_stop = True
            with contextlib.suppress(ValueError):  # Windows cannot send it.
                child.process.send_signal(signal.SIGINT)
            deadline = time.monotonic() + _PARTIAL_REPORT_SECONDS
        try:
            message = child.messages.get(timeout=_POLL_SECONDS)
        except queue.Empty:
            message = {}
        if message and not asked_to_stop:
            deadline = time.monotonic() + limit
            lateness = f"A call hung for {limit:g} s. If it is only slow, raise max_seconds."
        if "progress" in message:
            outcome.progress = message["progress"]
            on_progress(outcome.progress)
        outcome.report, outcome.failure = message.get("report"), message.get("failure")
        late = time.monotonic() > deadline or interruptions.count > 1
        if not message and (late or child.has_ended()):
            if asked_to_stop:
                return "Interrupted."
            return lateness if late else _death(child.process.returncode)
    return None


def _death(status: int) -> str:
    if status >= 0:
        return f"The mechanism ended its process, with exit status {status}."
    return f"The mechanism's process was killed by signal {-status} ({signal.strsignal(-status)})."
