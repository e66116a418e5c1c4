"""Workers that die, hang or are left behind."""

import ctypes
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from dpspec._errors import CouldNotTest
from dpspec.audit._sampling.executor import Request
from dpspec.audit._workers import serving
from tests.workers.mechanisms import gone, processes, rounds

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals and process groups")


def test_a_worker_that_dies_on_large_outputs_is_not_retried(executor, tmp_path):
    def mechanism(data):
        if (output := np.random.random()) > 0.95 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return output

    with pytest.raises(CouldNotTest, match=r"A worker died.*not made again"):
        rounds(executor(mechanism))


def test_a_crash_shows_where_it_happened(executor):
    def crashing(data):
        os.kill(os.getpid(), signal.SIGSEGV)

    with pytest.raises(CouldNotTest, match=r"(?s)A worker died.*Segmentation fault.*in crashing"):
        rounds(executor(crashing, workers=1))


def test_a_hang_that_no_signal_interrupts_ends_the_worker(executor):
    def holding_the_interpreter(data):
        if not data:
            serving._GRACE_SECONDS = 0.5
            return
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGURG})
        ctypes.PyDLL(None).sleep(60)

    workers = executor(holding_the_interpreter, workers=1)
    workers.draw([Request([], 1)])
    with pytest.raises(CouldNotTest, match=r"(?s)mechanism hung.*in holding_the_interpreter"):
        workers.draw([Request([1], 1, timeout=0.5)])


def test_closing_ends_the_workers_and_what_they_started(executor):
    def mechanism(data):
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(120)"])
        return {"process": child.pid if data else os.getpid()}

    workers = executor(mechanism)
    started = processes(rounds(workers, count=1, n=3))
    workers.close()
    assert len(started) == 5
    assert gone(started)


@pytest.mark.parametrize("output", [lambda: 0, os.getpid], ids=["twins", "parted"])
def test_a_request_stops_at_its_time_limit(executor, output):
    workers = executor(lambda data: time.sleep(0.01) or output())
    for drawn in workers.draw([Request([], 10**5, seconds=0.05), Request([1], 10**5, seconds=0)]):
        assert 1 <= len(drawn.table) < 1000
