"""Independent draws from several workers.

Workers start as replicas: they get the same requests, and only one's answers are used, which is as
valid as having no workers. They share the work once their answers differ. So a mechanism that is
deterministic, or whose hidden random stream seldom shows, is never counted twice.
"""

import contextlib
import decimal
import itertools
import math
import pickle
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import attrs
import numpy as np

from dpspec._calling.job import Job
from dpspec._calling.reach import ReachableObjects
from dpspec._errors import CouldNotTest
from dpspec.audit._core.feature import Floats
from dpspec.audit._sampling.executor import DrawResult, Request
from dpspec.audit._sampling.table import OutputTable, joined

from .mirror import LocalState, Mirror, Unloadable
from .packing import pickled
from .process import Worker, reporting
from .project import Project

_SECONDS_PER_STEP = 0.5
_MIN_LOG_ORDERINGS = 60 * math.log(2)
_SHORTEST_RUN = 20
_LONGEST_RUN = 512
_FURTHEST_LAG = 4096
_MAX_COLUMNS = 64
# Only the search asks about so many inputs at once, and it needs no balance.
_MAX_INPUTS_TO_SPLIT = 16

Answers: TypeAlias = dict[Worker, list[DrawResult]]
Piece: TypeAlias = tuple[int, Request]
"""Part of a request, after that request's place in its round."""


class ParallelExecutor:
    """An Executor over started workers. Closing it closes its `resources`."""

    def __init__(self, job: Job, workers: Sequence[Worker]) -> None:
        self.parallelism = len(workers)
        self.resources = contextlib.ExitStack()
        self._batched = job.batched
        self._replicas = [list(workers)]
        self._step = 1
        self._turns = itertools.count()
        self._self_seeded: set[str] = set()
        self._mirrors = _loaded(job, workers)

    def draw(self, requests: Sequence[Request]) -> list[DrawResult]:
        parts: list[list[DrawResult]] = [[] for _ in requests]
        waiting = deque(enumerate(requests))
        while waiting and len(self._replicas) < self.parallelism:
            # Replicas must make the same calls, so they get no time limit of their own.
            step = [(i, attrs.evolve(r, seconds=math.inf)) for i, r in _take(waiting, self._step)]
            seconds = self._run(step, parts)
            if seconds < _SECONDS_PER_STEP / 2 and waiting:
                self._step *= 2
            elif seconds > 2 * _SECONDS_PER_STEP:
                self._step = math.ceil(self._step * _SECONDS_PER_STEP / seconds)
            last = step[-1][0]
            is_unfinished = waiting and waiting[0][0] == last
            if is_unfinished and _merged(parts[last]).seconds > requests[last].seconds:
                waiting.popleft()
        if waiting:
            self._run(list(waiting), parts)
        return [_merged(answers) for answers in parts]

    def close(self) -> None:
        self.resources.close()

    def _run(self, pieces: Sequence[Piece], parts: list[list[DrawResult]]) -> float:
        """Add the answers to `parts`, and return how long the slowest worker took."""
        shares = _shared_out(pieces, len(self._replicas), self._turns)
        random = len(self._replicas) > 1
        for replicas, share in zip(self._replicas, shares, strict=True):
            self._send_requests(replicas, [request for _, request in share], random=random)
        replies = {worker: _reply(worker) for replicas in self._replicas for worker in replicas}
        answers: Answers = {worker: drawn for worker, (drawn, _) in replies.items()}
        if not any(reseeded for _, reseeded in replies.values()):
            self._refuse_repeats(shares, answers)
        for replicas, share in zip(self._replicas, shares, strict=True):
            for (place, _), drawn in zip(share, answers[replicas[0]], strict=True):
                parts[place].append(drawn)
        self._replicas = [
            group for replicas in self._replicas for group in _split_by_answers(replicas, answers)
        ]
        return max(sum(drawn.seconds for drawn in each) for each in answers.values())

    def _send_requests(
        self, replicas: list[Worker], requests: list[Request], *, random: bool
    ) -> None:
        for worker in replicas:
            with reporting(_unsendable):
                message = self._mirrors[worker].packed(("draw", (requests, random)))
            worker.send(message)

    def _refuse_repeats(self, shares: list[list[Piece]], answers: Answers) -> None:
        previous: dict[int, DrawResult] = {}
        for replicas, share in zip(self._replicas, shares, strict=True):
            for worker in replicas:
                for (place, request), drawn in zip(share, answers[worker], strict=True):
                    if place in previous:
                        self._compare(previous[place], drawn, request, replicas)
                    previous[place] = drawn

    def _compare(
        self, one: DrawResult, other: DrawResult, request: Request, replicas: list[Worker]
    ) -> None:
        repeated = set(repeated_columns(one.table, other.table)) - self._self_seeded
        if repeated and self._batched:
            # A batch that seeds itself repeats on one worker too. That is a fault to report.
            again = [attrs.evolve(request, seconds=math.inf)] * 2
            self._send_requests(replicas, again, random=False)
            ((first, second), _), *_ = [_reply(worker) for worker in replicas]
            self._self_seeded.update(repeated_columns(first.table, second.table))
        if repeated := repeated - self._self_seeded:
            raise CouldNotTest(
                f"Two workers drew the same run of values for {min(repeated)}, so their draws are "
                "not independent. The mechanism has a random state that starts alike in every "
                "process and that dpspec cannot reseed. Draw from numpy, random or secrets, seed "
                "it from the operating system on each call, or use no workers."
            )


def _shared_out(pieces: Sequence[Piece], ways: int, turns: Iterator[int]) -> list[list[Piece]]:
    """Give each of `ways` workers an equal part of every piece; `turns` assigns the remainders.

    Were one neighbour drawn on one worker and the other on another, any difference between the
    two machines would pass for a leak.
    """
    shares: list[list[Piece]] = [[] for _ in range(ways)]
    many = _MAX_INPUTS_TO_SPLIT * ways
    whole = len(pieces) > many and len({pickled(request.data) for _, request in pieces}) > many
    loads = [0] * ways
    for place, request in pieces:
        if whole:
            lightest = loads.index(min(loads))
            loads[lightest] += request.n
            shares[lightest].append((place, request))
            continue
        each, left_over = divmod(request.n, ways)
        get_one_more = {turn % ways for turn in itertools.islice(turns, left_over)}
        for way, share in enumerate(shares):
            if n := each + (way in get_one_more):
                seconds = request.seconds * n / request.n
                share.append((place, attrs.evolve(request, n=n, seconds=seconds)))
    return shares


def _take(waiting: deque[Piece], draws: int) -> list[Piece]:
    """Remove and return the first pieces, cut so that they hold at most so many draws."""
    taken = []
    while waiting and draws:
        place, request = waiting.popleft()
        if request.n > draws:
            waiting.appendleft((place, attrs.evolve(request, n=request.n - draws)))
            request = attrs.evolve(request, n=draws)
        taken.append((place, request))
        draws -= request.n
    return taken


def _merged(parts: Sequence[DrawResult]) -> DrawResult:
    """Return the answer to a request, given those to its pieces."""
    if len(parts) == 1:
        return parts[0]
    tables = [part.table for part in parts if part.table is not None]
    return DrawResult(
        table=joined(tables) if len(tables) == len(parts) else None,
        seconds=sum(part.seconds for part in parts),
        raised=sum(part.raised for part in parts),
        traceback=next((part.traceback for part in parts if part.traceback), None),
        warnings=tuple(dict.fromkeys(text for part in parts for text in part.warnings)),
        printed=any(part.printed for part in parts),
    )


def _split_by_answers(replicas: list[Worker], answers: Answers) -> list[list[Worker]]:
    groups: list[list[Worker]] = []
    for worker in replicas:
        for group in groups:
            if all(map(_is_same, answers[group[0]], answers[worker])):
                group.append(worker)
                break
        else:
            groups.append([worker])
    return groups


def _loaded(job: Job, workers: Sequence[Worker]) -> dict[Worker, Mirror]:
    """Give each worker the job, and the state of the modules behind it."""
    local = LocalState(job, ReachableObjects(job.mechanism, job.extract))
    modules = local.modules()
    _ask_all(workers, "install", Project.here())
    while True:
        graphs = _ask_all(workers, "survey", modules)
        mirrors = {w: Mirror(local, graph) for w, graph in zip(workers, graphs, strict=True)}
        for worker, mirror in mirrors.items():
            with reporting(_unsendable):
                worker.send(pickle.dumps(("load", (mirror.packed_job(),))))
        replies = [_reply(worker) for worker in workers]
        for mirror, reply in zip(mirrors.values(), replies, strict=True):
            if isinstance(reply, Unloadable):
                local.leave_out(mirror.patches[reply.number], reply.cause)
        if all(reply is True for reply in replies):
            _ask_all(workers, "begin", decimal.getcontext(), np.geterr())
            return mirrors


def _ask_all(workers: Sequence[Worker], method: str, *arguments: object) -> list[Any]:
    message = pickle.dumps((method, arguments))
    for worker in workers:
        worker.send(message)
    return [_reply(worker) for worker in workers]


def _reply(worker: Worker) -> Any:
    reply = pickle.loads(worker.receive())
    if isinstance(reply, BaseException):
        raise reply
    return reply


def _unsendable(error: Exception) -> str:
    return (
        f"The mechanism or a record cannot be sent to workers: {error}. Define it at the top of a "
        "module other than the running script, so that they can import it by name, or use no "
        "workers."
    )


def _is_same(one: DrawResult, other: DrawResult) -> bool:
    """Whether two workers gave the very same answer to the same request."""
    first, second = one.table, other.table
    if first is None or second is None:
        return first is second
    return set(first.names) == set(second.names) and np.array_equal(
        first.values, second.with_names(first.names).values, equal_nan=True
    )


def repeated_columns(first: OutputTable | None, second: OutputTable | None) -> Iterator[str]:
    """Yield the parts of the output in which one table repeats a run of the other's draws.

    Independent draws on one input are exchangeable. So a run whose values can be ordered in M
    ways recurs at a given place with probability at most 1/M, whatever their distribution. Only
    runs with M > 2^60 count. A constant run has M = 1, and one with few odd values a small M.
    """
    if first is None or second is None:
        return
    length = min(len(first), len(second), 2 * _LONGEST_RUN) // 2
    if length < _SHORTEST_RUN:
        return
    start = first.values[:, :length].view(np.int64)
    varying = np.flatnonzero((start != start[:, :1]).any(axis=1))
    for row in varying[:: 1 + len(varying) // _MAX_COLUMNS]:
        name = first.names[row]
        one, other = first.column(name), second.column(name)
        if _recurs(one[:length], other) or _recurs(other[:length], one):
            yield name


def _recurs(run: Floats, column: Floats) -> bool:
    if run.tobytes() not in column[: _FURTHEST_LAG + len(run)].tobytes():
        return False
    counts = np.unique(run.view(np.int64), return_counts=True)[1]
    orders = math.lgamma(len(run) + 1) - sum(math.lgamma(count + 1) for count in counts)
    return orders > _MIN_LOG_ORDERINGS
