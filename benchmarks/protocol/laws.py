"""What the test of a sampler's law says of two releases of OpenDP, and of planted faults."""

from benchmarks.criteria import Criterion, Table
from benchmarks.faults.environments import ROOT, python_of
from dpspec.conformance._outcome import OperationOutcome
from dpspec.conformance._port import Connection
from dpspec.conformance._runner import ConformPlan, conform
from dpspec.protocol._client import Client

from .biased import BIASED, NumpyPort

ADAPTER = ROOT / "examples" / "opendp_port" / "serve.py"
# Each release, with its environment and whether its samplers are right.
RELEASES = {"0.16.0": ("current", True), "0.14.1": ("older", False)}
SAMPLERS = ("sample_discrete_laplace", "sample_discrete_gaussian")
SEEDS = range(3)


def _tested(port: Connection, op: str, seed: int) -> OperationOutcome:
    return conform(
        port, [], ConformPlan(vectors={}, required=[op], examples=0, seed=seed)
    ).operations[0]


def table() -> Table:
    """A verdict is wrong if a right sampler fails, or a biased one does not fail for its law."""
    results = []
    for release, (environment, is_right) in RELEASES.items():
        with Client([python_of(environment), ADAPTER], timeout=300) as client:
            for op in SAMPLERS:
                runs = [_tested(client, op, seed) for seed in SEEDS]
                results.append((f"OpenDP {release}", is_right, runs))
    for name, (op, sampler) in BIASED.items():
        runs = [_tested(NumpyPort(op, sampler, seed), op, seed) for seed in SEEDS]
        results.append((name, False, runs))
    rows, wrong = [], 0
    for name, is_right, runs in results:
        kinds = [run.failure and run.failure.kind for run in runs]
        wrong += sum(kind != (None if is_right else "wrong-law") for kind in kinds)
        event = runs[0].failure.expected if runs[0].failure else ""
        counts = ", ".join(str(run.failed) for run in runs)
        rows.append([name, runs[0].name, counts, event.replace("|", "\\|")])
    columns = ["sampler", "operation", "settings failed, by seed", "first event"]
    return Table("Laws", columns, rows, [Criterion("wrong verdicts", wrong, at_most=0)])
