"""What a row of the ledger is: a statement, a generator and a checker."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict, get_args

import attrs
from hypothesis.strategies import SearchStrategy

from dpspec.definitions._errors import InputError, brief

Status: TypeAlias = Literal["holds", "refuted", "cited", "open"]
Profile: TypeAlias = Literal["quick", "thorough"]


@attrs.frozen
class Outcome:
    """What a checker saw on one case.

    The case is `nontrivial` if the premises held, and whatever more the claim asks so that it is
    not true for free. `tags` name kinds of case worth counting. The `note` says in words what went
    wrong, or what was measured. A claim that holds keeps it if there was one case, or if it is
    marked as `measured`.
    """

    holds: bool
    nontrivial: bool = attrs.field(default=True, kw_only=True)
    tags: Sequence[str] = attrs.field(default=(), kw_only=True)
    note: str = attrs.field(default="", kw_only=True)
    measured: bool = attrs.field(default=False, kw_only=True)


VACUOUS = Outcome(True, nontrivial=False)
"""The outcome of a case that does not meet the premises."""


@attrs.frozen(kw_only=True)
class Effort:
    """How many cases a profile generates, and how many of all cases must be non-trivial.

    `tagged` gives the least number of non-trivial cases with each tag.
    """

    generated: int
    nontrivial: int
    tagged: Mapping[str, int] = attrs.field(factory=dict)


class Efforts(TypedDict):
    """The two keywords of a Claim that say how hard to try."""

    quick: Effort
    thorough: Effort


def efforts(*tags: str, quick: int = 40, thorough: int = 400, least: int = 10) -> Efforts:
    """Return both profiles' efforts. Each asks for `least` non-trivial cases, or 10 times that.

    The thorough profile also asks for `least` cases with each tag.
    """
    return {
        "quick": Effort(generated=quick, nontrivial=least),
        "thorough": Effort(
            generated=thorough, nontrivial=10 * least, tagged=dict.fromkeys(tags, least)
        ),
    }


def only_listed(quick: int = 1, thorough: int = 1, *tags: str) -> Efforts:
    """Return the efforts of a row that generates nothing, given its least non-trivial counts.

    Both profiles also ask for a case with each tag.
    """
    return {
        "quick": Effort(generated=0, nontrivial=quick, tagged=dict.fromkeys(tags, 1)),
        "thorough": Effort(generated=0, nontrivial=thorough, tagged=dict.fromkeys(tags, 1)),
    }


def tagged(conditions: dict[str, object]) -> list[str]:
    """Return the tags whose conditions are true."""
    return [tag for tag, condition in conditions.items() if condition]


@attrs.frozen(kw_only=True, eq=False)
class Claim:
    """A statement with the status that it is expected to have.

    `check` is a plain function of one case. It sees the `stored` counterexamples, then the cases
    that `listed` yields for the profile (known values, or all tiny instances), then cases from the
    strategy `generated`. A claim that is cited or open has no checker, and its `reason` says why.
    `code` names, as dotted paths, what the statement is about. `proof` names the Lean theorem that
    proves it, or, if it is refuted, its counterexample. A `caveat` says what the test or the proof
    cannot show, as when no small case comes near a bound.
    """

    id: str
    statement: str
    source: str
    expected: Status = "holds"
    check: Callable[[Any], Outcome] | None = None
    generated: SearchStrategy[Any] | None = None
    listed: Callable[[Profile], Iterable[Any]] | None = None
    stored: Sequence[Any] = ()
    quick: Effort = Effort(generated=60, nontrivial=10)
    thorough: Effort = Effort(generated=1000, nontrivial=150)
    reason: str = ""
    code: Sequence[str] = ()
    proof: str | None = None
    caveat: str = ""

    def __attrs_post_init__(self) -> None:
        for name in ("id", "statement", "source", "reason", "caveat"):
            if not isinstance(value := getattr(self, name), str):
                raise InputError(f"{name}={brief(value)} is not text. Pass a string.")
        if self.expected not in (known := get_args(Status)):
            raise InputError(f"{self.id} has expected={self.expected!r}. Use one of {known}.")
        if self.expected in ("cited", "open"):
            if self.check is not None or not self.reason:
                raise InputError(f"{self.id} is {self.expected}. Give it a reason and no check.")
        elif self.check is None:
            raise InputError(f"{self.id} is expected to be {self.expected}. Give it a check.")
        if self.proof is not None and not (isinstance(self.proof, str) and self.proof.strip()):
            raise InputError(f"{self.id} has proof={self.proof!r}. Give a theorem's name, or None.")
        if min(self.quick.nontrivial, self.thorough.nontrivial) < 1:
            raise InputError(f"{self.id} could hold for free. Ask for a non-trivial case.")
