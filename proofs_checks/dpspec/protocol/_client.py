"""Asking a program one question at a time, and the ways in which it can fail to answer."""

import itertools
import os
import shlex
import signal
import weakref
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, Self, TypeAlias

from dpspec._files._text import StrPath
from dpspec._process import Process
from dpspec.definitions._errors import InputError, brief

from ._lines import MAX_LINE_BYTES, LineError, read_line, write_line

Breakdown: TypeAlias = Literal["start", "timeout", "crash", "rubbish"]

_LONGEST_QUOTE = 200


class RefusalError(Exception):
    """The program kept to the protocol, and answered with an `error`."""


class ProtocolError(Exception):
    """The program could not start, hung, died or printed something that is no reply.

    `stderr` is the end of what it wrote there.
    """

    # The auditor counts any other exception as an output of the mechanism.
    ends_audit = True

    def __init__(self, kind: Breakdown, problem: str, stderr: str = "") -> None:
        super().__init__(kind, problem, stderr)
        self.kind, self.problem, self.stderr = kind, problem, stderr

    def __str__(self) -> str:
        return f"{self.problem}\nIts stderr ended:\n{self.stderr}" if self.stderr else self.problem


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
                    f"{_start_of(line)!r}. Print one reply to each request on stdout, and all else "
                    "on stderr."
                )
        process.stop(patience=0)
        raise ProtocolError(kind, problem, process.stderr)


def result_of(reply: dict[str, Any], request_id: int) -> Any:
    """Return the result in the reply to this request, or raise RefusalError with its error.

    A null `error` or `result` beside the other counts as absent, as typed languages write both.
    """
    if "id" not in reply:
        raise LineError('has no "id"')
    if isinstance(reply["id"], bool) or reply["id"] != request_id:
        raise LineError(f"does not have the request's id, {request_id}")
    error = reply.get("error")
    if error is None:
        if "result" not in reply:
            raise LineError('has neither "result" nor "error"')
        return reply["result"]
    if reply.get("result") is not None:
        raise LineError('has both "result" and "error"')
    if not isinstance(error, str):
        raise LineError('has an "error" that is not a string')
    raise RefusalError(error)


def _words(command: Iterable[StrPath]) -> tuple[str, ...]:
    words = list(command) if isinstance(command, Iterable) and not isinstance(command, str) else []
    if not words or not all(isinstance(word, str | os.PathLike) for word in words):
        raise InputError(
            f'command={brief(command)} is not a list of words. Pass one such as ["node", "a.js"].'
        )
    return tuple(os.fspath(word) for word in words)


def _start_of(line: bytes) -> str:
    text = line[: _LONGEST_QUOTE + 1].decode(errors="replace").strip()
    return text[:_LONGEST_QUOTE] + "..." if len(line) > _LONGEST_QUOTE else text


def _ending(status: int | None) -> str:
    if status is None:
        return "closed its stdout"
    if status >= 0:
        return f"exited with status {status}"
    names = {number.value: number.name for number in signal.Signals}
    return f"was ended by signal {names.get(-status, -status)}"
