"""`python -m benchmarks.curves`: exits 1 if a correct accountant is refuted, or if a PRV
accountant that misses half the steps is not. It needs Opacus.
"""

import argparse
import statistics
import sys

from opacus.accountants import create_accountant

from benchmarks.criteria import Criterion, Table, seed_range
from dpspec.audit import Report, audit

from .training import Training

TRAININGS = {
    "sum": Training("sum", noise=1, rate=0.1, steps=100),
    "sum-unbatched": Training("sum", noise=2, rate=0.25, steps=40, batched=False),
    "steps": Training("steps", noise=1, rate=0.1, steps=100),
    "steps-rare": Training("steps", noise=0.7, rate=0.02, steps=200),
    "steps-vectors": Training("steps", noise=1.5, rate=0.5, steps=10, dimension=3),
    "weights": Training("weights", noise=1, rate=0.2, steps=20, dimension=2),
}


def audited(training: Training, kind: str, counted: int, seed: int) -> Report:
    """Audit the training against an accountant that has `counted` so many of its steps."""
    accountant = create_accountant(kind)
    for _ in range(counted):
        accountant.step(noise_multiplier=training.noise, sample_rate=training.rate)
    return audit(
        training.mechanism(seed),
        training.domain(),
        curve=accountant,
        batched=training.batched,
        float_bits=False,
        max_draws=1_000_000,
        max_seconds=30,
        seed=seed,
    )


def _refuted(reports: list[Report]) -> str:
    found = [report for report in reports if report.verdict == "violation"]
    words = f"{len(found)} of {len(reports)}"
    if not found:
        return words
    draws = statistics.median(report.draws for report in found)
    return f"{words}, {draws:,.0f} draws, {statistics.median(r.seconds for r in found):.1f} s"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=seed_range, default="3")
    parser.add_argument("--rows", nargs="+", choices=TRAININGS, default=list(TRAININGS))
    arguments = parser.parse_args()
    rows, missed, not_passed = [], 0, 0
    for name in arguments.rows:
        training = TRAININGS[name]
        half, whole = training.steps // 2, training.steps
        prv, rdp, correct = (
            [audited(training, kind, counted, seed) for seed in arguments.seeds]
            for kind, counted in (("prv", half), ("rdp", half), ("prv", whole))
        )
        setting = f"{training.noise:g}, {training.rate:g}, {training.steps}"
        rows.append([name, setting, *map(_refuted, (prv, rdp, correct))])
        missed += sum(report.verdict != "violation" for report in prv)
        not_passed += sum(report.verdict != "none-found" for report in correct)
    criteria = [
        Criterion("PRV accountants with half the steps, not refuted", missed, at_most=0),
        Criterion("correct accountants that did not pass", not_passed, at_most=0),
    ]
    columns = ["Training", "σ, rate, steps", "PRV, half", "RDP, half", "PRV, correct"]
    return 0 if Table("Audits that refuted the claim", columns, rows, criteria).show() else 1


if __name__ == "__main__":
    sys.exit(main())
