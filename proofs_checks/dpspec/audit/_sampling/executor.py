"""Calling the mechanism: the one place where an audit runs the code under test."""

import math
import time
import traceback
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, Protocol

import attrs
import numpy as np

from dpspec._calling.borrowing import BorrowedInput
from dpspec._calling.guard import Guard, check_is_output
from dpspec._calling.job import Job, members_of
from dpspec._calling.watchdog import Hung, Watchdog
from dpspec._errors import CouldNotTest
from dpspec._values.outputs import raised, snapshot

from .table import OutputTable
from .tabulation import tabulate, tabulate_array


@attrs.frozen(eq=False)
class Request:
    """`n` independent outputs on `data`.

    No call starts after `seconds`, so fewer may come back, but at least one. A call that lasts
    over `timeout` seconds has hung. `singly` asks a batched mechanism for one output a call.
    Columns other than those `wanted` may be left out.
    """

    data: list[Any]
    n: int
    seconds: float = math.inf
    timeout: float = math.inf
    singly: bool = False
    wanted: tuple[str, ...] | None = None


@attrs.frozen(eq=False)
class DrawResult:
    """The answer to a request. `table` is None if a batch of several outputs raised.

    `raised` counts the outputs that are exceptions, and `traceback` shows the first.
    """

    table: OutputTable | None
    seconds: float
    raised: int = 0
    traceback: str | None = None
    warnings: tuple[str, ...] = ()
    printed: bool = False


class Executor(Protocol):
    """Answers requests, in order, with draws that are all independent, or raises CouldNotTest."""

    parallelism: int

    def draw(self, requests: Sequence[Request]) -> list[DrawResult]: ...

    def close(self) -> None: ...


class LocalExecutor:
    """Draws on the caller's thread. No call sees another's edits to the data; prints are muted."""

    parallelism = 1

    def __init__(self, job: Job) -> None:
        self._job = job
        self.guard = Guard(job, lambda error: f"\n{_user_traceback(error)}")
        self._raised = 0
        self._traceback: str | None = None

    def draw(self, requests: Sequence[Request]) -> list[DrawResult]:
        return [self._answer(request) for request in requests]

    def close(self) -> None:
        self.guard.close()

    def _answer(self, request: Request) -> DrawResult:
        self._raised, self._traceback = 0, None
        whole = self._job.batched and not request.singly and request.n > 1
        started = time.perf_counter()
        work = partial(self._batch if whole else self._calls, request)
        table = self.guard.run(request.data, work, request.timeout)
        seconds, muted = time.perf_counter() - started, self.guard.muted
        return DrawResult(
            table, seconds, self._raised, self._traceback, tuple(muted.warnings), muted.printed
        )

    def _calls(self, request: Request, borrowed: BorrowedInput) -> OutputTable:
        fresh, may_be_edited = borrowed.fresh, borrowed.may_be_edited
        call = self._one_of_a_batch if self._job.batched else self._job.mechanism
        snapshot_of = self._snapshot
        plain_type = float if self._job.extract is None else None
        watchdog, timeout, clock = self.guard.watchdog, request.timeout, time.perf_counter
        outputs: list[Any] = []
        now = clock()
        stop = now + request.seconds
        for _ in range(request.n):
            watchdog.deadline = now + timeout
            data = fresh()
            try:
                output = call(data)
            except BaseException as error:
                outputs.append(self._as_output(error))
            else:
                outputs.append(output if type(output) is plain_type else snapshot_of(output))
            if may_be_edited:
                borrowed.undo_edits()
            if (now := clock()) > stop:
                break
        watchdog.deadline = math.inf
        return tabulate(outputs, request.wanted)

    def _one_of_a_batch(self, data: list[Any]) -> Any:
        return members_of(self._job.mechanism(data, 1), 1)[0]

    def _batch(self, request: Request, borrowed: BorrowedInput) -> OutputTable | None:
        data = borrowed.fresh()
        self.guard.watchdog.deadline = time.perf_counter() + request.timeout
        try:
            batch = self._job.mechanism(data, request.n)
            if isinstance(batch, Iterator):
                # A generator may yield one buffer again and again.
                limited = zip(range(request.n + 1), batch, strict=False)
                kept = [self._snapshot(output) for _, output in limited]
                return tabulate(members_of(kept, request.n), request.wanted)
        except BaseException as error:
            self._as_output(error)
            return None
        members = members_of(batch, request.n)
        if type(members) is np.ndarray and self._job.extract is None:
            return tabulate_array(members, request.wanted)
        return tabulate([self._snapshot(output) for output in members], request.wanted)

    def _snapshot(self, output: Any) -> Any:
        extract = self._job.extract
        try:
            return snapshot(output if extract is None else extract(output))
        except CouldNotTest:
            raise
        except Exception as error:
            if extract is None and isinstance(output, Iterator):
                return self._as_output(error)
            step = "Reading the output" if extract is None else "extract="
            raise CouldNotTest(f"{step} failed.\n{_user_traceback(error)}") from None

    def _as_output(self, error: BaseException) -> Any:
        check_is_output(error)
        self._raised += 1
        self._traceback = self._traceback or _user_traceback(error)
        return raised(error)


def _user_traceback(error: BaseException) -> str:
    """Return the traceback of an error, without the auditor's own frames."""
    own = (__file__, Guard.run.__code__.co_filename, Watchdog.run.__code__.co_filename)
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename not in own]
    lines = traceback.format_list(frames[-12:])
    if not isinstance(error, Hung):
        lines += traceback.format_exception_only(error)
    return ("Traceback (most recent call last):\n" + "".join(lines))[:8000].rstrip()
