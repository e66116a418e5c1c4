"""Print the auditor's benchmark tables. The exit status is 1 if a target is missed."""

import argparse
import os
import sys

from benchmarks.criteria import ONE_THREAD, seed_range

# Before numpy loads, since its thread pool is sized on import.
os.environ.update(ONE_THREAD)


def main() -> int:
    from benchmarks.audit import cost, false_alarms, power, variety, wide
    from benchmarks.audit.selection import Selection

    tables = {
        "tightness": power.tightness,
        "small-budget": power.small_budget,
        "float-bits": power.float_bits,
        "false-alarms": false_alarms.false_alarms,
        "variety": variety.variety,
        "wide": wide.wide,
        "cost": cost.cost,
        "memory": cost.memory,
    }
    parser = argparse.ArgumentParser(prog="python -m benchmarks.audit", description=__doc__)
    parser.add_argument("table", nargs="?", choices=tables, help="default: all of them")
    parser.add_argument("--rows", nargs="+", default=[], help="names or patterns, such as 'SVT*'")
    parser.add_argument("--seeds", type=seed_range, default=[], help="a count (3) or range (5-9)")
    parser.add_argument("--draws", type=lambda text: int(float(text)), help="per audit, as 1e6")
    arguments = parser.parse_args()
    selection = Selection(arguments.rows, arguments.seeds, arguments.draws)
    outcomes = []
    for name in [arguments.table] if arguments.table else tables:
        table = tables[name](selection)
        if table.rows:
            outcomes.append(table.show())
    if not outcomes:
        parser.error(f"no row is called {' or '.join(arguments.rows)}")
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
