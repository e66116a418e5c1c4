"""Where an audited mechanism is. Reports keep this, so that they can be replayed."""

import contextlib
import os
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import attrs

from dpspec._calling.loading import load_callable, locate
from dpspec._files._outputs import files_of_command
from dpspec._files._text import is_stream
from dpspec._provenance import checkout_of
from dpspec.definitions import InputError
from dpspec.protocol import ProgramMechanism


@attrs.frozen(kw_only=True)
class Source:
    """A Python function or a command, named from the audit file's `folder`.

    `relative_folder` is the same place as seen from where dpspec ran, so that a report made in
    one checkout replays the code of another. In a stored report `folder` is relative too, to the
    report's own file; early reports have it absolute.
    """

    mechanism: str | None = None
    command: list[str] | None = None
    extract: str | None = None
    folder: str = "."
    relative_folder: str = "."

    def __attrs_post_init__(self) -> None:
        if (self.mechanism is None) == (self.command is None):
            raise InputError(
                'give one of `mechanism`, as "file.py:name", and `command`, as ["node", "mean.js"].'
            )
        if self.command is not None and not (self.command and self.command[0]):
            raise InputError("`command` names no program. List the program and its arguments.")

    def __str__(self) -> str:
        return self.mechanism or shlex.join(self.command or [])

    def placed_in(self, folder: Path) -> "Source":
        """Return this source as named from `folder`, or raise an error if its files are missing."""
        for reference in (self.mechanism, self.extract):
            if reference is not None:
                locate(reference, folder)
        absolute = folder.resolve()
        return attrs.evolve(
            self, folder=str(absolute), relative_folder=_relative_path(Path(), absolute)
        )

    def found_again(self, report: Path) -> "Source":
        """Return the source in the first place that has its code, the nearest checkout first."""
        beside = Path(os.path.realpath(report)).parent
        places = [
            Path(self.relative_folder),
            beside / self.folder,
            beside / self.relative_folder,
            (checkout_of(Path()) or Path()) / self.relative_folder,
            report.parent,
            Path(),
        ]
        existing = [place for place in places if os.path.isdir(place)]  # noqa: PTH112
        return self.placed_in(next(filter(self._has_code_in, existing), existing[0]))

    def _has_code_in(self, folder: Path) -> bool:
        place = (self.mechanism or "").rpartition(":")[0].strip()
        package = place.partition(".")[0]
        names = self.command or [place, package, f"{package}.py"]
        return any(os.path.lexists(folder / name) for name in names if not Path(name).is_absolute())

    def files(self) -> list[Path]:
        """Return the files that it names. Any word of a command may be one."""
        folder = Path(self.folder)
        places = [locate(name, folder)[0] for name in (self.mechanism, self.extract) if name]
        named = [place for place in places if isinstance(place, Path)]
        return named + files_of_command(self.command or [], folder)

    def what_runs(self) -> str:
        """Say what code `loaded` runs, without running any."""
        parts = [self._located(name) for name in (self.mechanism, self.extract) if name]
        if self.command:
            parts.insert(0, f"the command `{shlex.join(self.command)}` in {self.folder}")
        return ", and ".join(parts)

    def _located(self, reference: str) -> str:
        place, name = locate(reference, Path(self.folder))
        if isinstance(place, Path):
            return f"{name} of the file {place}"
        return f"{name} of the module {place}, from {self.folder}, from here or as installed"

    def to_json(self, report: Path | None) -> dict[str, Any]:
        """Return the source as the file `report` stores it, or as stdout does."""
        destination = Path(os.path.realpath(report or "/dev/stdout"))
        is_a_file = destination.is_file() if report is None else not is_stream(report)
        stored = attrs.evolve(
            self,
            mechanism=self.mechanism and self._from_folder(self.mechanism),
            extract=self.extract and self._from_folder(self.extract),
            command=self.command and [self._from_folder(word) for word in self.command],
            folder=_relative_path(destination.parent if is_a_file else Path(), Path(self.folder)),
        )
        return attrs.asdict(stored, filter=lambda _, value: value is not None)

    def _from_folder(self, word: str) -> str:
        """Make a path relative if it moves with the folder. Replay needs any other as it is."""
        folder = Path(self.folder)
        project = checkout_of(folder) or folder
        if not (project.name and Path(word).is_relative_to(project)) or ".." in Path(word).parts:
            return word
        path = _relative_path(folder, Path(word))
        return path if path.startswith("../") else f"./{path}"

    @contextlib.contextmanager
    def loaded(self, reply_seconds: float) -> Iterator[dict[str, Any]]:
        """Run the user's code, and give what `audit` needs of it as keyword arguments."""
        folder = Path(self.folder)
        extract = None if self.extract is None else load_callable(self.extract, folder)
        if self.mechanism is not None:
            yield {"mechanism": load_callable(self.mechanism, folder), "extract": extract}
            return
        with ProgramMechanism(self.command or [], folder=folder, timeout=reply_seconds) as program:
            yield {"mechanism": program, "extract": extract}


def _relative_path(start: Path, end: Path) -> str:
    try:
        return Path(os.path.relpath(end, start)).as_posix()
    except ValueError:  # It is on another drive.
        return end.as_posix()
