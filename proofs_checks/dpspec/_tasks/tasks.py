"""One audit, replay or trace, as plain values that can be sent to a child process."""

import abc
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import attrs

from dpspec._claim.claim import PrivacyClaim
from dpspec._provenance import stamp, without_folders
from dpspec.audit._api import audit, replay
from dpspec.audit._options import Options
from dpspec.audit._report.report import Progress, Report

from .inputs import Inputs
from .source import Source

_GRACE_SECONDS = 20.0
# About a year: the timers take no infinity.
_LONGEST_SECONDS = 3e7

R = TypeVar("R")


@attrs.frozen(kw_only=True)
class Task(abc.ABC, Generic[R]):
    """Work that gives a report of type R. `kind` is its name in documents and messages."""

    kind: ClassVar[str]

    name: str
    source: Source
    claim: PrivacyClaim
    options: Options

    @property
    def time_limit(self) -> float:
        """The seconds without progress after which it hangs, in code that cannot be interrupted."""
        return min(self.options.max_seconds + _GRACE_SECONDS, _LONGEST_SECONDS)

    def obstacle(self) -> str | None:
        """Say why there is no use in starting its process, if so."""
        return None

    @abc.abstractmethod
    def run(self, loaded: dict[str, Any], progress: Callable[[Progress], None]) -> R:
        """Return the report on the `mechanism` and `extract` that the source has loaded."""

    @abc.abstractmethod
    def report(self, document: object) -> R:
        """Return the report that its process sent as JSON."""

    @abc.abstractmethod
    def untested(self, cause: str, progress: dict[str, Any], *, interrupted: bool) -> R:
        """Return the report of this task when its process gave none."""

    def stamp(self) -> dict[str, Any]:
        """Return the date, and the commit of the audit file's checkout."""
        return stamp(Path(self.source.folder))


@attrs.frozen(kw_only=True)
class _Sampling(Task[Report]):
    kind: ClassVar[str] = "audit"

    @abc.abstractmethod
    def scope(self) -> tuple[str, str]:
        """Return the relation and the domain, in words."""

    def report(self, document: object) -> Report:
        return attrs.evolve(Report.from_json(document), **self.stamp())

    def untested(self, cause: str, progress: dict[str, Any], *, interrupted: bool) -> Report:
        relation, domain = self.scope()
        return Report(
            name=self.name,
            verdict="could-not-test",
            epsilon_lower=0.0,
            claim=self.claim,
            relation=relation,
            domain=domain,
            confidence=self.options.confidence,
            draws=progress.get("draws", 0),
            seconds=progress.get("seconds", 0.0),
            cause=without_folders(cause),
            interrupted=interrupted,
            float_bits=self.options.float_bits,
            batched=self.options.batched,
            seed=self.options.seed,
            **self.stamp(),
        )


@attrs.frozen(kw_only=True)
class Audit(_Sampling):
    inputs: Inputs

    def run(self, loaded: dict[str, Any], progress: Callable[[Progress], None]) -> Report:
        keywords = loaded | self.claim.stated() | attrs.asdict(self.options)
        return audit(domain=self.inputs.domain(), name=self.name, progress=progress, **keywords)

    def scope(self) -> tuple[str, str]:
        domain = self.inputs.domain()
        return domain.relation, str(domain)


@attrs.frozen(kw_only=True)
class Replay(_Sampling):
    saved: Report

    def run(self, loaded: dict[str, Any], progress: Callable[[Progress], None]) -> Report:
        keywords = loaded | attrs.asdict(self.options)
        del keywords["float_bits"]  # The saved event settles it.
        return replay(report=self.saved, progress=progress, **keywords)

    def scope(self) -> tuple[str, str]:
        return self.saved.relation, self.saved.domain
