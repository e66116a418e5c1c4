"""Testing a port: for each operation the vectors, then generated cases, then shrinking."""

import time
from collections.abc import Callable, Mapping, Sequence

import attrs

from dpspec._files._structure import loosely, suggestion
from dpspec.definitions import InputError

from ._exploration import explore, shrink
from ._laws.testing import DRAWS, check_law
from ._operations import DECLARING_OP, LAW_OPERATIONS, OPERATIONS, Operation
from ._outcome import ConformReport, OperationOutcome, PortFailure
from ._port import Connection, Port
from ._vectors import PortCase

_UNKNOWN = "the port does not know it"
_NO_VECTORS = "there are no vectors for it"
_KNOWN = OPERATIONS | LAW_OPERATIONS


@attrs.frozen(kw_only=True)
class ConformPlan:
    """What to test: the `required` operations, or if that is None those that the port has.

    `version` is that of the specification. Without it, a port is asked about a later version than
    the first only if it declares an operation of one, and `require_all` means those of the first.
    So a port that passes goes on passing as the specification grows.
    """

    vectors: Mapping[str, Sequence[PortCase]]
    required: Sequence[str] | None = None
    require_all: bool = False
    version: int | None = None
    examples: int
    draws: int = DRAWS
    seed: int = 0

    def names(self, declared: Sequence[str]) -> list[str]:
        """Return the operations to report on, for a port that declares these."""
        if self.required:
            return list(self.required)
        listed = [op for op in _KNOWN.values() if op.name in declared]
        version = self.version or max((op.since for op in listed), default=1)
        offered = [*OPERATIONS.values(), *(op for op in listed if op.name in LAW_OPERATIONS)]
        return [op.name for op in offered if op.since <= version]

    def requires(self, operation: Operation) -> bool:
        """Return whether the port may not skip this operation."""
        return bool(self.required) or (self.require_all and operation.since <= (self.version or 1))


def operations_named(names: Sequence[str]) -> list[str]:
    """Return the operations that these words name, each of which may be a list with commas."""
    wanted = [loosely(name) for word in names for name in word.split(",")]
    for name in wanted:
        if name not in _KNOWN:
            raise InputError(f"There is no operation {name!r}. {suggestion(name, _KNOWN)}")
    return [name for name in _KNOWN if name in wanted]


def conform(
    connection: Connection,
    command: Sequence[str],
    plan: ConformPlan,
    *,
    starting: Callable[[str, float], None] = lambda op, share: None,
) -> ConformReport:
    """Test the port. `starting` is told each operation, and the share of them that is done."""
    started, port = time.perf_counter(), Port(connection)
    names = plan.names(port.declared or ())
    outcomes = []
    for done, name in enumerate(names):
        starting(name, done / len(names))
        began = time.perf_counter()
        outcomes.append(_test(port, _KNOWN[name], plan))
        outcomes[-1].seconds = time.perf_counter() - began
    return ConformReport(
        command=command,
        version=max(_KNOWN[name].since for name in names),
        seed=plan.seed,
        declared=port.declared is not None,
        operations=outcomes,
        cause=_why_untested(port, outcomes, plan),
        seconds=time.perf_counter() - started,
    )


def _test(port: Port, operation: Operation, plan: ConformPlan) -> OperationOutcome:
    name, vectors = operation.name, plan.vectors.get(operation.name, ())
    if reason := _why_skipped(port, operation, plan):
        return OperationOutcome(name, skipped=len(vectors), reason=reason)
    if name in LAW_OPERATIONS:
        return check_law(port, operation, plan.draws, plan.seed)
    verdicts = _run(port, operation, vectors)
    on_valid = [
        verdict for case, verdict in zip(vectors, verdicts, strict=False) if not case.reject
    ]
    if not plan.requires(operation) and on_valid and all(map(port.is_unknown_op_error, on_valid)):
        return OperationOutcome(name, skipped=len(vectors), reason=_UNKNOWN)
    failures = [verdict for verdict in verdicts if verdict]
    # A port that refuses everything also "rejects" the invalid requests, which is no pass.
    computes = not on_valid or any(not found or found.kind != "refused" for found in on_valid)
    outcome = OperationOutcome(
        name,
        passed=verdicts.count(None) if computes else 0,
        failed=len(failures),
        mistakes=_likely_mistakes(vectors, failures) if computes else [],
    )
    outcome.skipped = len(vectors) - outcome.passed - outcome.failed
    broke_down = any(found and found.is_breakdown for found in on_valid)
    if plan.examples and computes and not broke_down:
        passed, failure = explore(port, operation, plan.examples, plan.seed)
        outcome.passed += passed
        outcome.failed += bool(failure)
        failures += [failure] if failure else []
    if failures:
        # A wrong result on a valid request tells more than a missing check.
        smallest = min(failures, key=lambda f: (f.case.reject, not f.is_breakdown, f.case.size))
        outcome.failure = shrink(port, operation, smallest)
    return outcome


def _why_skipped(port: Port, operation: Operation, plan: ConformPlan) -> str | None:
    name = operation.name
    if not plan.requires(operation) and port.declared is not None and name not in port.declared:
        return "the port does not declare it"
    if not plan.examples and name not in plan.vectors and name not in LAW_OPERATIONS:
        return _NO_VECTORS
    return port.reason_to_give_up


def _run(port: Port, operation: Operation, vectors: Sequence[PortCase]) -> list[PortFailure | None]:
    """Judge the vectors, up to the first on which the port breaks down."""
    verdicts = []
    for vector in vectors:
        verdicts.append(failure := port.judge(operation, vector))
        if failure and failure.is_breakdown:
            break
    return verdicts


def _likely_mistakes(vectors: Sequence[PortCase], failures: Sequence[PortFailure]) -> list[str]:
    """Return the mistakes that the failed vectors name, those with the most of theirs first."""
    named = [failure.case.mistake for failure in failures if not failure.is_breakdown]

    def share(mistake: str) -> float:
        return named.count(mistake) / sum(vector.mistake == mistake for vector in vectors)

    return sorted(dict.fromkeys(filter(None, named)), key=share, reverse=True)


def _misspelt(declared: Sequence[str], plan: ConformPlan) -> str | None:
    """Say so if the port means to have an operation, which its spelling has left untested."""
    by_letters = {name.replace("_", ""): name for name in _KNOWN if name not in declared}
    for name in () if plan.required else declared:
        if meant := by_letters.get(loosely(name).replace("_", "").replace("iz", "is")):
            return f"The port lists {name!r}, which is no operation. Call it {meant!r}."
    return None


def _why_untested(
    port: Port, outcomes: Sequence[OperationOutcome], plan: ConformPlan
) -> str | None:
    if not port.has_answered:
        problems = [outcome.failure.message for outcome in outcomes if outcome.failure]
        return " ".join(["The port answered no request.", *problems[:1]])
    if any(outcome.failed for outcome in outcomes):
        return None
    if not any(outcome.passed for outcome in outcomes):
        return f"No operation was tested. Implement one, such as {next(iter(OPERATIONS))}."
    if misspelt := _misspelt(port.declared or (), plan):
        return misspelt
    untried = [outcome.name for outcome in outcomes if outcome.reason == _NO_VECTORS]
    if required := [name for name in untried if plan.requires(_KNOWN[name])]:
        return (
            f"No case was tried for {', '.join(required)}, which may not be skipped. Add the "
            "vectors, or pass --examples above 0."
        )
    if unknown := [outcome.name for outcome in outcomes if outcome.reason == _UNKNOWN]:
        return (
            f"The port does not know {len(unknown)} of the operations, and does not say that it is "
            f"partial. Answer the op `{DECLARING_OP}` with the names of those that it has, or name "
            "them with --op."
        )
    return None
