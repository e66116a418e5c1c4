"""`make bench-certifying`. Exits 1 if pandas goes beyond a certificate on any pair of tables.

For another pandas, run `python -m benchmarks.certifying` in an environment that has it.
"""

import argparse
import itertools
import random
import sys
import time
from collections import Counter

import numpy as np
import pandas as pd

from benchmarks.tables import print_table
from dpspec.claims._ledger.certifying.comparison import TIGHT, compare
from dpspec.claims._ledger.certifying.programs import FAMILIES, case

# They make 16 tables: 32 pairs under add-remove, and 24 under replacement.
PEOPLE = 4
COLUMNS = ["Refused", "Certified", "Add-remove pairs", "Replacement pairs", "Tight", "Faults"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checks", type=int, default=100_000, help="programs and pairs to check")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--family", action="append", choices=FAMILIES, help="default: all")
    options = parser.parse_args()
    counts = {family: Counter[str]() for family in options.family or FAMILIES}
    coins, checks, seen = random.Random(options.seed), 0, set()
    for family in itertools.cycle(counts):
        if checks >= options.checks:
            break
        program = case(family, coins)
        if program.source in seen:
            continue
        seen.add(program.source)
        result = compare(program, people=PEOPLE)
        checks += sum(result.pairs)
        is_refused = bool(result.refusal) and not any(result.pairs)
        found = (
            is_refused,
            any(result.pairs),
            *result.pairs,
            result.closest > TIGHT,
            bool(result.fault),
        )
        counts[family].update(dict(zip(COLUMNS, map(int, found), strict=True)))
        if result.fault:
            print(f"{program}\n    {result.fault}", flush=True)
    total = sum(counts.values(), Counter[str]())
    rows = [*counts.items(), ("all", total)]
    print_table(
        ["Rules", *COLUMNS], ([name, *(f"{row[c]:,}" for c in COLUMNS)] for name, row in rows)
    )
    print(
        f"\n{checks:,} checks of {total['Certified']:,} certified programs found {total['Faults']} "
        f"faults, with pandas {pd.__version__} and numpy {np.__version__}, in "
        f"{time.process_time():.0f} processor-seconds."
    )
    return 1 if total["Faults"] else 0


if __name__ == "__main__":
    sys.exit(main())
