"""`make mutants`. Exits 1 if a fault survives, or if the ledger fails without one."""

import argparse
import fnmatch
import sys
import tempfile
from pathlib import Path

from benchmarks.tables import print_row, print_table

from .catalogue import MUTANTS
from .mutant import Copy, Mutant


def refuted_by(copy: Copy, mutant: Mutant) -> list[str]:
    """Return the claims that the fault refutes. A check that merely raises does not count."""
    with copy.planted(mutant):
        for ids in (mutant.suspects, ()):
            if found := [i for i, status in copy.unexpected(ids).items() if status == "refuted"]:
                return found
    return []


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["*"], help="faults to plant, as patterns")
    patterns = parser.parse_args().names
    chosen = [m for m in MUTANTS if any(fnmatch.fnmatch(m.name, p) for p in patterns)]
    if not chosen:
        parser.error(f"no fault is named {patterns}; see benchmarks/mutants/catalogue.py")
    with tempfile.TemporaryDirectory() as folder:
        copy = Copy.made_in(Path(folder))
        if failing := copy.unexpected(sorted({i for m in chosen for i in m.suspects})):
            print(f"These claims fail with no fault planted: {', '.join(failing)}")
            return 1
        print_table(["Fault", "In", "Refutes"])
        caught = 0
        for mutant in chosen:
            claims = refuted_by(copy, mutant)
            caught += bool(claims)
            listed = ", ".join(f"`{claim}`" for claim in claims) or "NOTHING: it survives"
            print_row([mutant.name, f"`{mutant.path}`", listed])
    print(f"\n{caught} of {len(chosen)} faults caught.")
    return 0 if caught == len(chosen) else 1


if __name__ == "__main__":
    sys.exit(main())
