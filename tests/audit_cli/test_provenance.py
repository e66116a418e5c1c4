"""A report gives its date and commit, names no folder of the machine, and still replays."""

import datetime
import json
import shutil
import subprocess
import sys
import warnings
from pathlib import Path
from xml.etree import ElementTree

import pytest

from dpspec._provenance import stamp, without_folders
from dpspec.audit import audit, pairs
from tests.audit_cli.files import MECHANISMS, audit_table

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


def git(folder, *arguments):
    author = ["-c", "user.name=A", "-c", "user.email=a@example.org", "-c", "commit.gpgsign=false"]
    return subprocess.check_output(["git", "-C", folder, *author, *arguments], text=True).strip()


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    for name in ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"):
        monkeypatch.delenv(name, raising=False)
    top = tmp_path / "my project"
    (top / "privacy").mkdir(parents=True)
    (top / "privacy" / "m.py").write_text(MECHANISMS)
    (top / "privacy" / "bad.py").write_text("open(__file__ + '.missing')")
    names = [f"{top}/privacy/m.py:f", "m.py:broken", "bad.py:f"]
    tables = [audit_table(name=f'"{n}"', mechanism=json.dumps(m)) for n, m in enumerate(names)]
    (top / "privacy" / "audits.toml").write_text("".join(tables))
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        git(top, *step)
    monkeypatch.chdir(top)
    return top


def test_the_commit_says_whether_files_have_changed(checkout, tmp_path):
    head = git(checkout, "rev-parse", "HEAD")
    assert stamp(checkout / "privacy")["commit"] == head
    (checkout / "privacy" / "m.py").write_text("")
    assert stamp(checkout)["commit"] == f"{head}-dirty"
    git(tmp_path, "init", "-q", "empty")
    assert stamp(tmp_path / "empty")["commit"] is None


def test_reports_are_stamped_and_replay_anywhere(cli, checkout, tmp_path, monkeypatch):
    files = ["--report", "out/r.json", "--junit", "out/r.xml", "--html", "out/r.html"]
    audits = cli("audit", checkout / "privacy" / "audits.toml", "--json", *files).json["audits"]
    head = git(checkout, "rev-parse", "HEAD")
    assert {each["commit"] for each in audits} == {head}
    assert all(datetime.datetime.fromisoformat(each["date"]).tzinfo for each in audits)
    assert 'File "privacy/m.py"' in audits[1]["cause"]
    for name in files[1::2]:
        text = Path(name).read_text("utf-8")
        assert head in text
        assert audits[-1]["date"][:10] in text
        assert tmp_path.name not in text
    assert ElementTree.parse("out/r.xml").find("testsuite").get("timestamp")

    moved = checkout.rename(tmp_path / "moved")
    lone = shutil.copy(moved / "out" / "r.json", tmp_path)
    (tmp_path / "elsewhere").mkdir()
    for here, arguments in [
        (tmp_path / "elsewhere", [moved / "out" / "r.json"]),
        (moved / "out", [lone]),
        (tmp_path / "elsewhere", [lone, "--folder", moved / "privacy"]),
    ]:
        monkeypatch.chdir(here)
        run = cli("replay", *arguments, "--max-draws", "1000")
        assert run.status == 1
        assert f"will run f of the file {moved / 'privacy' / 'm.py'}" in run.err
    assert "--folder" in cli("replay", lone).err


def test_an_early_report_replays_by_its_absolute_folder_and_says_so_first(cli, tmp_path):
    document = json.loads((Path(__file__).parents[1] / "formats/audit-run-1.json").read_text())
    source = {"mechanism": "m.py:f", "folder": str(tmp_path / "code"), "relative_folder": "gone"}
    document["audits"][0]["source"] = source
    (tmp_path / "r.json").write_text(json.dumps(document))
    (tmp_path / "code").mkdir()
    # What the command had said by the time of the import becomes the cause.
    said = tmp_path / "stderr"
    (tmp_path / "code" / "m.py").write_text(f"raise ValueError(open({str(said)!r}).read())")
    command = [sys.executable, "-m", "dpspec.cli", "replay", tmp_path / "r.json"]
    with said.open("w") as stderr:
        run = subprocess.run(command, stdout=subprocess.PIPE, stderr=stderr, text=True)
    assert "ValueError: Replaying 'smokers-by-region' will run f of the file" in run.stdout


def test_a_port_is_reported_without_its_folders(cli, checkout, tmp_path):
    (checkout / "port.py").write_text("1 / 0")
    run = cli("conform", "--json", "--op", "sfat", "--", sys.executable, checkout / "port.py")
    assert run.json["commit"] == git(checkout, "rev-parse", "HEAD")
    assert "ZeroDivisionError" in run.out
    assert tmp_path.name not in run.out


def test_a_report_from_python_quotes_no_folder(tmp_path):
    def careless(data):
        warnings.warn(f"no cache in {tmp_path}/cache", stacklevel=1)
        return (tmp_path / "missing.csv").read_text()

    report = audit(careless, pairs([([], [1])]), epsilon=1, seed=0, max_draws=2000)
    assert report.date
    assert "missing.csv" in report.cause
    assert "cache" in report.warnings[0]
    for folder in (tmp_path, Path(__file__).parent, sys.prefix):
        assert str(folder) not in json.dumps(report.to_json())


@pytest.mark.parametrize(
    "text", ["1/2 and/or 3 / 4", "GET '/api/count'", "https://example.org/usr/a", "../usr/a.py"]
)
def test_what_only_looks_like_a_path_is_kept(text):
    assert without_folders(text) == text
