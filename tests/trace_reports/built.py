"""Reports made by hand, one for each verdict."""

import math

import attrs

from dpspec._claim.claim import PrivacyClaim
from dpspec.trace import Finding, Report, Step
from dpspec.trace._report.parts import Place

HELPER = Place("helpers.py", 12, "noisy", "return value + rng.laplace(scale=sensitivity / eps)")
ROWS = [{"ward": "a", "cost": 10.0}, {"ward": "b", "cost": math.nan}]


def step(line, loss, **changes):
    own = Place("release.py", line, "release", f"x{line} = noisy(df.cost.sum(), 1, 0.1)")
    fields = {"noise": "laplace", "scale": 10.0, "shift": 10 * loss, "stack": (HELPER, own)}
    return Step(file=own.file, line=line, loss=loss, **fields | changes)


def spending(*losses, allowed=1.0, **changes):
    """A report whose steps, on lines 40, 41 and so on, take these losses."""
    spent = math.fsum(losses)
    report = Report(
        name="release",
        verdict="overspent" if spent > allowed * (1 + 1e-6) else "within-claim",
        claim=PrivacyClaim(allowed),
        relation="add-remove",
        domain="tables of up to 60 rows",
        epsilon=spent,
        spent=spent,
        allowed=allowed,
        steps=tuple(step(40 + at, loss) for at, loss in enumerate(losses)),
        pair=(ROWS, [ROWS[0], {"ward": "c", "cost": 1000.0}, ROWS[1]]),
        assumed=("numpy's samplers draw from the distributions that they name.",),
        not_covered=("Leaks in the low bits of floats.",),
        pairs=150,
        calls=310,
        largest=60,
        seconds=2.04,
        versions={"python": "3.11.2", "numpy": "2.1.0"},
        date="2026-12-25T19:30:00Z",
        commit="979c644" + "0" * 33,
    )
    return attrs.evolve(report, **changes)


WITHIN = spending(0.2, 0.2, 0.1, 0.5)
OVERSPENT = spending(0.5, 0.1, 0.14, 0.1, 0.1, 0.1)
UNCOVERED = spending(
    0.25,
    0.25,
    verdict="uncovered",
    epsilon=math.inf,
    findings=(
        Finding(
            kind="output-differs",
            file="release.py",
            line=52,
            message="The output differs, although every noisy value is the same.",
            advice="Branch on a noisy count.",
            way=(Place("release.py", 52, "release", "if len(df) < 5:"),),
        ),
    ),
)
UNTRACED = Report(
    name="release",
    verdict="could-not-trace",
    claim=PrivacyClaim(rho=0.5),
    relation="replace",
    domain="datasets",
    unit="rho",
    allowed=0.5,
    cause="Two runs on the same data differ.\nDeclare the sampler with @step.",
)
EVERY_VERDICT = [WITHIN, OVERSPENT, UNCOVERED, UNTRACED]
