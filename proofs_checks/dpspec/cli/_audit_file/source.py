"""Where an audited mechanism is. Reports keep this, so that they can be replayed."""

import contextlib
import os
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import attrs

from dpspec.cli._load import load_callable, locate
from dpspec.definitions import InputError
from dpspec.protocol import ProgramMechanism


@attrs.frozen(kw_only=True)
class Source:
    """A Python function or a command, named from the audit file's `folder`.

    `relative_folder` is the same place as seen from where dpspec ran, so that a report made in
    one checkout replays the code of another.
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
        try:
            relative = Path(os.path.relpath(absolute))
        except ValueError:  # It is on another drive.
            relative = absolute
        return attrs.evolve(self, folder=str(absolute), relative_folder=relative.as_posix())

    def found_again(self, report_folder: Path) -> "Source":
        """Return the source in the first place that has its code: here, as saved, by the report."""
        places = [Path(self.relative_folder), Path(self.folder), report_folder, Path()]
        existing = [place for place in places if os.path.isdir(place)]  # noqa: PTH112
        return self.placed_in(next(filter(self._has_code_in, existing), existing[0]))

    def _has_code_in(self, folder: Path) -> bool:
        place = (self.mechanism or "").rpartition(":")[0].strip()
        package = place.partition(".")[0]
        names = self.command or [place, package, f"{package}.py"]
        return any(os.path.lexists(folder / name) for name in names if not Path(name).is_absolute())

    def to_json(self) -> dict[str, Any]:
        return attrs.asdict(self, filter=lambda _, value: value is not None)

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
