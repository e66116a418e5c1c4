"""What `conform` reports for a port with each of the mistakes that the vectors name."""

import statistics

import attrs

from benchmarks.criteria import Criterion, Table
from dpspec.conformance._operations import OPERATIONS
from dpspec.conformance._outcome import OperationOutcome
from dpspec.conformance._runner import ConformPlan, conform
from dpspec.conformance._vectors import SHIPPED, load_vectors
from tools.vectors.mistakes import MISTAKES, Mistake

from .planted import port_with

GENERATED = 100


def _tested(op: str, mistake: Mistake, plan: ConformPlan) -> OperationOutcome:
    port = port_with(op, mistake.answer)
    return conform(port, [], attrs.evolve(plan, required=[op])).operations[0]


def table() -> Table:
    """The vectors were chosen to catch these mistakes; the generated cases were not."""
    vectors = ConformPlan(vectors=load_vectors(SHIPPED), examples=0)
    generated = ConformPlan(vectors={}, examples=GENERATED)
    rows, totals = [], [0] * 5
    for op in OPERATIONS:
        counts, sizes = [0] * 5, []
        for mistake in MISTAKES[op]:
            found = _tested(op, mistake, vectors)
            suspects = [text.partition(":")[0] for text in found.mistakes]
            sizes += [found.failure.case.size[0]] if found.failure else []
            hits = (
                True,
                found.status == "failed",
                _tested(op, mistake, generated).status == "failed",
                mistake.name in suspects[:1],
                mistake.name in suspects[:3],
            )
            counts = [count + hit for count, hit in zip(counts, hits, strict=True)]
        totals = [total + count for total, count in zip(totals, counts, strict=True)]
        rows.append([op, *map(str, counts), f"{statistics.median(sizes):.0f}"])
    rows.append(["all", *map(str, totals), ""])
    columns = ["operation", "mistakes", "caught by vectors", f"by {GENERATED} generated cases"]
    columns += ["first suspect", "among three", "median characters of args"]
    missed = Criterion("mistakes that the vectors miss", totals[0] - totals[1], at_most=0)
    return Table("Planted mistakes", columns, rows, [missed])
