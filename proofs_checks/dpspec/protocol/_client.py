"""Asking a program one question at a time."""

import itertools
import os
import shlex
import signal
import weakref
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self

from dpspec._files import StrPath
from dpspec._process import Process
from dpspec.definitions import InputError
from dpspec.definitions._errors import brief

from ._errors import Breakdown, ProtocolError, RefusalError
from ._lines import MAX_LINE_BYTES, LineError, quote, read_line, result_of, write_line


class Client:
    """Sends requests to `command`, which is started when needed, and again after a breakdown.

    `timeout` is the seconds allowed for each reply, starting the program included.
    """

    def __init__(
        self,
        command: Iterable[StrPath],
        *,
        folder: StrPath | None = None,
        timeout: float,
        read: Callable[[bytes], dict[str, Any]] = read_line,
    ) -> None:
        self.command = _words(command)
        self.folder = None if folder is None else os.fspath(folder)
        if isinstance(timeout, bool) or not isinstance(timeout, int | float) or not timeout > 0:
            raise InputError(f"timeout={brief(timeout)} is not positive. Pass seconds, such as 30.")
        self.timeout = timeout
        self.last_reply_bytes = 0
        self._read = read
        self._ids = itertools.count(1)
        self._process: Process | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """End the program, if it is running."""
        process, self._process = self._process, None
        if process:
            self._cleanup.detach()
            process.stop()

    def call(self, op: str, args: Mapping[str, Any]) -> Any:
        """Return the program's result. Raise RefusalError or ProtocolError if there is none."""
        request_id = next(self._ids)
        request = write_line({"id": request_id, "op": op, "args": args})
        process = self._running()
        try:
            return self._exchange(process, request, request_id, op)
        except RefusalError:
            raise
        except BaseException:
            # Also after Ctrl-C: a late reply must not be taken for the next request's.
            process.stop(patience=0)
            self.close()
            raise

    def _running(self) -> Process:
        if self._process is None or self._process.is_inherited:
            try:
                self._process = Process(self.command, self.folder, longest_line=MAX_LINE_BYTES)
            except (OSError, ValueError) as error:
                where = f" in {self.folder}" if self.folder else ""
                raise ProtocolError(
                    "start",
                    f"`{shlex.join(self.command)}` cannot be started{where}: "
                    f"{getattr(error, 'strerror', None) or error}. Check the program's name, and "
                    "give each argument as a word of its own.",
                ) from None
            self._cleanup = weakref.finalize(self, self._process.stop)
        return self._process

    def _exchange(self, process: Process, request: bytes, request_id: int, op: str) -> Any:
        process.send(request)
        line = process.receive(self.timeout)
        kind: Breakdown
        if line is None:
            kind = "timeout"
            problem = (
                f"The program did not answer `{op}` within {self.timeout:g} s. It must end each "
                "reply with a newline and flush stdout; if it is only slow, raise the timeout."
            )
        elif not line:
            kind = "crash"
            problem = f"The program {_ending(process.stop())} before it answered `{op}`."
        else:
            self.last_reply_bytes = len(line)
            try:
                return result_of(self._read(line), request_id)
            except LineError as error:
                kind = "rubbish"
                problem = (
                    f"In answer to `{op}` the program printed a line that {error}: "
                    f"{quote(line)!r}. Print one reply to each request on stdout, and all else "
                    "on stderr."
                )
        process.stop(patience=0)
        raise ProtocolError(kind, problem, process.stderr)


def _words(command: Iterable[StrPath]) -> tuple[str, ...]:
    words = list(command) if isinstance(command, Iterable) and not isinstance(command, str) else []
    if not words or not all(isinstance(word, str | os.PathLike) for word in words):
        raise InputError(
            f'command={brief(command)} is not a list of words. Pass one such as ["node", "a.js"].'
        )
    return tuple(os.fspath(word) for word in words)


def _ending(status: int | None) -> str:
    if status is None:
        return "closed its stdout"
    if status >= 0:
        return f"exited with status {status}"
    names = {number.value: number.name for number in signal.Signals}
    return f"was ended by signal {names.get(-status, -status)}"
