"""`dpspec audit` on `command = [...]`: faults are found, and a broken program never passes."""

import json
import shutil
from pathlib import Path

import pytest

from dpspec.audit import audit as audit_function
from dpspec.audit import pairs
from dpspec.protocol import ProgramMechanism
from tests.porting.ports import program

EXAMPLE = Path(__file__).parents[2] / "examples" / "javascript"
COIN = "reply(result=[random.random() < 0.5 for _ in range(args['n'])])"


@pytest.fixture
def audit(cli, tmp_path):
    def run(body, records="{ type = 'float', min = 0, max = 1 }"):
        command = json.dumps(program(body, "import random; random.seed(0)"))
        (tmp_path / "audits.toml").write_text(
            f"[[audit]]\nname = 'program'\ncommand = {command}\nepsilon = 1\nrelation = 'replace'\n"
            f"records = {records}\nmax_draws = 40000\nmax_seconds = 600\nseed = 0\n"
        )
        done = cli("audit", tmp_path / "audits.toml", "--json")
        return done.status, done.json["audits"][0]["verdict"]

    return run


def test_a_program_that_ignores_its_data_passes(audit):
    assert audit(COIN) == (0, "none-found")


def test_a_leak_through_nan_alone_is_found(audit):
    body = (
        "reply(result=[{'$float': 'NaN'} if {'$float': 'NaN'} in args['data'] else 0] * args['n'])"
    )
    assert audit(body, "{ type = 'float', min = 0, max = 1, nan = true }") == (1, "violation")


@pytest.mark.parametrize(
    "body",
    [
        "reply(error='unknown op')",
        "reply(result=[0])",
        f"sys.exit(0) if request['id'] > 20 else {COIN}",
        f"print('debug', flush=True) if request['id'] > 20 else {COIN}",
    ],
    ids=["refuses", "too-few-outputs", "dies-later", "rubbish-later"],
)
def test_a_broken_program_could_not_be_tested(audit, body):
    assert audit(body) == (2, "could-not-test")


def test_a_breakdown_ends_an_audit_from_python_too():
    with ProgramMechanism(
        program("sys.exit(3) if args['data'] else reply(result=[0] * args['n'])")
    ) as mechanism:
        report = audit_function(mechanism, pairs([([], [1])]), epsilon=1, batched=True)
    assert report.verdict == "could-not-test" and "status 3" in report.cause


@pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")
def test_the_faulty_javascript_example_is_refuted(cli):
    done = cli("audit", EXAMPLE / "audits.toml", "faulty-sum", "--json", "--max-seconds", 600)
    assert (done.status, done.json["audits"][0]["verdict"]) == (1, "violation")
