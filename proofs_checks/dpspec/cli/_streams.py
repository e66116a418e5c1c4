"""Standard streams whose failure, as on a closed pipe or a full disk, stops no work."""

import contextlib
import errno
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any, TextIO, cast


class FailSafeStream:
    """Passes text on to `stream` until that fails, and drops it from then on."""

    def __init__(self, stream: TextIO | None) -> None:
        self.failure: OSError | None = None
        self._was_closed = stream is None
        self._stream = stream or open(os.devnull, "w")  # noqa: PTH123, SIM115

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        self._attempt(self._stream.write, text)
        if self._was_closed and text:
            self.fail(OSError(errno.EBADF, "It is closed"))
        return len(text)

    def flush(self) -> None:
        self._attempt(self._stream.flush)

    def fail(self, error: OSError) -> None:
        """Note the error, and discard what is buffered, on which Python would fail as it exits."""
        self.failure = self.failure or error
        with contextlib.suppress(OSError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), self._stream.fileno())

    def _attempt(self, call: Callable[..., object], *arguments: str) -> None:
        try:
            call(*arguments)
        except OSError as error:
            self.fail(error)


@contextlib.contextmanager
def fail_safe_streams() -> Iterator[FailSafeStream]:
    """Wrap stdout and stderr so that a failed write raises no error. Yield the new stdout."""
    out, err = FailSafeStream(sys.stdout), FailSafeStream(sys.stderr)
    with (
        contextlib.redirect_stdout(cast(TextIO, out)),
        contextlib.redirect_stderr(cast(TextIO, err)),
    ):
        try:
            yield out
        finally:
            err.flush()
