"""Drawing in other processes: on this machine through joblib, or on a Dask cluster."""

import contextlib
import os
import secrets
from collections.abc import Sequence

import joblib

from dpspec._calling.job import Job
from dpspec.audit._sampling.executor import Executor
from dpspec.definitions import InputError

from .parallel import ParallelExecutor
from .process import Worker, WorkerProcess

_MAX_WORKERS = 128


def open_executor(job: Job, *, workers: int = 1, scheduler: str | None = None) -> Executor:
    """Start the workers and load the mechanism in each.

    With a `scheduler` there is a worker for each thread of its cluster, or at most `workers` if
    that is above 1. Otherwise there are `workers` on this machine.
    """
    # Workers that hashed strings differently would run different mechanisms.
    hash_seed = os.environ.get("PYTHONHASHSEED", "")
    if not hash_seed.isdigit():
        hash_seed = str(secrets.randbits(32))
    with contextlib.ExitStack() as resources:
        started: Sequence[Worker]
        if scheduler is None:
            if workers > (most_here := max(_MAX_WORKERS, joblib.cpu_count())):
                raise InputError(
                    f"workers={workers} would swamp this machine. Pass {most_here} at most."
                )
            threads = max(joblib.cpu_count() // workers, 1)
            started = [
                resources.enter_context(contextlib.closing(WorkerProcess(hash_seed, threads)))
                for _ in range(workers)
            ]
        else:
            from .cluster import cluster_workers

            most = workers if workers > 1 else None
            started = resources.enter_context(cluster_workers(scheduler, most, hash_seed))
        executor = ParallelExecutor(job, started)
        executor.resources.push(resources.pop_all())
        return executor
