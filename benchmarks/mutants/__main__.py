"""`make mutants`. Exits 1 if a fault survives a row that should catch it, or a row has none."""

import argparse
import fnmatch
import re
import sys
import tempfile
from pathlib import Path

from benchmarks.tables import print_row, print_table
from dpspec.claims import ledger

from .auditor import AUDITOR_MUTANTS
from .catalogue import MUTANTS
from .certifier import REFUSAL_MUTANTS
from .mutant import ROOT, Copy, Mutant
from .tracer import TRACER_MUTANTS

_CAUGHT_BY_TESTS = [*AUDITOR_MUTANTS, *TRACER_MUTANTS, *REFUSAL_MUTANTS]
# These plant their own faults in the rows that they name.
_TESTS_THAT_PLANT_FAULTS = [
    "tests/definitions/test_rows_can_fail.py",
    "tests/learning/test_linear_claims.py",
    "tests/learning/test_tree_claims.py",
    "tests/mechanisms/test_sampler_rows.py",
    "tests/theory/test_cell_rows.py",
]


def refuted_by(copy: Copy, mutant: Mutant) -> list[str]:
    """Return the suspects that the fault refutes. A check that merely raises does not count."""
    with copy.planted(mutant):
        return [i for i, status in copy.unexpected(mutant.suspects).items() if status == "refuted"]


def rows_without_a_fault() -> list[str]:
    """Return the rows on dpspec's code that are never shown to fail, and do not say why."""
    suspects = {row for mutant in MUTANTS for row in mutant.suspects}
    for file in _TESTS_THAT_PLANT_FAULTS:
        suspects.update(re.findall(r'"([\w-]+)"', (ROOT / file).read_text(encoding="utf-8")))
    tested = (c for c in ledger() if c.expected == "holds" and c.code and not c.caveat)
    return [claim.id for claim in tested if claim.id not in suspects]


def caught_by(copy: Copy, mutant: Mutant) -> list[str]:
    """Return the claims or the test that catch the fault."""
    if mutant not in _CAUGHT_BY_TESTS:
        return refuted_by(copy, mutant)
    with copy.planted(mutant):
        test = copy.failing_test(mutant.suspects)
    return [test] if test else []


def failing_unplanted(copy: Copy, mutants: list[Mutant]) -> list[str]:
    claims = sorted({claim for m in mutants if m in MUTANTS for claim in m.suspects})
    files = sorted({file for m in mutants if m in _CAUGHT_BY_TESTS for file in m.suspects})
    failing = list(copy.unexpected(claims)) if claims else []
    test = copy.failing_test(files) if files else None
    return [*failing, test] if test else failing


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="*", default=["*"], help="faults or their files, as patterns"
    )
    patterns = parser.parse_args().names
    chosen = [
        m
        for m in [*MUTANTS, *_CAUGHT_BY_TESTS]
        if any(fnmatch.filter([m.name, m.path], p) for p in patterns)
    ]
    if not chosen:
        parser.error(f"no fault is named {patterns}; see benchmarks/mutants/")
    with tempfile.TemporaryDirectory() as folder:
        copy = Copy.made_in(Path(folder))
        if failing := failing_unplanted(copy, chosen):
            print(f"These checks fail with no fault planted: {', '.join(failing)}")
            return 1
        print_table(["Fault", "In", "Caught by"])
        caught = 0
        for mutant in chosen:
            claims = caught_by(copy, mutant)
            missed = [row for row in mutant.suspects if mutant in MUTANTS and row not in claims]
            caught += bool(claims) and not missed
            listed = ", ".join(f"`{claim}`" for claim in claims) or "NOTHING: it survives"
            listed += "".join(f"; NOT `{row}`" for row in missed)
            print_row([mutant.name, f"`{mutant.path}`", listed])
    print(f"\n{caught} of {len(chosen)} faults caught.")
    if bare := rows_without_a_fault() if patterns == ["*"] else []:
        print(f"No fault is planted for these rows: {', '.join(bare)}")
    return 0 if caught == len(chosen) and not bare else 1


if __name__ == "__main__":
    sys.exit(main())
