"""The command line outlives whatever a mechanism does, and leaves no process behind."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest

from dpspec._tasks import supervisor
from dpspec._tasks.tasks import Task
from tests.audit_cli.files import MECHANISMS

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

# Every process that the mechanism starts inherits this lock, so it is free once all have ended.
HOLDS_A_LOCK = """
import ctypes, fcntl, os, pathlib, signal, subprocess, time

here = pathlib.Path(__file__).parent
lock = open(here / "lock", "w")
fcntl.flock(lock, fcntl.LOCK_SH)
subprocess.Popen(["sleep", "600"], pass_fds=[lock.fileno()])

def slow(data):
    (here / "running").touch()
    time.sleep(0.01)

def deaf(data):
    signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    (here / "running").touch()
    ctypes.PyDLL(None).sleep(600)
"""


def eventually(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def all_have_ended(folder):
    import fcntl

    with (folder / "lock").open() as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("os._exit(0)", "ended its process, with exit status 0"),
        ("os.killpg(0, signal.SIGKILL)", "killed by signal 9"),
        ("ctypes.string_at(0)", 'm.py", line 3 in f'),
    ],
)
def test_a_dying_mechanism_could_not_be_tested(cli, project, body, cause):
    run = cli("audit", project(f"import ctypes, os, signal\ndef f(data):\n    {body}"), "--json")
    (audit,) = run.json["audits"]
    assert (run.status, audit["verdict"]) == (2, "could-not-test")
    assert cause in audit["cause"]


def test_a_failed_import_spoils_only_its_own_audit(cli, project, tmp_path):
    (tmp_path / "bad.py").write_text("import no_such_library")
    audits = [{"mechanism": '"bad.py:f"'}, {"mechanism": '"m.py:privat"'}, {}]
    run = cli("audit", project(MECHANISMS, *audits), "--json")
    missing, misspelt, leaky = run.json["audits"]
    assert 'bad.py", line 1' in missing["cause"]
    assert "No module named 'no_such_library'" in missing["cause"]
    assert "Did you mean 'private'?" in misspelt["cause"]
    assert (run.status, leaky["verdict"]) == (1, "violation")


def test_raw_output_and_input_do_not_touch_the_report(cli, project):
    code = """
    import os
    print("loading")

    def f(data):
        os.write(1, b'{"failure": "forged"}\\n' * 50)
        os.write(2, b"\\xff noise")
        return os.read(0, 10)
    """
    run = cli("audit", project(code), "--json")
    assert (run.status, run.json["audits"][0]["verdict"]) == (0, "none-found")
    assert "noise" not in run.err


def test_a_hang_in_c_is_ended_with_all_that_it_started(cli, project, tmp_path, monkeypatch):
    monkeypatch.setattr(Task, "time_limit", 1.0)
    run = cli("audit", project(HOLDS_A_LOCK, {"mechanism": '"m.py:deaf"'}), "--json")
    assert run.status == 2
    assert "A call hung for 1 s" in run.json["audits"][0]["cause"]
    eventually(lambda: all_have_ended(tmp_path))


def test_a_hang_on_import_is_ended(cli, project, monkeypatch):
    monkeypatch.setattr(supervisor, "LOADING_SECONDS", 0.2)
    run = cli("audit", project("import time; time.sleep(600)"), "--json")
    assert run.status == 2
    assert "still loading" in run.json["audits"][0]["cause"]


def start(path, *options):
    command = [sys.executable, "-m", "dpspec.cli", "audit", path, "--json", *options]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True)
    eventually((path.parent / "running").exists)
    return process


@pytest.mark.parametrize(("name", "number"), [("slow", signal.SIGINT), ("deaf", signal.SIGTERM)])
def test_an_interruption_leaves_a_partial_report(project, tmp_path, name, number):
    long = {"mechanism": f'"m.py:{name}"', "max_draws": "1e9", "max_seconds": "600"}
    audits = [{}, long, {"mechanism": '"m.py:private"'}]
    process = start(project(MECHANISMS + HOLDS_A_LOCK, *audits), "--report", tmp_path / "r.json")
    os.killpg(process.pid, number)
    document = json.loads(process.communicate(timeout=120)[0])
    assert [(audit["verdict"], audit["interrupted"]) for audit in document["audits"]] == [
        ("violation", False),
        ("could-not-test", True),
        ("could-not-test", True),
    ]
    assert (process.returncode, json.loads((tmp_path / "r.json").read_text())) == (1, document)
    eventually(lambda: all_have_ended(tmp_path))


def test_killing_the_command_ends_the_audit(project, tmp_path):
    long = {"mechanism": '"m.py:slow"', "max_draws": "1e9", "max_seconds": "600"}
    process = start(project(HOLDS_A_LOCK, long))
    assert not all_have_ended(tmp_path)
    process.kill()
    process.communicate()
    eventually(lambda: all_have_ended(tmp_path))
