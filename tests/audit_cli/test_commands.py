"""`dpspec audit`, `replay` and `init`, end to end."""

import json
import shutil
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.audit_cli.files import MECHANISMS

FORMATS = Path(__file__).parents[1] / "formats"

THREE = [
    {"name": '"leaky"'},
    {"name": '"fine"', "mechanism": '"m.py:private"'},
    {"name": '"broken"', "mechanism": '"m:broken"'},
]


def verdicts(run):
    return {audit["name"]: audit["verdict"] for audit in run.json["audits"]}


def test_three_verdicts_in_every_kind_of_report(cli, project, tmp_path):
    files = {kind: tmp_path / f"out.{kind}" for kind in ("report", "junit", "html")}
    options = [f"--{kind}={path}" for kind, path in files.items()]
    run = cli("audit", project(MECHANISMS, *THREE), "--json", *options)
    assert run.status == 1
    assert verdicts(run) == {"leaky": "violation", "fine": "none-found", "broken": "could-not-test"}
    leaky, fine, broken = run.json["audits"]
    assert leaky["epsilon_lower"] > 1 > fine["epsilon_lower"]
    assert 0 < fine["draws"] <= 4000
    assert "KeyError" in broken["cause"]
    assert json.loads(files["report"].read_text()) == run.json
    assert len(ElementTree.parse(files["junit"]).findall(".//testcase")) == 3
    assert "leaky" in files["html"].read_text()


def test_names_choose_audits_and_options_override_the_file(cli, project):
    path = project(MECHANISMS, *THREE)
    run = cli("audit", path, "FINE", "--max-draws", "1e3", "--seed", "5", "--json")
    (audit,) = run.json["audits"]
    assert (run.status, audit["name"], audit["seed"]) == (0, "fine", 5)
    assert audit["draws"] <= 1000
    assert cli("audit", path, "broken").status == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["leeky"], "Did you mean 'leaky'?"), (["--max-seconds", "-1"], "max_seconds=-1")],
)
def test_bad_arguments_run_nothing(cli, project, arguments, message):
    run = cli("audit", project(MECHANISMS, *THREE), *arguments)
    assert (run.status, run.out) == (2, "")
    assert message in run.err


def test_replay_confirms_a_fault_until_it_is_mended(cli, project, tmp_path):
    saved = tmp_path / "elsewhere" / "report.json"
    cli("audit", project(MECHANISMS, *THREE[:2]), "--report", saved)
    again = cli("replay", saved, "--json", "--max-draws", "2000")
    assert (again.status, verdicts(again)) == (1, {"leaky": "violation"})
    assert "no witness to replay" in cli("replay", saved, "fine").err
    # What a replay prints can be replayed in turn.
    saved.write_text(again.out)
    project(MECHANISMS + "f = private")
    mended = cli("replay", saved, "--json", "--max-draws", "2000")
    assert (mended.status, verdicts(mended)) == (0, {"leaky": "none-found"})


def test_a_stored_report_replays_in_another_checkout(cli, tmp_path, monkeypatch):
    shutil.copytree(FORMATS.parents[1] / "examples" / "survey", tmp_path / "examples" / "survey")
    monkeypatch.chdir(tmp_path)
    run = cli("replay", FORMATS / "audit-run-1.json", "--json")
    assert verdicts(run) == {"smokers-by-region": "violation"}
    assert f"of the file {tmp_path / 'examples' / 'survey' / 'survey.py'}" in run.err


def test_a_report_saved_from_python_replays_on_a_named_function(cli, project, tmp_path):
    from dpspec.audit import audit, pairs

    saved = tmp_path / "report.json"
    saved.write_text(json.dumps(audit(len, pairs([([], [0])]), epsilon=1, seed=0).to_json()))
    assert "--mechanism" in cli("replay", saved).err
    project(MECHANISMS)
    assert cli("replay", saved, "--mechanism", f"{tmp_path / 'm.py'}:f").status == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "not valid JSON"),
        ("[]", "has no `format`"),
        ('{"format": 2, "audits": []}', "Upgrade dpspec"),
        ('{"format": 1, "claims": []}', "lists no `audits`"),
        ('{"format": 1, "audits": [3]}', "audit #1"),
        ('{"format": 1, "audits": [{"format": 1, "source": {}}]}', "audit #1, source"),
    ],
)
def test_replay_refuses_what_is_no_report(cli, tmp_path, text, message):
    (tmp_path / "report.json").write_text(text)
    run = cli("replay", tmp_path / "report.json")
    assert run.status == 2
    assert message in run.err


PROGRAM = """
import json, sys

for line in sys.stdin:
    request = json.loads(line)
    data, n = request["args"]["data"], request["args"]["n"]
    if sys.argv[1] == "dies" and data:
        sys.exit("out of luck")
    answer = {"error": "no"} if sys.argv[1] == "refuses" else {"result": [len(data)] * n}
    print(json.dumps({"id": request["id"], **answer}), flush=True)
"""


def test_a_program_is_audited_and_its_breakdown_is_no_output(cli, project, tmp_path):
    audits = [
        {
            "name": f'"{mode}"',
            "mechanism": None,
            "command": json.dumps([sys.executable, "m.py", mode]),
        }
        for mode in ("leaks", "dies", "refuses")
    ]
    run = cli("audit", project(PROGRAM, *audits), "--json", "--report", tmp_path / "report.json")
    assert list(verdicts(run).values()) == ["violation", "could-not-test", "could-not-test"]
    assert "out of luck" in run.json["audits"][1]["cause"]
    assert cli("replay", tmp_path / "report.json").status == 1


def test_batches_extractors_people_and_workers_reach_the_auditor(cli, project):
    code = """
    import os

    def rows(data, n):
        return [(len(data), os.getpid())] * n

    def many(output):
        return output[0] > 20
    """
    keys = {"mechanism": '"m.py:rows"', "extract": '"m.py:many"', "batched": "true", "workers": "2"}
    people = {"name": '"people"', "max_records_per_person": "30", "max_size": "1"}
    run = cli(
        "audit", project(code, keys | people, keys | {"name": '"rows"', "workers": "1"}), "--json"
    )
    assert verdicts(run) == {"people": "violation", "rows": "none-found"}


def test_the_starter_passes_and_catches_the_fault_that_it_suggests(cli, tmp_path):
    folder = tmp_path / "new"
    assert cli("init", folder).status == 0
    mechanism = folder / "mechanism.py"
    seeded = mechanism.read_text().replace("default_rng()", "default_rng(1)")
    mechanism.write_text(seeded)
    arguments = ["audit", folder / "audits.toml", "--seed", "0", "--max-seconds", "600"]
    assert cli(*arguments, "--max-draws", "20000").status == 0
    mechanism.write_text(seeded.replace("sensitivity = 1.0", "sensitivity = 1 / 2"))
    assert cli(*arguments).status == 1


@pytest.mark.parametrize("name", ["audits.toml", "mechanism.py"])
def test_init_never_overwrites(cli, tmp_path, name):
    (tmp_path / name).write_text("mine")
    run = cli("init", tmp_path)
    assert (run.status, [path.read_text() for path in tmp_path.iterdir()]) == (2, ["mine"])
    assert "nothing was written" in run.err
