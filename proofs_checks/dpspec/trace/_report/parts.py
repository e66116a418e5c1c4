"""The parts of a trace's report: its steps and findings, and the lines that they point to."""

import attrs

from dpspec._reports.record import ABSENT_BY_DEFAULT
from dpspec.trace._core.kinds import Family, FindingKind


@attrs.frozen
class Place:
    """A line of source code. `file` is relative to the working folder, or as it is imported.

    `library` is the installed package that the line is part of, if it is not the user's own.
    """

    file: str
    line: int
    function: str = ""
    source: str = ""
    library: str | None = attrs.field(default=None, metadata=ABSENT_BY_DEFAULT)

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
    `rate` is the chance that Poisson sampling draws the differing record for it. If its sums
    are only `compared`, `loss` is the exact loss of the comparisons. An entry with a `threshold` is
    for the `size` keys that only one dataset has, and charges the chance that one is over it.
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
    compared: bool = attrs.field(default=False, metadata=ABSENT_BY_DEFAULT)
    threshold: float | None = attrs.field(default=None, metadata=ABSENT_BY_DEFAULT)


@attrs.frozen(kw_only=True)
class Finding:
    """A way in which the data affects the output that no noise hides.

    `file` and `line` are the likeliest place to fix in the user's own code. `way` has all the
    lines involved. It starts where the leak arises, which may be inside a library.
    """

    kind: FindingKind
    file: str
    line: int
    message: str
    advice: str
    way: tuple[Place, ...] = ()


@attrs.frozen(kw_only=True)
class CertifiedStep:
    """One place at which noise is added or a choice is made, and how its cost was worked out."""

    file: str
    line: int
    derivation: str


@attrs.frozen(kw_only=True)
class Certificate:
    """What a report's `certified` rests on. That ε holds at `delta`."""

    delta: float
    meets_claim: bool
    steps: tuple[CertifiedStep, ...]
    assumed: tuple[str, ...]
