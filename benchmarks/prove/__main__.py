"""Print each case's verdict, tight ε and time."""

import time

from benchmarks.tables import print_row, print_table

from .cases import CASES


def main() -> None:
    """Run every case."""
    print_table(["Mechanism", "Claim", "Verdict", "Tight ε", "Runs", "Seconds", "As known"])
    for name, case in CASES.items():
        started = time.process_time()
        proof = case.run()
        seconds = time.process_time() - started
        right = proof.verdict == case.verdict and case.ratio in (None, proof.ratio_upper)
        tight = f"{proof.epsilon_upper:.7f}"
        cells = [name, proof.claim, proof.verdict, tight, proof.runs, f"{seconds:.1f}"]
        print_row([*cells, "yes" if right else "NO"])


if __name__ == "__main__":
    main()
