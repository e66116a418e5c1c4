import subprocess
import sys

from tests.project.surface import recorded, surface


def test_nothing_released_is_taken_away():
    assert recorded() - surface() == set()


def test_nothing_becomes_public_by_accident():
    assert surface() - recorded() == set(), "If meant, run: python -m tests.project.surface"


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "dpspec.cli", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"attrs", "hypothesis", "numpy", "rich", "scipy"}


def test_an_unknown_command_gets_a_suggestion(cli):
    run = cli("verfy")
    assert run.status == 2
    assert "Did you mean 'verify'?" in run.err
