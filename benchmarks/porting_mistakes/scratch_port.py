"""A temporary copy of the port, to plant mistakes in, build and test."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import attrs

from benchmarks.porting_mistakes.catalogue import PORT, Mistake


class ToolError(Exception):
    """The copy could not be built or tested, which says nothing about the mistake."""


@attrs.frozen
class ScratchPort:
    folder: Path

    @classmethod
    def copied_to(cls, folder: Path) -> "ScratchPort":
        shutil.copytree(PORT, folder, symlinks=True, ignore=shutil.ignore_patterns("dist"))
        return cls(folder)

    def install(self) -> None:
        self._run(["npm", "install", "--no-package-lock", "--no-audit", "--no-fund"])

    @contextmanager
    def planted(self, mistake: Mistake) -> Iterator[None]:
        path = self.folder / "src" / mistake.file
        source = path.read_text(encoding="utf-8")
        path.write_text(mistake.planted_in(source), encoding="utf-8")
        try:
            yield
        finally:
            path.write_text(source, encoding="utf-8")

    def build(self) -> None:
        """Checks types too: a mistake that the compiler stops would never reach `conform`."""
        allow_unused = ["--noUnusedLocals", "false", "--noUnusedParameters", "false"]
        self._run(["node", "node_modules/typescript/bin/tsc", "--incremental", *allow_unused])

    def conform(self, *options: str) -> dict[str, Any]:
        """The JSON report, whether the port passed or failed."""
        dpspec = str(Path(sys.executable).with_name("dpspec"))
        command = [dpspec, "conform", "--json", *options, "--", "node", "dist/serve.js"]
        report: dict[str, Any] = json.loads(self._run(command, statuses=(0, 1)))
        return report

    def _run(self, command: list[str], statuses: tuple[int, ...] = (0,)) -> str:
        try:
            done = subprocess.run(command, cwd=self.folder, capture_output=True, encoding="utf-8")
        except FileNotFoundError as error:
            raise ToolError(f"{command[0]} was not found. Install it, and run again.") from error
        if done.returncode not in statuses:
            raise ToolError(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
        return done.stdout
