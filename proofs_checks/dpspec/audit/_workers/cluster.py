"""Workers on a Dask cluster.

Each is a child process of a Dask worker, reached through tasks. A long-lived Dask worker would
keep old imports and share its generators with other jobs, and a crash would take those jobs along.
"""

import contextlib
import itertools
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from dpspec.audit._outputs import CouldNotTest
from dpspec.definitions import InputError
from dpspec.definitions._errors import brief

from .process import LOST, Worker, WorkerProcess

_SECONDS_TO_CONNECT = 10
_SECONDS_FOR_A_WORKER = 60
_TICK = 0.1

# On a Dask worker: the process under each lease, and the number of the message that it awaits.
_leased: dict[str, tuple[WorkerProcess, int]] = {}


@contextlib.contextmanager
def cluster_workers(scheduler: str, most: int | None, hash_seed: str) -> Iterator[list[Worker]]:
    """Lease up to `most` of the cluster's threads. The cluster itself is left running."""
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


@contextlib.contextmanager
def _reporting(what: str) -> Iterator[None]:
    try:
        yield
    except CouldNotTest:
        raise
    except Exception as error:
        raise CouldNotTest(f"{what}.\n{type(error).__name__}: {error}") from None


class _ClusterWorker:
    """A Worker whose process lives as long as Dask holds its lease, which is a task's result.

    Dask drops the lease when this client closes or dies, so nothing is left behind either way.
    """

    def __init__(self, client: Any, address: str, hash_seed: str) -> None:
        self._client, self._address, self._hash_seed = client, address, hash_seed
        self._key = f"dpspec-{secrets.token_hex(16)}"
        self._numbers = itertools.count()
        self._lease = self._reply = self._submit(str, self._key, key=self._key)

    def send(self, message: bytes) -> None:
        number = next(self._numbers)
        self._reply = self._submit(_relay, self._lease, number, self._hash_seed, message)

    def receive(self) -> bytes:
        with self._reporting():
            # A task waits for ever for a worker that has left.
            while self._address in self._client.nthreads([self._address]):
                with contextlib.suppress(TimeoutError):
                    reply: bytes = self._reply.result(timeout=1)
                    return reply
        raise CouldNotTest(f"The Dask worker at {self._address} died or left. {LOST}")

    def _submit(self, function: Callable[..., object], *arguments: object, **options: str) -> Any:
        with self._reporting():
            return self._client.submit(
                function, *arguments, workers=[self._address], pure=False, retries=0, **options
            )

    def _reporting(self) -> contextlib.AbstractContextManager[None]:
        return _reporting(
            f"A task for the Dask worker at {self._address} failed. {LOST} The scheduler and its "
            "workers need the same releases of Python, Dask and dpspec as this process"
        )


def _relay(lease: str, number: int, hash_seed: str, message: bytes) -> bytes:
    """On a Dask worker, pass a message to the lease's process. The first message starts it."""
    if number == 0 and lease not in _leased:
        _start(lease, hash_seed)
    process, awaited = _leased.get(lease, (None, None))
    if process is None or number != awaited:
        raise CouldNotTest(f"Dask tried to run a task again, as when a worker restarts. {LOST}")
    _leased[lease] = process, number + 1
    process.send(message)
    return process.receive()


def _start(lease: str, hash_seed: str) -> None:
    import distributed

    held = distributed.get_worker().data
    process = WorkerProcess(hash_seed, threads=1)
    _leased[lease] = process, 0

    def end_with_the_lease() -> None:
        while lease in held:
            time.sleep(_TICK)
        process.close()
        del _leased[lease]

    threading.Thread(target=end_with_the_lease, daemon=True).start()
