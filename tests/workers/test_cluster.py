"""A real Dask cluster, on loopback."""

import contextlib
import os
import signal
import socket
import sys

import numpy as np
import pytest

from dpspec._calling.loading import load_callable
from dpspec._errors import CouldNotTest
from dpspec.audit._sampling.executor import Request
from dpspec.audit._workers import cluster as cluster_module
from dpspec.definitions import InputError
from tests.workers.mechanisms import (
    eventually,
    every_kind_of_generator,
    gone,
    processes,
    repeating,
    rounds,
)

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster():
    with distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=2,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=100,
    ) as started:
        yield started


def test_draws_differ_across_tasks_and_a_restart_after_a_loss(cluster, executor, tmp_path):
    mechanism, fuse = every_kind_of_generator(), tmp_path / "kill the Dask worker once"

    def deadly(data):
        with contextlib.suppress(FileNotFoundError):
            fuse.unlink()
            os.kill(os.getppid(), signal.SIGKILL)
        return mechanism(data)

    def draws(workers):
        workers.draw([Request([], 1)])
        return rounds(workers)

    workers = executor(deadly, scheduler=cluster.scheduler_address)
    before, doomed = draws(workers), set(cluster.scheduler.workers)
    fuse.touch()
    with pytest.raises(CouldNotTest, match="not made again"):
        rounds(workers)
    workers.close()
    assert gone(processes(before))

    assert eventually(lambda: set(cluster.scheduler.workers) - doomed)
    workers = executor(deadly, scheduler=cluster.scheduler_address)
    after = draws(workers)
    workers.close()
    assert len(processes(before) | processes(after)) == 4
    assert repeating(before, after) == []
    assert gone(processes(after))


def test_the_cluster_runs_todays_code_and_outlives_its_crash(
    cluster, executor, tmp_path, monkeypatch
):
    monkeypatch.setattr(sys, "path", list(sys.path))
    source, dask_workers = tmp_path / "edited_between_audits.py", set(cluster.scheduler.workers)

    def run(body):
        source.write_text(f"import os\ndef mechanism(data): {body}\n")
        mechanism = load_callable(f"{source.name}:mechanism", tmp_path)
        workers = executor(mechanism, scheduler=cluster.scheduler_address)
        del sys.modules[source.stem]
        with contextlib.closing(workers):
            return rounds(workers, count=1).column("output")

    with pytest.raises(CouldNotTest, match="A worker died"):
        run("os._exit(3)")
    assert np.all(run("return 2") == 2)
    assert set(cluster.scheduler.workers) == dask_workers


def test_two_audits_can_share_the_cluster(cluster, executor):
    both = [executor(len, scheduler=cluster.scheduler_address) for _ in range(2)]
    assert [len(rounds(workers, count=1)) for workers in both] == [200, 200]


def test_an_address_where_no_scheduler_answers(executor, monkeypatch):
    monkeypatch.setattr(cluster_module, "_SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(CouldNotTest, match="No Dask scheduler answered"):
            executor(len, scheduler=f"tcp://127.0.0.1:{ours.getsockname()[1]}")


def test_text_that_is_no_address(executor):
    with pytest.raises(InputError, match="is no address"):
        executor(len, scheduler="pigeon://")


def test_without_dask_the_extra_is_named(executor, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"\[dask\]"):
        executor(len, scheduler="pigeon://")
