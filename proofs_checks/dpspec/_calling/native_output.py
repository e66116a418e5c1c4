"""Keeping what native code writes to the process's standard error from repeating.

Catching it hides the last words of a crash too. So only a few calls are caught, at doubling
intervals, until one of them writes something. From then on all are.
"""

import contextlib
import os
import tempfile
from collections.abc import Callable, Iterator

_STANDARD_ERROR, _MOST_BYTES = 2, 2**16


class NativeOutput:
    """Passes on each line that is caught to `note`."""

    _has_been_seen = False

    def __init__(self, note: Callable[[str], None]) -> None:
        self._note, self._calls = note, 0

    def is_due(self) -> bool:
        """Count a call. The first is left alone, since it starts the programs that stay running."""
        self._calls += 1
        return NativeOutput._has_been_seen or (self._calls > 1 and self._calls.bit_count() == 1)

    @contextlib.contextmanager
    def caught(self) -> Iterator[None]:
        with contextlib.ExitStack() as undo:
            # There may be no standard error, or nowhere to put a file.
            with contextlib.suppress(OSError):
                undo.callback(os.close, real := os.dup(_STANDARD_ERROR))
                file = undo.enter_context(tempfile.TemporaryFile(buffering=0))
                undo.callback(lambda: self._read(file.fileno()))
                undo.callback(os.dup2, real, _STANDARD_ERROR)
                os.dup2(file.fileno(), _STANDARD_ERROR)
            yield

    def _read(self, file: int) -> None:
        os.lseek(file, 0, os.SEEK_SET)
        text = os.read(file, _MOST_BYTES).decode(errors="replace")
        for line in filter(str.strip, text.splitlines()):
            NativeOutput._has_been_seen = True
            self._note(line)
