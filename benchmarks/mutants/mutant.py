"""A planted fault, and a copy of the source to plant it in."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import attrs

ROOT = Path(__file__).resolve().parents[2]
PORTIONS = ("spec", "impl", "proofs_checks")

# A fault can make a loop endless, which catches nothing. The whole ledger takes far less.
_MAX_SECONDS = 1800


@attrs.frozen
class Mutant:
    """The fault of writing `new` for `old` in the file `path`, under `portion`/dpspec.

    The `suspects` are the rows of the ledger that the fault must each refute. In the auditor,
    the tracer and the certifier's refusals they are the files of tests, one of which must catch it.
    """

    name: str
    path: str
    old: str
    new: str
    suspects: tuple[str, ...]
    portion: str = "impl"

    def file(self, root: Path) -> Path:
        """Return the file to change in the source tree at `root`."""
        return root / self.portion / "dpspec" / self.path

    def applied_to(self, source: str) -> str:
        """Return `source` with the fault in it."""
        if (count := source.count(self.old)) != 1:
            raise ValueError(
                f"{self.name}: {self.old!r} occurs {count} times in {self.path}, not once. "
                "Update it in benchmarks/mutants/."
            )
        return source.replace(self.old, self.new)


Faults = Mapping[str, Sequence[tuple[str, str, str, str]]]
"""For each file: the fault, the right text, the wrong text, and the rows that it must refute."""


def mutants(faults: Faults, *, portion: str = "impl") -> list[Mutant]:
    """Return the faults of a table."""
    return [
        Mutant(name, path, old, new, tuple(suspects.split()), portion)
        for path, listed in faults.items()
        for name, old, new, suspects in listed
    ]


@attrs.frozen
class Copy:
    """A copy of the source in the folder `root`."""

    root: Path

    @classmethod
    def made_in(cls, root: Path) -> "Copy":
        """Copy the three portions of the package into `root`."""
        for portion in PORTIONS:
            source, target = ROOT / portion / "dpspec", root / portion / "dpspec"
            shutil.copytree(source, target, ignore=shutil.ignore_patterns("__pycache__"))
        return cls(root)

    @contextlib.contextmanager
    def planted(self, mutant: Mutant) -> Iterator[None]:
        """Hold the fault in the copy for the length of the block."""
        file = mutant.file(self.root)
        original = file.read_text(encoding="utf-8")
        _rewrite(file, mutant.applied_to(original))
        try:
            yield
        finally:
            _rewrite(file, original)

    def unexpected(self, ids: Sequence[str]) -> dict[str, str]:
        """Run `dpspec verify` on the copy. Return each claim's status, where it is unexpected."""
        run = self._python("dpspec.cli", "verify", "--json", *ids)
        if run.returncode not in (0, 1) or not run.stdout:
            raise RuntimeError(f"dpspec verify did not finish:\n{run.stderr}")
        claims = json.loads(run.stdout)["claims"]
        return {c["id"]: c["status"] for c in claims if c["status"] != c["expected"]}

    def failing_test(self, files: Sequence[str]) -> str | None:
        """Run these files of the checkout's tests on the copy, and name the first that fails."""
        paths = [str(ROOT / file) for file in files]
        run = self._python("pytest", "--exitfirst", "--tb=no", "-p", "no:cacheprovider", *paths)
        failed = re.search(r"^FAILED \S*::(\w+)", run.stdout, re.MULTILINE)
        if run.returncode and not failed:
            raise RuntimeError(f"pytest did not finish:\n{run.stdout}{run.stderr}")
        return failed[1] if failed else None

    def _python(self, module: str, *arguments: str) -> subprocess.CompletedProcess[str]:
        path = os.pathsep.join(str(self.root / portion) for portion in PORTIONS)
        return subprocess.run(
            [sys.executable, "-m", module, *arguments],
            cwd=self.root,
            env=os.environ | {"PYTHONPATH": path},
            capture_output=True,
            encoding="utf-8",
            timeout=_MAX_SECONDS,
        )


def _rewrite(file: Path, source: str) -> None:
    file.write_text(source, encoding="utf-8")
    # Python would trust bytecode from a file of the same size that was written in the same second.
    for compiled in file.parent.glob(f"__pycache__/{file.stem}.*"):
        compiled.unlink()
