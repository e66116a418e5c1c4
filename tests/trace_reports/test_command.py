import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from dpspec._tasks.traces import read_traces
from dpspec.trace import Report
from tests.audit_cli.files import audit_table
from tests.audit_cli.test_supervision import eventually
from tests.reports.schemas import validate

SAMPLE = Path(__file__).parents[1] / "formats" / "trace-run-1.json"

MECHANISMS = """\
import os, pathlib, time
import numpy as np

rng = np.random.default_rng()

def f(data):
    return len(data) + rng.laplace(scale=1)

def thin(data):
    return len(data) + rng.laplace(scale=0.8)

def chatty(data):
    return {"released": f(data), "secret": len(data)}

def released(output):
    return output["released"]

def batch(data, n):
    return len(data) + rng.laplace(scale=1, size=n)

def misbatched(data, n):
    return 0.5

def dying(data):
    os._exit(0)

def slow(data):
    pathlib.Path(__file__).with_name("running").touch()
    time.sleep(600)
"""


@pytest.fixture
def project(tmp_path):
    """Write an audit file with an entry for each named function and its other keys."""

    def write(**entries):
        (tmp_path / "m.py").write_text(MECHANISMS)
        usual = {"records": None, "relation": None, "pairs": "[[[], [1]]]"}
        tables = [
            audit_table(**{"name": f'"{name}"', "mechanism": f'"m.py:{name}"'} | usual | keys)
            for name, keys in entries.items()
        ]
        (path := tmp_path / "audits.toml").write_text("\n".join(tables))
        return path

    return write


def verdicts(document):
    return [trace["verdict"] for trace in document["traces"]]


def test_each_entry_is_traced_and_every_file_is_written(cli, project, tmp_path):
    path = project(f={"workers": "64", "float_bits": "true"}, thin={}, chatty={}, dying={})
    files = {name: tmp_path / "out" / name for name in ("report", "junit", "html")}
    run = cli("trace", path, "--json", *(f"--{name}={file}" for name, file in files.items()))
    validate(run.json)
    assert verdicts(run.json) == ["within-claim", "overspent", "uncovered", "could-not-trace"]
    assert (run.status, json.loads(files["report"].read_text())) == (1, run.json)
    thin = Report.from_json(run.json["traces"][1])
    assert (thin.epsilon, thin.steps[0].line) == (pytest.approx(1.25), 10)
    assert "ended its process" in run.json["traces"][3]["cause"]
    suite = ElementTree.parse(files["junit"]).getroot()
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["4", "2", "1"]
    assert "rng.laplace(scale=0.8)" in files["html"].read_text()
    for file in files.values():
        assert not re.search(rf"(?<!\.){re.escape(str(tmp_path))}", file.read_text())


def test_named_entries_pass_with_their_extract_and_batches(cli, project):
    path = project(thin={}, chatty={"extract": '"m.py:released"'}, batch={"batched": "true"})
    run = cli("trace", path, "chatty", "batch")
    assert (run.status, run.out.splitlines()[-1]) == (0, "2 within-claim.")
    assert "epsilon = 1, all at" in run.out and "m.py:19" in run.out


def test_what_cannot_be_traced_is_no_pass_and_no_program_is_started(cli, project, tmp_path):
    program = {"mechanism": None, "command": '["touch", "started"]'}
    run = cli("trace", project(program=program, misbatched={"batched": "true"}), "--json")
    assert (run.status, verdicts(run.json)) == (2, ["could-not-trace"] * 2)
    first, second = (trace["cause"] for trace in run.json["traces"])
    assert "another program" in first and "must return a list" in second
    assert not (tmp_path / "started").exists()


def test_the_time_is_the_files_or_else_five_minutes(project):
    traces = read_traces(project(f={}, thin={"max_seconds": "60"}))
    assert [trace.options.max_seconds for trace in traces] == [300, 60]


def test_bad_input_is_refused_before_anything_runs(cli, project, tmp_path):
    path = project(slow={})
    for arguments, cause in (
        (["slwo"], "Did you mean 'slow'?"),
        (["--max-seconds=0"], "leaves no time"),
        (["--html", tmp_path / "m.py"], "m.py"),
        (["--report", path], "audits.toml"),
    ):
        run = cli("trace", path, *arguments)
        assert (run.status, run.out) == (2, "") and cause in run.err
    assert not (tmp_path / "running").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_an_interrupted_run_passes_nothing_and_keeps_its_report(project, tmp_path):
    path = project(slow={"max_seconds": "600"}, f={})
    command = [sys.executable, "-m", "dpspec.cli", "trace", path, "--json"]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True)
    eventually((tmp_path / "running").exists)
    os.killpg(process.pid, signal.SIGINT)
    document = json.loads(process.communicate(timeout=120)[0])
    assert (process.returncode, verdicts(document)) == (2, ["could-not-trace"] * 2)
    assert all(trace["interrupted"] for trace in document["traces"])


def test_replay_says_what_to_do_with_traces(cli, tmp_path):
    traces = json.loads(SAMPLE.read_text())["traces"]
    from_pytest = {"format": 1, "kind": "audit", "audits": [], "traces": traces}
    for document in (json.loads(SAMPLE.read_text()), traces[1], from_pytest):
        (path := tmp_path / "saved.json").write_text(json.dumps(document))
        run = cli("replay", path)
        assert run.status == 2 and "run `dpspec trace FILE.toml`" in run.err


def test_the_stored_sample_opens_whole():
    stored = json.loads(SAMPLE.read_text())["traces"]
    assert len({trace["verdict"] for trace in stored}) == 4
    for trace in stored:
        del trace["source"]
        assert Report.from_json(trace).to_json().items() >= trace.items()
