"""Knowledge of a library is in its adapter, which costs nothing until that library is used."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from dpspec import _registry

ROOT = Path(__file__).parents[2]
SOURCE = ROOT / "proofs_checks/dpspec"
OURS = {each.library: each for each in _registry.registered() if each.is_ours}
# The cores themselves are written with these.
DEPENDENCIES = {"numpy", "scipy", "attr", "attrs", "random", "dpspec.mechanisms"}
OTHERS = {"scikit", "pytest", "pyarrow", "jax", "tensorflow", "transformers", "opendp", "pydp"}
NAMED = re.compile("|".join(sorted(OURS.keys() - DEPENDENCIES | OTHERS)), re.IGNORECASE)


def test_the_cores_name_no_other_library():
    files = [
        path for core in ("trace", "audit") for path in (SOURCE / core / "_core").rglob("*.py")
    ]
    naming = {file.name for file in files if NAMED.search(file.read_text(encoding="utf-8"))}
    assert len(files) > 30 and NAMED.search("# As PyTorch does.")
    assert naming == set()  # It still reads libraries' values itself.


def test_the_pinned_releases_are_among_those_tested():
    lists = ("constraints.txt", "constraints-oldest.txt", "tests/libraries.txt", "Makefile")
    text = " ".join((ROOT / name).read_text(encoding="utf-8") for name in lists)
    modules = {"scikit-learn": "sklearn", "pytest": "_pytest"}
    pins = [(modules.get(n, n), r) for n, r in re.findall(r"([\w-]+)==(\d+\.\d+)", text)]
    assert {"numpy", "pandas", "torch", "opacus", "diffprivlib"} <= dict(pins).keys()
    assert [(n, r) for n, r in pins if n in OURS and r not in OURS[n].tested_with] == []


def test_the_manual_gives_the_tested_releases():
    page = (ROOT / "docs/libraries.md").read_text(encoding="utf-8")
    rows = dict(re.findall(r"^\| `([\w.]+)` \| ([\d., ]+) \|", page, re.MULTILINE))
    assert rows == {name: ", ".join(OURS[name].tested_with) for name in rows}
    assert {name for name, each in OURS.items() if each.follow or each.accountants} <= rows.keys()


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("list(loaded())", {"numpy", "dpspec.trace"}),
        ("registered(); generators()", {"dpspec.trace", *OURS.keys() - DEPENDENCIES}),
    ],
)
def test_asking_for_adapters_imports_neither_their_libraries_nor_the_tracer(code, absent):
    script = f"import sys; from dpspec._registry import *; {code}; print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script], check=True, capture_output=True, text=True
    )
    assert not absent.intersection(done.stdout.split())
