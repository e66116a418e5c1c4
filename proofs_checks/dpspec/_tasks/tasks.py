"""One audit, replay or trace, as plain values that can be sent to a child process."""

import abc
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

import attrs

from dpspec._claim.claim import PrivacyClaim
from dpspec._provenance import stamp, without_folders
from dpspec._reports.record import BaseReport
from dpspec.audit import Report, audit, replay
from dpspec.audit._options import Options
from dpspec.audit._report.report import Progress

from .inputs import Inputs
from .source import Source

_GRACE_SECONDS = 20.0
# About a year: the timers do not accept infinity.
_LONGEST_SECONDS = 3e7
_ONLY_TRACED = (
    "An audit cannot leave a record out of a sample, as public_size = true asks. Use `dpspec "
    'trace`. If the mechanism does not sample, relation = "replace" claims the same.'
)


@attrs.frozen(kw_only=True)
class Task(abc.ABC):
    """A check of one mechanism. `kind` is its name in documents and messages.

    `relation` and `domain` are in words. The defaults here are those of an audit.
    """

    kind: ClassVar[str] = "audit"
    report_type: ClassVar[type[BaseReport]] = Report

    name: str
    source: Source
    claim: PrivacyClaim
    relation: str
    domain: str
    options: Options

    @property
    def time_limit(self) -> float:
        """The seconds without progress after which its process counts as hung."""
        return min(self.options.max_seconds + _GRACE_SECONDS, _LONGEST_SECONDS)

    def obstacle(self) -> str | None:
        """Return the reason why it cannot be run at all, if there is one."""
        return None

    @abc.abstractmethod
    def run(self, loaded: dict[str, Any], progress: Callable[[Progress], None]) -> BaseReport:
        """Return the report on the `mechanism` and `extract` that the source has loaded."""

    def report(self, document: object) -> BaseReport:
        """Return the report that its process sent as JSON."""
        return self._stamped(self.report_type.from_json(document))

    def untested(self, cause: str, progress: dict[str, Any], *, interrupted: bool) -> BaseReport:
        """Return the report of this task when its process gave none."""
        report = self.report_type(
            name=self.name,
            claim=self.claim,
            relation=self.relation,
            domain=self.domain,
            cause=without_folders(cause),
            interrupted=interrupted,
            seconds=progress.get("seconds", 0.0),
            seed=self.options.seed,
            **self.untested_fields(progress),
        )
        return self._stamped(report)

    def untested_fields(self, progress: dict[str, Any]) -> dict[str, Any]:
        """Return the verdict of that report, and the fields that only its type has."""
        settings = ("confidence", "float_bits", "batched")
        own = {"verdict": "could-not-test", "epsilon_lower": 0.0, "draws": progress.get("draws", 0)}
        return own | {key: getattr(self.options, key) for key in settings}

    def _stamped(self, report: BaseReport) -> BaseReport:
        """Set the date, and the commit of the audit file's checkout."""
        origin = stamp(Path(self.source.folder))
        return attrs.evolve(report, date=origin["date"], commit=origin["commit"])


@attrs.frozen(kw_only=True)
class Audit(Task):
    inputs: Inputs
    certified: bool = False
    """Only a trace of the same entry uses it."""
    public_size: bool = False

    def obstacle(self) -> str | None:
        return _ONLY_TRACED if self.public_size else None

    def run(self, loaded: dict[str, Any], progress: Callable[[Progress], None]) -> Report:
        keywords = loaded | self.claim.stated() | attrs.asdict(self.options)
        return audit(domain=self.inputs.domain(), name=self.name, progress=progress, **keywords)


@attrs.frozen(kw_only=True)
class Replay(Task):
    saved: Report

    def run(self, loaded: dict[str, Any], progress: Callable[[Progress], None]) -> Report:
        keywords = loaded | attrs.asdict(self.options)
        del keywords["float_bits"]  # The saved event settles it.
        return replay(report=self.saved, progress=progress, **keywords)
