"""What an audit found, as plain values that can be stored, read back and said in words."""

from typing import Any, TypeVar

import attrs

from dpspec._claim.claim import PrivacyClaim
from dpspec._files import check_format, printable, structure
from dpspec._reports.pair_words import pair_lines
from dpspec._reports.wording import FLOAT_BITS_ADVICE, bound_words, dataset_words, percent
from dpspec._values.frames import FrameType, decoded_frame
from dpspec._values.records import decode, encode, identity
from dpspec.audit._core.event import Event
from dpspec.audit._core.verdict import Verdict
from dpspec.definitions import InputError

FORMAT = 1

T = TypeVar("T", bound=attrs.AttrsInstance)


@attrs.frozen
class Witness:
    """Neighbours and an event, with how often it happened in `draws` fresh draws on each.

    The counts show that ln((Pr[event | first] - delta) / Pr[event | second]) ≥ `epsilon_lower`,
    or else the bound is 0. The claim implies (`epsilon`, `delta`)-DP, and so is refuted if
    `epsilon_lower` > `epsilon`. If the mechanism got data frames, `first` and `second` are their
    rows, and `frame.build(first)` is the frame.
    """

    first: list[Any] = attrs.field(eq=identity)
    second: list[Any] = attrs.field(eq=identity)
    event: Event
    first_hits: int
    second_hits: int
    draws: int
    epsilon_lower: float
    epsilon: float
    delta: float
    frame: FrameType | None = None

    def __attrs_post_init__(self) -> None:
        counts = self.first_hits, self.second_hits
        if self.draws < 1 or not all(0 <= hits <= self.draws for hits in counts):
            raise InputError(f"{counts} hits cannot come from {self.draws} draws. Audit it anew.")

    @property
    def refutes(self) -> bool:
        return self.epsilon_lower > self.epsilon

    def to_json(self) -> dict[str, Any]:
        """Return the witness as strict JSON, which `from_json` reads in every later release."""
        return {"format": FORMAT, **_plain(self)}

    @classmethod
    def from_json(cls, document: object, *, where: str = "The document") -> "Witness":
        """Return a stored witness; `where` is what an error calls the document."""
        return _decoded(_read(document, cls, where, "witness"), where)


@attrs.frozen
class Bin:
    """How many of the plotted outputs on each input fell in one stretch of values."""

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
class Report:
    """The result of an audit. `str(report)` says it in words.

    If the claim is true, the verdict is "violation" with probability at most 1 - `confidence`.
    "none-found" proves nothing: `detectable` says how large a leak would have shown, and `reach`
    is the least probability at which an outcome that the neighbour never gives would have.

    `witness` is set for a violation, `cause` for "could-not-test", and `closest` is the test
    that came nearest when there is no violation. `draws` counts every output asked for. `inputs`
    and `pairs` count those tried, and `largest` is the length of the longest input.
    `date` is when it ended, in UTC, and `commit` is that of the mechanism's git checkout.
    `extracted` says that the outputs went through an `extract`.
    """

    name: str
    verdict: Verdict
    epsilon_lower: float
    claim: PrivacyClaim
    relation: str
    domain: str
    confidence: float
    draws: int
    seconds: float
    witness: Witness | None = None
    closest: Witness | None = None
    cause: str | None = None
    interrupted: bool = False
    inputs: int = 0
    pairs: int = 0
    largest: int = 0
    detectable: str | None = None
    reach: float | None = None
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    versions: dict[str, str] = attrs.field(factory=dict, hash=False)
    plot: Plot | None = attrs.field(default=None, repr=False)
    float_bits: bool = True
    batched: bool = False
    seed: int | None = None
    date: str | None = None
    commit: str | None = None
    extracted: bool = False

    def __str__(self) -> str:
        return report_words(self)

    def to_json(self) -> dict[str, Any]:
        """Return the report as strict JSON, which `from_json` reads in every later release."""
        return {"format": FORMAT, **_plain(self)}

    @classmethod
    def from_json(cls, document: object, *, where: str = "The document") -> "Report":
        """Return a stored report; `where` is what an error calls the document."""
        report = _read(document, cls, where, "audit report")
        return attrs.evolve(
            report,
            witness=report.witness and _decoded(report.witness, where),
            closest=report.closest and _decoded(report.closest, where),
        )


def _input_lines(witness: Witness) -> list[str]:
    if witness.frame is not None:
        return pair_lines(witness.first, witness.second)
    return [f"first:  {dataset_words(witness.first)}", f"second: {dataset_words(witness.second)}"]


def witness_lines(witness: Witness, confidence: float) -> list[str]:
    at_delta = f" at delta = {witness.delta:.3g}" if witness.delta > 0 else ""
    return [
        *(f"  {line}" for line in _input_lines(witness)),
        f"  event:  {witness.event}",
        f"  It happened {witness.first_hits:,} times on the first and {witness.second_hits:,} on "
        f"the second, in {witness.draws:,} fresh draws on each.",
        f"  So epsilon >= {bound_words(witness.epsilon_lower)}{at_delta} with "
        f"{percent(confidence)} confidence, where the claim allows {witness.epsilon:.4g}.",
    ]


def report_words(report: Report) -> str:
    lines = [f"{report.name}: {report.verdict}", f"  claim:  {report.claim} ({report.relation})"]
    if report.witness is not None:
        lines += witness_lines(report.witness, report.confidence)
        if report.witness.event.float_bits:
            lines.append(f"  {FLOAT_BITS_ADVICE}")
    elif report.cause is not None:
        lines += [f"  {line}" for line in report.cause.splitlines()]
    if report.closest is not None:
        lines += ["  No test refuted the claim, which does not prove it. The closest:"]
        lines += witness_lines(report.closest, report.confidence)
    if report.detectable is not None:
        lines.append(f"  {report.detectable}")
    lines.append(
        f"  Tried {report.pairs:,} pair{'' if report.pairs == 1 else 's'} of length up to "
        f"{report.largest:,}, with {report.draws:,} draws in {report.seconds:.1f} s."
    )
    lines += [f"  note: {note}" for note in report.notes]
    lines += [f"  warning: {warning}" for warning in report.warnings]
    return "\n".join(map(printable, lines))


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return [_plain(part) for part in value]
    if isinstance(value, list):  # only a witness's datasets and categories are lists
        return encode(value)
    if isinstance(value, PrivacyClaim):  # earlier releases open a report that has no curve
        return {name: _plain(part) for name, part in value.stated().items()}
    if attrs.has(type(value)):
        parts = attrs.asdict(value, recurse=False, filter=lambda field, _: field.init)
        if isinstance(value, Witness) and value.frame is None:
            del parts["frame"]  # Earlier releases can then read it.
        if isinstance(value, Report) and not value.extracted:
            del parts["extracted"]
        return {name: _plain(part) for name, part in parts.items()}
    return dict(value) if isinstance(value, dict) else value


def _read(document: Any, kind: type[T], where: str, called: str) -> T:
    """Return a stored value. Keys beside its own, which a container may have added, are left."""
    check_format(document, where, called, newest=FORMAT)
    own = {field.name for field in attrs.fields(kind)}
    return structure({key: value for key, value in document.items() if key in own}, kind, where)


def _decoded(witness: Witness, where: str) -> Witness:
    try:
        first, second = decode(witness.first), decode(witness.second)
        frame = witness.frame and decoded_frame(witness.frame, first + second)
        return attrs.evolve(witness, first=first, second=second, frame=frame)
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
