"""What a trace found, as plain values that can be stored and read back."""

import math
from typing import Any, Literal

import attrs

from dpspec import audit
from dpspec._claim.claim import PrivacyClaim
from dpspec._values.records import identity
from dpspec.trace._core.kinds import Family, FindingKind, Verdict

from .storing import read_report, stored_report
from .words import report_words


@attrs.frozen
class Place:
    """A line of source code. `file` is relative to the working folder, or as it is imported."""

    file: str
    line: int
    function: str = ""
    source: str = ""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@attrs.frozen(kw_only=True)
class Step:
    """One addition of noise, one weighted choice or one declared step, on the reported pair.

    `file` and `line` are the user's own, and `stack` has every line on the way, innermost first.
    `shift` is how far the value moved: in L1 under Laplace noise, in L2 under Gaussian noise, as
    the largest log-ratio for a choice, and in its own norm for a declared step. `scale` is the
    Laplace scale, the standard deviation or the declared sensitivity, and the least if it varies.
    `loss` is this step's part of the report's `spent`; the parts add up to it. `size` counts the
    numbers released. In a long run an entry stands for `count` steps, with their largest shift.
    `rate` is the chance that Poisson sampling draws the differing record for it.
    """

    file: str
    line: int
    noise: Family
    scale: float | None
    shift: float
    loss: float
    size: int = 1
    count: int = 1
    rate: float | None = None
    stack: tuple[Place, ...] = ()


@attrs.frozen(kw_only=True)
class Finding:
    """A way in which the data escapes the noise.

    `file` and `line` are the likeliest place to mend. `way` has the other lines involved.
    """

    kind: FindingKind
    file: str
    line: int
    message: str
    advice: str
    way: tuple[Place, ...] = ()


@attrs.frozen(kw_only=True)
class Report:
    """The result of a trace. `str(report)` says it in words.

    `epsilon` is the largest composed loss on any pair tried, at `delta`. It is infinite if the
    data escaped the noise or nothing could be traced. `spent` is what the `steps` compose to and
    `allowed` what the claim allows, both in `unit`: "epsilon" at `delta`, "rho" or "mu".

    `pair` is the worst pair of datasets, as lists of records. `findings` are set for "uncovered"
    and `cause` for "could-not-trace". `confirmation` is the statistical audit of a failing pair.
    `assumed` says what the verdict takes on trust, and `not_covered` what it says nothing about.
    `date` is when it ended, in UTC, and `commit` is that of the mechanism's git checkout.
    """

    name: str
    verdict: Verdict
    claim: PrivacyClaim
    relation: str
    domain: str
    epsilon: float = math.inf
    delta: float = 0.0
    unit: Literal["epsilon", "rho", "mu"] = "epsilon"
    spent: float = 0.0
    allowed: float = 0.0
    steps: tuple[Step, ...] = ()
    pair: tuple[list[Any], list[Any]] | None = attrs.field(default=None, eq=identity)
    findings: tuple[Finding, ...] = ()
    cause: str | None = None
    confirmation: audit.Report | None = attrs.field(default=None, repr=False)
    assumed: tuple[str, ...] = ()
    not_covered: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    pairs: int = 0
    calls: int = 0
    largest: int = 0
    seconds: float = 0.0
    interrupted: bool = False
    versions: dict[str, str] = attrs.field(factory=dict, hash=False)
    seed: int | None = None
    date: str | None = None
    commit: str | None = None

    def __str__(self) -> str:
        return report_words(self)

    def to_json(self) -> dict[str, Any]:
        """Return the report as strict JSON, which `from_json` reads in every later release."""
        return stored_report(self)

    @classmethod
    def from_json(cls, document: object, *, where: str = "The document") -> "Report":
        """Return a stored report; `where` is what an error calls the document."""
        return read_report(document, cls, where)
