"""Checking one claim, and writing the result down."""

import itertools
import time
import traceback
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any, TypeVar

import attrs
import hypothesis
from hypothesis import HealthCheck, Phase
from hypothesis.strategies import SearchStrategy

from dpspec._seeding import cases_fixed_by_seed
from dpspec.definitions import Distribution, FiniteClass, InputError
from dpspec.definitions._errors import brief
from dpspec.definitions._irreducibility import forget_classes

from ._claim import Claim, Effort, Outcome, Profile, Status
from ._ledger import is_proved
from ._own import repeat

Case = TypeVar("Case")

_FORMAT = 1


@attrs.frozen(kw_only=True)
class Result:
    """What checking a claim showed.

    "holds" means tested on `cases` distinct cases without a counterexample; only `proved` speaks
    of a proof. A check that raised, or met too few non-trivial cases, showed nothing: its status
    is "open" and `note` says why. `case` is the object on which the check failed or raised, and
    `counterexample` is the same written out.
    """

    claim: Claim
    status: Status
    cases: int = 0
    nontrivial: int = 0
    tags: Mapping[str, int] = attrs.field(factory=dict)
    counterexample: str | None = None
    case: Any = attrs.field(default=None, eq=False)
    note: str = ""
    repeat: str
    seconds: float = 0.0

    @property
    def as_expected(self) -> bool:
        """Whether the status is the one that the ledger expects."""
        return self.status == self.claim.expected

    @property
    def proved(self) -> bool:
        """Whether this is a row of the ledger with a Lean theorem, and the test agreed with it.

        dpspec does not run Lean, so a claim of your own is never proved, whatever it names.
        """
        return self.as_expected and is_proved(self.claim)


def verify(
    claim: Claim, *, profile: Profile = "quick", seed: int = 0, stored: bool = True
) -> Result:
    """Check `claim`. With stored=False, a refutation has to be found afresh."""
    if not isinstance(claim, Claim):
        raise InputError(f"{brief(claim)} is not a Claim. Build one, or take one from ledger().")
    if profile not in ("quick", "thorough"):
        raise InputError(f"profile={profile!r} is unknown. Use 'quick' or 'thorough'.")
    command = repeat(claim, None, profile=profile, seed=seed, stored=stored)
    if claim.check is None:
        return Result(claim=claim, status=claim.expected, note=claim.reason, repeat=command)
    effort = claim.quick if profile == "quick" else claim.thorough
    started, tally = time.perf_counter(), _Tally(claim.check)
    status: Status
    try:
        listed = claim.listed(profile) if claim.listed else ()
        for case in itertools.chain(claim.stored if stored else (), listed):
            tally.run(case)
        if claim.generated is not None and effort.generated:
            run_seeded(tally.run, claim.generated, count=effort.generated, seed=seed, name=claim.id)
    except _RefutedError:
        status, note = "refuted", tally.note
    except (Exception, SystemExit) as error:
        status = "open"
        note = f"The check raised {traceback.format_exception_only(error)[0].strip()}"
    else:
        shortfall = tally.shortfall(effort)
        status, note = ("open", shortfall) if shortfall else ("holds", tally.note)
    finally:
        # Left in memory they would slow each later `prove`, which looks at every object.
        forget_classes()
    return Result(
        claim=claim,
        status=status,
        cases=tally.cases,
        nontrivial=tally.nontrivial,
        tags=dict(sorted(tally.tags.items())),
        counterexample=tally.failing_case,
        case=tally.case,
        note=note,
        repeat=command,
        seconds=time.perf_counter() - started,
    )


def run_seeded(
    check: Callable[[Case], None], cases: SearchStrategy[Case], *, count: int, seed: int, name: str
) -> None:
    """Call `check` on `count` cases. If it raises, shrink the case and raise what it then does.

    Checks that share a strategy and a seed get different cases if their names differ.
    """

    @hypothesis.seed((seed << 32) + zlib.crc32(name.encode()))
    @hypothesis.settings(
        max_examples=count,
        phases=(Phase.generate, Phase.shrink),
        database=None,
        deadline=None,
        derandomize=False,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    @hypothesis.given(cases)
    def search(case: Case) -> None:
        check(case)

    with cases_fixed_by_seed():
        search()


class _RefutedError(Exception):
    pass


@attrs.define
class _Tally:
    check: Callable[[Any], Outcome]
    cases: int = 0
    nontrivial: int = 0
    tags: Counter[str] = attrs.field(factory=Counter)
    case: Any = None
    failing_case: str | None = None
    note: str = ""
    _measured: list[str] = attrs.field(factory=list)
    _seen: set[object] = attrs.field(factory=set)

    def run(self, case: object) -> None:
        # After a failure the cases are shrinking attempts, which are not evidence.
        counted = self.failing_case is None and self._is_new(case)
        try:
            outcome = self.check(case)
            if not isinstance(outcome, Outcome):
                raise TypeError(f"it returned {brief(outcome)}. Return Outcome(holds).")
        except (Exception, SystemExit):
            self.case, self.failing_case = case, _show(case)
            raise
        if counted:
            self.cases += 1
            self.nontrivial += bool(outcome.nontrivial or not outcome.holds)
            self.tags.update(set(outcome.tags) if outcome.nontrivial else ())
            self._measured += [outcome.note] if outcome.measured else []
            self.note = outcome.note if self.cases == 1 else " ".join(self._measured)
        if not outcome.holds:
            self.case, self.failing_case, self.note = case, _show(case), outcome.note
            raise _RefutedError

    def _is_new(self, case: object) -> bool:
        """A generator may give one case many times, which is no more evidence than once."""
        before = len(self._seen)
        try:
            self._seen.add(case)
        except TypeError:
            self._seen.add(repr(case))
        return len(self._seen) > before

    def shortfall(self, effort: Effort) -> str:
        if self.nontrivial < effort.nontrivial:
            return f"Only {self.nontrivial} cases were non-trivial; {effort.nontrivial} are needed."
        for tag, needed in effort.tagged.items():
            if self.tags[tag] < needed:
                return f"Only {self.tags[tag]} cases were '{tag}'; {needed} are needed."
        return ""


def summary(results: Sequence[Result], profile: Profile, seed: int) -> dict[str, Any]:
    """Return the JSON document that `dpspec verify --json` prints."""
    return {
        "format": _FORMAT,
        "kind": "verify",
        "profile": profile,
        "seed": seed,
        "claims": [
            {
                "id": result.claim.id,
                "statement": result.claim.statement,
                "source": result.claim.source,
                "status": result.status,
                "expected": result.claim.expected,
                "proof": result.claim.proof,
                "proved": result.proved,
                "caveat": result.claim.caveat,
                "cases": result.cases,
                "nontrivial": result.nontrivial,
                "tags": dict(result.tags),
                "counterexample": result.counterexample,
                "note": result.note,
                "repeat": result.repeat,
                "seconds": round(result.seconds, 3),
            }
            for result in results
        ],
    }


def _show(case: object) -> str:
    """Return `case` in mathematical notation: 1/2, and {(1, 2), (2, 1)} for a class."""
    match case:
        case Fraction():
            return str(case)
        case FiniteClass():
            return f"{{{_each(case)}}}"
        case Mapping() | Distribution():
            return "{" + ", ".join(f"{_show(k)}: {_show(v)}" for k, v in case.items()) + "}"
        case set() | frozenset():
            return "{" + ", ".join(sorted(map(_show, case))) + "}"
        case list():
            return f"[{_each(case)}]"
    if fields := _fields(case):
        return "(" + ", ".join(f"{name} = {_show(getattr(case, name))}" for name in fields) + ")"
    return f"({_each(case)})" if isinstance(case, tuple) else repr(case)


def _each(items: Iterable[object]) -> str:
    return ", ".join(map(_show, items))


def _fields(case: object) -> list[str]:
    kind = type(case)
    if attrs.has(kind):
        return [field.name for field in attrs.fields(kind) if field.repr]
    return list(getattr(case, "_fields", ()))
