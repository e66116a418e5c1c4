"""Running a task in a child process, which may crash, hang or print without harm to this one.

The child reads a pickled task on stdin, and answers on stdout in JSON Lines: `started` once the
mechanism is loaded, `progress` or `headway` now and then, and last `report` or `failure`.
"""

import contextlib
import json
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

import attrs

from dpspec._process import Process

LOADING_SECONDS = 120.0
_PARTIAL_REPORT_SECONDS = 5.0
_EXIT_SECONDS = 2.0
_POLL_SECONDS = 0.05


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
class ChildResult:
    """The child's report, or else why there is none, with the last progress that it sent."""

    report: dict[str, Any] | None = None
    failure: str | None = None
    progress: dict[str, Any] = attrs.field(factory=dict)


def supervise(
    task: object,
    limit: float,
    on_progress: Callable[[dict[str, Any]], None],
    interruptions: Interruptions,
) -> ChildResult:
    """Run `task` until it answers or is silent for `limit` seconds. Leave no process behind."""
    child = Process([sys.executable, "-P", "-m", f"{__package__}.child"], None)
    result = ChildResult()
    trouble = None
    try:
        child.send(pickle.dumps(task))
        trouble = _watch(child, result, limit, on_progress, interruptions)
    finally:
        patience = 0 if trouble and interruptions.count else _EXIT_SECONDS
        # The warning lets joblib's resource tracker, which ignores SIGTERM, clean up.
        status = child.stop(patience=patience, warning=True)
    if result.report is None and result.failure is None:
        result.failure = trouble or _death(status)
        if child.stderr and not interruptions.count:
            result.failure += f"\nIts last output:\n{child.stderr}"
    return result


def _watch(
    child: Process,
    result: ChildResult,
    limit: float,
    on_progress: Callable[[dict[str, Any]], None],
    interruptions: Interruptions,
) -> str | None:
    """Fill in `result` until the child answers or ends. If we give up on it first, say why."""
    deadline = time.monotonic() + LOADING_SECONDS
    timeout_message = f"The mechanism was still loading after {LOADING_SECONDS:g} s."
    asked_to_stop = False
    while result.report is None and result.failure is None:
        if interruptions.count and not asked_to_stop:
            asked_to_stop = True
            child.interrupt()
            deadline = time.monotonic() + _PARTIAL_REPORT_SECONDS
        line = child.receive(_POLL_SECONDS)
        message = _message(line)
        if message and not asked_to_stop:
            deadline = time.monotonic() + limit
            timeout_message = f"A call hung for {limit:g} s. If it is only slow, raise max_seconds."
        if "progress" in message:
            result.progress = message["progress"]
            on_progress(result.progress)
        result.report, result.failure = message.get("report"), message.get("failure")
        late = time.monotonic() > deadline or interruptions.count > 1
        if not message and (late or line == b""):
            if asked_to_stop:
                return "Interrupted."
            return timeout_message if late else None
    return None


def _message(line: bytes | None) -> dict[str, Any]:
    try:
        message = json.loads(line or b"{}")
    except ValueError:  # Site hooks may print as Python starts.
        return {}
    return message if isinstance(message, dict) else {}


def _death(status: int | None) -> str:
    if status is None:
        return "The mechanism closed the pipe on which its process reports."
    if status >= 0:
        return f"The mechanism ended its process, with exit status {status}."
    return f"The mechanism's process was killed by signal {-status} ({signal.strsignal(-status)})."
