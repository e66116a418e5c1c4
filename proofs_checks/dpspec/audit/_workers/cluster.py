"""Workers on a Dask cluster.

Each is a child process of a Dask worker. The long-lived Dask worker itself would keep old
imports and share its generators with other jobs, and a crash would take those jobs along.
"""

import asyncio
import contextlib
import secrets
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from typing import Any

from dpspec._errors import CouldNotTest
from dpspec.definitions._errors import InputError, brief

from .process import NOT_REDRAWN, Worker, WorkerProcess, reporting

_SECONDS_TO_CONNECT = 10
_SECONDS_FOR_A_WORKER = 60
_TICK = 0.1
_ALIVE = ("running", "paused", "closing_gracefully")

# On a Dask worker: the process of each hosting task.
_hosted: dict[str, WorkerProcess] = {}


@contextlib.contextmanager
def cluster_workers(scheduler: str, most: int | None, hash_seed: str) -> Iterator[list[Worker]]:
    """Start a worker for each thread, up to `most`. The cluster itself is left running."""
    with contextlib.closing(_connect(scheduler)) as client:
        with _reporting(f"The Dask cluster at {scheduler} has no worker to offer"):
            # A waiting task is what makes an adaptive cluster grow.
            demand = client.submit(int, pure=False)
            client.wait_for_workers(1, timeout=_SECONDS_FOR_A_WORKER)
            demand.release()
            threads = client.nthreads()
        # Every machine gives one thread before any gives two.
        slots = sorted((slot, address) for address in threads for slot in range(threads[address]))
        yield [_ClusterWorker(client, address, hash_seed) for _, address in slots[:most]]


def _connect(scheduler: str) -> Any:
    try:
        import distributed
    except ImportError:
        raise InputError(
            f"scheduler={scheduler!r} needs Dask. Install dpspec with its extra: '.[dask]'."
        ) from None
    if not isinstance(scheduler, str):
        raise InputError(f"scheduler={brief(scheduler)} is no address. Pass one as text.")
    client: Callable[..., Any] = distributed.Client
    try:
        return client(scheduler, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except ValueError as error:
        raise InputError(
            f"scheduler={scheduler!r} is no address: {error}. Write one as 'tcp://HOST:8786'."
        ) from None
    except Exception as error:
        raise CouldNotTest(
            f"No Dask scheduler answered at {scheduler}: {error}. Start it, or check the address."
        ) from None


def _reporting(what: str) -> contextlib.AbstractContextManager[None]:
    return reporting(lambda error: f"{what}.\n{type(error).__name__}: {error}")


class _ClusterWorker:
    """A Worker whose process lives as long as one task, which Dask cancels when this client goes.

    Messages are direct calls. As tasks they would be slower, and Dask would run a lost one again.
    """

    def __init__(self, client: Any, address: str, hash_seed: str) -> None:
        self._client, self._address = client, address
        self._key = key = f"dpspec-{secrets.token_hex(16)}"
        self._reply: Future[Any] = Future()
        self._loss = (
            f"The Dask worker at {address} died, left or failed. {NOT_REDRAWN} The scheduler "
            "and its workers need the same releases of Python, Dask and dpspec as this process"
        )
        with _reporting(self._loss):
            self._task = client.submit(_host, key, hash_seed, key=key, workers=[address], retries=0)

    def send(self, message: bytes) -> None:
        async def call() -> Any:
            return await self._client.run(_relay, self._key, message, workers=[self._address])

        self._reply = asyncio.run_coroutine_threadsafe(call(), self._client.loop.asyncio_loop)

    def receive(self) -> bytes:
        with _reporting(self._loss):
            while not wait([self._reply], timeout=1).done:
                if self._task.done():
                    self._task.result()
                    raise ConnectionError("the task that hosts the worker has ended")
            reply: bytes = self._reply.result()[self._address]
        return reply


def _host(key: str, hash_seed: str) -> None:
    """On a Dask worker, keep a process until this task is cancelled."""
    import distributed

    worker = distributed.get_worker()
    task = worker.state.tasks[key]
    # Two audits that each held some threads would wait for each other's for ever.
    distributed.secede()  # type: ignore[no-untyped-call]
    with contextlib.closing(WorkerProcess(hash_seed, threads=1)) as _hosted[key]:
        while task.state in ("executing", "long-running") and worker.status.name in _ALIVE:
            time.sleep(_TICK)
    del _hosted[key]


async def _relay(key: str, message: bytes) -> bytes:
    """On a Dask worker, pass a message to the process of the task `key`."""
    deadline = time.monotonic() + _SECONDS_FOR_A_WORKER
    while (process := _hosted.get(key)) is None:
        if time.monotonic() > deadline:
            raise CouldNotTest(
                f"Other jobs kept a Dask worker busy for {_SECONDS_FOR_A_WORKER} s. Try later."
            )
        await asyncio.sleep(_TICK)
    process.send(message)
    return await process.received()
