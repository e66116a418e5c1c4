"""What becomes of stdout and of output files when either is in the way."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.audit_cli.files import MECHANISMS

pytestmark = pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux")

DPSPEC = [sys.executable, "-m", "dpspec.cli"]
REPORTS = ["--report", "r.json", "--junit", "r.xml", "--html", "r.html"]


@pytest.fixture(autouse=True)
def scratch(project, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    project(MECHANISMS)
    Path("class.csv").write_text("x0,x1\n1,1\n1,-1\n-1,1\n-1,-1\n")


def run_into(trouble, *arguments):
    command = [*DPSPEC, *arguments]
    if trouble != "pipe":
        line = f"{shlex.join(command)} {trouble}"
        return subprocess.run(line, shell=True, stderr=subprocess.PIPE, text=True, input="{}\n")
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as closed:
        return subprocess.run(command, stdout=closed, stderr=subprocess.PIPE, text=True)


@pytest.mark.parametrize(
    ("trouble", "arguments", "said"),
    [
        ("pipe", ["audit", *REPORTS, "audits.toml"], "refuted or violated"),
        (">/dev/full", ["verify", *REPORTS, "--json", "sfat-monotone-in-scale"], "No space"),
        (">/dev/full 2>&1", ["conform", *REPORTS, "--op", "sfat", "--", "true"], ""),
        ("pipe", ["sfat", "class.csv", "--alpha", "1", "--certificate", "r.json"], ""),
        ("pipe", ["--help"], ""),
        (">&-", ["--help"], "closed"),
        (">/dev/full", ["serve"], "No space"),
    ],
)
def test_lost_output_exits_2_and_loses_no_file(trouble, arguments, said):
    run = run_into(trouble, *arguments)
    assert run.returncode == 2
    assert said in run.stderr
    assert len(run.stderr.splitlines()) == bool(said)
    assert all(Path(name).stat().st_size for name in arguments if name.startswith("r."))


def test_a_file_that_cannot_be_written_does_not_cost_the_others(cli):
    run = cli("verify", "sfat-monotone-in-scale", "--report", "/dev/full", *REPORTS[2:])
    assert run.status == 2
    assert Path("r.xml").exists()
    assert Path("r.html").exists()


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
@pytest.mark.parametrize(
    ("line", "victim"),
    [
        ("audit audits.toml --report {}", "audits.toml"),
        ("audit audits.toml --html {}", "m.py"),
        ("audit program.toml --junit {}", "program.js"),
        ("replay saved.json --mechanism m.py:f --report {}", "saved.json"),
        ("replay saved.json --mechanism m.py:f --report {}", "m.py"),
        ("conform --report {} -- node program.js", "program.js"),
        ("conform --report {} --vectors vectors -- node", "vectors/sfat.json"),
        ("sfat class.csv --alpha 1 --certificate {}", "class.csv"),
    ],
)
def test_an_output_that_is_an_input_is_refused(cli, link, line, victim):
    sample = Path(__file__).parents[1] / "formats" / "report-1.json"
    Path("saved.json").write_text(sample.read_text())
    command = f"command = {json.dumps(['node', 'program.js'])}"
    audits = Path("audits.toml").read_text()
    Path("program.toml").write_text(audits.replace('mechanism = "m.py:f"', command))
    Path("vectors").mkdir()
    for name in ("program.js", "vectors/sfat.json"):
        Path(name).write_text("mine")
    before = Path(victim).read_text()
    if link:
        link(victim, "alias")
    run = cli(*line.format("alias" if link else victim).split())
    assert (run.status, run.out, Path(victim).read_text()) == (2, "", before)
    assert "an input. Choose another path." in run.err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--report", "helper.py"], "is Python code"),
        (["--report", "r", "--html", "link/r"], "two outputs"),
        (["--report", "r", "--html", "r/page"], "inside the other"),
    ],
)
def test_outputs_that_would_destroy_code_or_each_other_are_refused(cli, options, cause):
    Path("helper.py").touch()
    Path("link").symlink_to(".")
    run = cli("audit", "audits.toml", *options)
    assert (run.status, run.out) == (2, "")
    assert cause in run.err


def test_an_output_named_like_a_module_can_be_written_again(cli):
    Path("report.py").write_text('{"format": 1}')
    assert "Python code" not in cli("audit", "audits.toml", "--report", "report.py").err
    assert '"audits"' in Path("report.py").read_text()
    for _ in range(2):
        assert cli("family", "thresholds", "--points", "4", "-o", "table.py").status == 0
