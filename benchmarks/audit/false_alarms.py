"""How often the auditor refutes a true claim."""

from collections import Counter

from scipy.stats import binom

from benchmarks.audit.selection import Selection
from benchmarks.audit.subject import Subject
from benchmarks.audit.tight import TIGHT
from benchmarks.criteria import Criterion, Table

_FIRST_UNUSED_SEED = 10**6


def _verdicts(subject: Subject, seeds: list[int], **options: float) -> Counter[str]:
    return Counter(subject.audit(seed, **options).verdict for seed in seeds)


def false_alarms(selection: Selection) -> Table:
    """Alarms on tight, correct mechanisms, with search and early stopping on."""
    draws = selection.draws or 30_000
    seeds = selection.seeds_or(250)
    # Other draws than those at 95%, and a quarter as many audits.
    strict_seeds = [_FIRST_UNUSED_SEED + seed for seed in seeds[::4]]
    rows = []
    loose: Counter[str] = Counter()
    strict: Counter[str] = Counter()
    for subject in selection.among(TIGHT):
        at_95 = _verdicts(subject, seeds, max_draws=draws, confidence=0.95)
        at_default = _verdicts(subject, strict_seeds, max_draws=draws)
        claim = f"({subject.epsilon:g}, {subject.delta:.4g})"
        alarms = [f"{found['violation']}/{found.total()}" for found in (at_95, at_default)]
        rows.append([subject.name, claim, *alarms])
        selection.log(rows[-1])
        loose += at_95
        strict += at_default
    # An auditor that errs exactly 5% of the time stays within this 99 times in 100.
    allowed = int(binom.ppf(0.99, loose.total(), 0.05))
    untested = loose["could-not-test"] + strict["could-not-test"]
    return Table(
        f"False alarms: {draws:,} draws an audit",
        ["Mechanism", "True (ε, δ)", "Alarms at 95%", "At the default confidence"],
        rows,
        [
            Criterion(f"Alarms in {loose.total()} at 95%", loose["violation"], at_most=allowed),
            Criterion(f"Alarms in {strict.total()} by default", strict["violation"], at_most=0),
            Criterion("Audits that could not test", untested, at_most=0),
        ],
    )
