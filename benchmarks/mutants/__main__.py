"""`make mutants`. Exits 1 if a fault survives, or if a check fails without one."""

import argparse
import fnmatch
import sys
import tempfile
from pathlib import Path

from benchmarks.tables import print_row, print_table

from .auditor import AUDITOR_MUTANTS
from .catalogue import MUTANTS
from .mutant import Copy, Mutant


def refuted_by(copy: Copy, mutant: Mutant) -> list[str]:
    """Return the claims that the fault refutes. A check that merely raises does not count."""
    with copy.planted(mutant):
        for ids in (mutant.suspects, ()):
            if found := [i for i, status in copy.unexpected(ids).items() if status == "refuted"]:
                return found
    return []


def caught_by(copy: Copy, mutant: Mutant) -> list[str]:
    """Return the claims or the test that catch the fault."""
    if mutant not in AUDITOR_MUTANTS:
        return refuted_by(copy, mutant)
    with copy.planted(mutant):
        test = copy.failing_test(mutant.suspects)
    return [test] if test else []


def failing_unplanted(copy: Copy, mutants: list[Mutant]) -> list[str]:
    claims = sorted({claim for m in mutants if m in MUTANTS for claim in m.suspects})
    files = sorted({file for m in mutants if m in AUDITOR_MUTANTS for file in m.suspects})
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
        for m in [*MUTANTS, *AUDITOR_MUTANTS]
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
            caught += bool(claims)
            listed = ", ".join(f"`{claim}`" for claim in claims) or "NOTHING: it survives"
            print_row([mutant.name, f"`{mutant.path}`", listed])
    print(f"\n{caught} of {len(chosen)} faults caught.")
    return 0 if caught == len(chosen) else 1


if __name__ == "__main__":
    sys.exit(main())
