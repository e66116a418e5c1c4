"""What an audit found, as plain values that can be stored, read back and said in words."""

from typing import Any, ClassVar, Self

import attrs

from dpspec._claim.claim import PrivacyClaim
from dpspec._files._text import printable
from dpspec._reports.record import ABSENT_BY_DEFAULT, BaseReport, Storable
from dpspec._reports.wording import (
    labelled,
    lower_bound_words,
    opening_lines,
    pair_lines,
    percent,
    tried_words,
)
from dpspec._values.frames import FrameType, decoded_frame, frame_source
from dpspec._values.record_source import SourceWriter
from dpspec._values.records import identity
from dpspec.audit._core.event import Event
from dpspec.audit._core.verdict import Verdict
from dpspec.definitions import InputError

NO_VIOLATION = "No test refuted the claim, but that does not prove it. This test came closest:"
FLOAT_BITS_ADVICE = (
    "This leak is in the low bits of a float: which floats can come out depends on the input. "
    "It is a real leak, and nearly all textbook noise has it, including numpy's. To fix it, use a "
    "sampler made for privacy, or integer noise. To audit the mechanism as if floats were real "
    "numbers, pass float_bits=False."
)


@attrs.frozen
class Witness(Storable):
    """Neighbours and an event, with how often it happened in `draws` fresh draws on each.

    The counts show that ln((Pr[event | first] - delta) / Pr[event | second]) ≥ `epsilon_lower`,
    or else the bound is 0. The claim implies (`epsilon`, `delta`)-DP, and so is refuted if
    `epsilon_lower` > `epsilon`. If the mechanism got data frames, `first` and `second` are their
    rows, and `frame.build(first)` is the frame.
    """

    _called: ClassVar[str] = "witness"

    first: list[Any] = attrs.field(eq=identity)
    second: list[Any] = attrs.field(eq=identity)
    event: Event
    first_hits: int
    second_hits: int
    draws: int
    epsilon_lower: float
    epsilon: float
    delta: float
    frame: FrameType | None = attrs.field(default=None, metadata=ABSENT_BY_DEFAULT)

    def __attrs_post_init__(self) -> None:
        counts = self.first_hits, self.second_hits
        if self.draws < 1 or not all(0 <= hits <= self.draws for hits in counts):
            raise InputError(f"{counts} hits cannot come from {self.draws} draws. Audit it again.")

    @property
    def refutes(self) -> bool:
        return self.epsilon_lower > self.epsilon

    @classmethod
    def from_json(cls, document: object, *, where: str = "The document") -> Self:
        """Return a stored witness; `where` is what an error calls the document."""
        witness = super().from_json(document, where=where)
        _check_frame(witness, where)
        return witness


@attrs.frozen
class Bin:
    """How many of the plotted outputs on each input fell in one range of values."""

    label: str
    first: int
    second: int
    in_event: bool


@attrs.frozen
class Plot:
    """Both distributions of the quantity `label`, on which the event is defined.

    `measured` and `claimed` are points (false positive rate, false negative rate) of tests that
    answer "first input" on a set of outputs. The measured ones are estimates, not bounds.
    """

    label: str
    bins: tuple[Bin, ...]
    measured: tuple[tuple[float, float], ...]
    claimed: tuple[tuple[float, float], ...]


@attrs.frozen
class Progress:
    """How far an audit has come. `fraction` is the share of its budget spent."""

    phase: str
    fraction: float
    draws: int
    seconds: float
    pairs: int
    epsilon_lower: float


@attrs.frozen(kw_only=True)
class Report(BaseReport):
    """The result of an audit. `str(report)` says it in words.

    If the claim is true, the verdict is "violation" with probability at most 1 - `confidence`.
    "none-found" proves nothing: `detectable` says how large a leak would have shown, and `reach`
    is the least probability at which an output that is impossible on the neighbour would have.

    `witness` is set for a violation, `cause` for "could-not-test", and `closest` is the test
    that came nearest when there is no violation. `draws` counts every output asked for, and
    `inputs` the datasets tried. `extracted` says that the outputs went through an `extract`.
    """

    _called: ClassVar[str] = "audit report"

    verdict: Verdict
    epsilon_lower: float
    confidence: float
    draws: int
    seconds: float
    witness: Witness | None = None
    closest: Witness | None = None
    inputs: int = 0
    detectable: str | None = None
    reach: float | None = None
    plot: Plot | None = attrs.field(default=None, repr=False)
    float_bits: bool = True
    batched: bool = False
    extracted: bool = attrs.field(default=False, metadata=ABSENT_BY_DEFAULT)

    def __str__(self) -> str:
        lines = opening_lines(self)
        if self.witness is not None:
            lines += _witness_lines(self.witness, self.confidence)
            if self.witness.event.float_bits:
                lines.append(f"  {FLOAT_BITS_ADVICE}")
        if self.closest is not None:
            lines += [f"  {NO_VIOLATION}", *_witness_lines(self.closest, self.confidence)]
        if self.detectable is not None:
            lines.append(f"  {self.detectable}")
        lines.append(f"  Tried {tried_words(self, self.draws, 'draw')}.")
        lines += labelled("note", self.notes) + labelled("warning", self.warnings)
        return "\n".join(map(printable, lines))

    @classmethod
    def from_json(cls, document: object, *, where: str = "The document") -> Self:
        """Return a stored report; `where` is what an error calls the document."""
        report = super().from_json(document, where=where)
        _check_frame(report.witness, where)
        _check_frame(report.closest, where)
        return report


def hits_words(witness: Witness) -> str:
    return (
        f"{witness.first_hits:,} times on the first and {witness.second_hits:,} on the second, "
        f"in {witness.draws:,} fresh draws on each"
    )


def conclusion_words(witness: Witness, confidence: float) -> str:
    bound = lower_bound_words(witness.epsilon_lower, witness.epsilon, witness.delta)
    allowed = f"where the claim allows {witness.epsilon:.4g}"
    return f"epsilon >= {bound} with {percent(confidence)} confidence, {allowed}"


def _witness_lines(witness: Witness, confidence: float) -> list[str]:
    inputs = pair_lines(witness.first, witness.second, as_table=witness.frame is not None)
    return [
        *(f"  {line}" for line in inputs),
        f"  event:  {witness.event}",
        f"  It happened {hits_words(witness)}.",
        f"  So {conclusion_words(witness, confidence)}.",
    ]


def _check_frame(witness: Witness | None, where: str) -> None:
    """Refuse a stored witness whose rows do not fit its columns."""
    try:
        if witness and witness.frame:
            decoded_frame(witness.frame, witness.first + witness.second)
    except InputError as error:
        raise InputError(f"{where}: {error}") from None


def repeating_snippet(report: Report, witness: Witness, mechanism: str, *, extract: bool) -> str:
    """Return Python that audits the witness's pair again, and says what must be filled in."""
    claim, remarks = report.claim, []
    if claim.curve or claim.renyi:
        claim = PrivacyClaim(witness.epsilon, witness.delta)
        remarks.append("# Of the claimed curve, this is the point that was refuted.")
    stated = {
        "epsilon": claim.epsilon,
        "delta": claim.delta or None,
        "rho": claim.rho,
        "mu": claim.mu,
    }
    keywords = [f"{name}={value!r}" for name, value in stated.items() if value is not None]
    writer = SourceWriter()
    first, second = (
        writer.dataset(rows) if witness.frame is None else frame_source(witness.frame, rows, writer)
        for rows in (witness.first, witness.second)
    )
    blanks = []
    if mechanism == "mechanism":
        blanks.append("set `mechanism` to the function, lambda or object that was audited")
    if not witness.event.float_bits:
        keywords.append("float_bits=False")
    if report.batched:
        keywords.append("batched=True")
    if extract:
        keywords.append("extract=extract")
        blanks.append("set `extract` to the function that was passed as extract")
    return "\n".join(
        [
            *sorted(writer.imports),
            "from dpspec.audit import assert_private, pairs",
            *(f"# Fill in: {blank}." for blank in [*blanks, *sorted(writer.blanks)]),
            *remarks,
            f"first = {first}",
            f"second = {second}",
            f"assert_private({mechanism}, pairs([(first, second)]), {', '.join(keywords)})",
        ]
    )
