"""`--report`, `--junit` and `--html` on the real commands."""

import json
import sys
from xml.etree import ElementTree

import pytest

from tests.reports.schemas import validate

AUDIT = """[[audit]]
name = "count"
mechanism = "builtins:len"
epsilon = 1
relation = "add-remove"
records = { type = "float", min = 0, max = 1 }
max_draws = 20000
"""

WRONG_PORT = """import json, sys
for line in sys.stdin:
    print(json.dumps({"id": json.loads(line)["id"], "result": 77}), flush=True)
"""


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "audit.toml").write_text(AUDIT)


@pytest.mark.parametrize(
    ("command", "arguments", "status"),
    [
        ("verify", ["sfat-monotone-in-scale"], 0),
        ("audit", ["audit.toml"], 1),
        ("conform", ["--op", "sfat", "--", sys.executable, "-c", WRONG_PORT], 1),
    ],
)
def test_the_files_hold_what_the_command_printed(cli, tmp_path, command, arguments, status):
    files = ["--report", "new/r.json", "--junit", "new/r.xml", "--html", "new/r.html"]
    run = cli(command, "--json", *files, *arguments)
    assert run.status == status
    validate(run.json)
    assert json.loads((tmp_path / "new/r.json").read_text()) == run.json
    assert ElementTree.parse("new/r.xml").getroot().get("failures") == str(status)
    assert (tmp_path / "new/r.html").read_text("utf-8").startswith("<!DOCTYPE html>")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--html", "."], "cannot be written"),
        (["--junit", "audit.toml/r.xml"], "cannot be written"),
        (["--report", "x" * 300], "cannot be written"),
        (["--report", "./audit.toml"], "is also an input"),
        (["--report", "r", "--html", "r"], "is named for two outputs"),
    ],
)
def test_a_bad_path_is_refused_before_the_work(cli, tmp_path, options, cause):
    run = cli("audit", "audit.toml", *options)
    assert (run.status, run.out) == (2, "")
    assert cause in run.err
    assert [path.name for path in tmp_path.iterdir()] == ["audit.toml"]
    assert (tmp_path / "audit.toml").read_text() == AUDIT
