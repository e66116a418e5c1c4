"""A library is a library however it is reached, and the user's own code never is one."""

import os
import subprocess
import sys
import venv

import pytest

from dpspec._values.objects import is_installed
from dpspec.audit._workers.project import Project

STEP = """
import numpy as np
from dpspec.audit import pairs
from dpspec.trace import trace

rng = np.random.default_rng()

def step(data):
    gradients = np.array(data, dtype=float).reshape(-1, 2)
    gradients = gradients / np.maximum(1, np.linalg.norm(gradients, axis=1, keepdims=True))
    value, noise = gradients.sum(0), rng.normal(0, 9, 2)
    return value + noise

report = trace(step, pairs([([], [(3.0, 4.0)])]), epsilon=1, delta=1e-5, seed=0, confirm=False)
print(report.verdict, [(each.file, each.line) for each in report.steps])
"""


def install(folder, name, *files):
    (info := folder / f"{name}-1.0.dist-info").mkdir(parents=True)
    (info / "RECORD").write_text("".join(f"{file},,\n" for file in files))


@pytest.mark.parametrize("name", ["site-packages", "dist-packages"])
def test_another_environment_holds_libraries_and_workers_are_told_of_it(
    tmp_path, monkeypatch, name
):
    assert is_installed(str(tmp_path / name / "library" / "core.py"))
    monkeypatch.syspath_prepend(tmp_path / name)
    assert str(tmp_path / name) in Project.here().search_path


def test_in_any_other_folder_only_what_was_installed_is_a_library(tmp_path, monkeypatch):
    install(tmp_path, "library", "library/core.py", "single.py", "shared/theirs.py")
    install(tmp_path, "mine", "__editable__.mine-1.0.pth")
    install(tmp_path, "damaged")
    (tmp_path / "damaged-1.0.dist-info" / "RECORD").write_bytes(b"\xff\0")
    monkeypatch.chdir(tmp_path)
    for file in ("library/core.py", "single.py", "shared/theirs.py"):
        assert is_installed(str(tmp_path / file))
    for file in ("mine/__init__.py", "train.py", "shared/mine.py", "tests/single.py"):
        assert not is_installed(str(tmp_path / file))
    assert not any(map(is_installed, ["<string>", "<stdin>", ""]))


@pytest.mark.skipif(os.name != "posix", reason="knows where a POSIX venv keeps its files")
def test_noise_is_followed_when_numpy_is_reached_through_a_pth_file(tmp_path):
    venv.create(tmp_path, symlinks=True)
    [own] = tmp_path.glob("lib/*/site-packages")
    (own / "others.pth").write_text("\n".join(sys.path))
    command = [tmp_path / "bin" / "python", "-I", "-c", STEP]
    run = subprocess.run(command, capture_output=True, text=True, timeout=100, check=False)
    assert run.stdout.startswith("within-claim [('<string>', "), run.stdout + run.stderr
