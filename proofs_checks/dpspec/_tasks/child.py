"""The process in which a mechanism is loaded and run. See `supervisor` for its messages."""

import faulthandler
import importlib
import json
import math
import os
import pickle
import signal
import sys
import time
import traceback
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from dpspec._calling import loading as _loading
from dpspec._calling import watchdog
from dpspec._provenance import without_folders
from dpspec.definitions import InputError

_SECONDS_BETWEEN_PROGRESS = 0.1


def _take_standard_streams() -> tuple[BinaryIO, TextIO]:
    """Keep stdin and stdout for the supervisor, out of reach of the mechanism and of C code."""
    incoming = os.fdopen(os.dup(0), "rb")
    outgoing = os.fdopen(os.dup(1), "w", encoding="ascii", buffering=1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return incoming, outgoing


def _explain(error: BaseException) -> str:
    if isinstance(error, InputError):
        return str(error)
    described = traceback.TracebackException.from_exception(error)
    ours = (str(Path(__file__).parent), _loading.__file__, "<frozen ", importlib.__file__)
    described.stack[:] = [frame for frame in described.stack if not frame.filename.startswith(ours)]
    return "".join(described.format()).strip()


def main() -> None:
    incoming, outgoing = _take_standard_streams()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # Only the end of stderr is kept, and the C stack would push out the line that crashed.
    if sys.version_info >= (3, 14):
        faulthandler.enable(c_stack=False)
    else:
        faulthandler.enable()
    task = pickle.load(incoming)
    last_sent: dict[str, float] = {}

    def send(**message: Any) -> None:
        outgoing.write("\n" + json.dumps(message) + "\n")
        # Shows where it hangs, and ends it, even if C code never lets Python run again.
        faulthandler.dump_traceback_later(task.time_limit + 0.5, exit=True)

    def now_and_then(kind: str, content: object) -> None:
        if time.monotonic() - last_sent.get(kind, -math.inf) >= _SECONDS_BETWEEN_PROGRESS:
            last_sent[kind] = time.monotonic()
            send(**{kind: content})

    def progress(state: Any) -> None:
        fields = ("phase", "fraction", "draws", "seconds")
        now_and_then("progress", {field: getattr(state, field) for field in fields})

    stage = "The mechanism could not be loaded"
    try:
        with task.source.loaded(reply_seconds=task.time_limit) as functions:
            stage = f"The {task.kind} failed"
            send(started=True)
            watchdog.headway_listeners.append(lambda: now_and_then("headway", True))
            send(report=task.run(functions, progress).to_json())
    except KeyboardInterrupt:
        send(failure="Interrupted.")
    except BaseException as error:
        send(failure=without_folders(f"{stage}: {_explain(error)}"))


if __name__ == "__main__":
    main()
