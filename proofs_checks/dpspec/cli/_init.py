"""`dpspec init`, and the files that it writes."""

import os
import shlex
from pathlib import Path

import click

from dpspec._files._text import write_atomically
from dpspec.definitions import InputError

from ._terminal import json_option, print_json, say

_AUDITS = """\
# Run with `dpspec audit audits.toml`. An audit file runs the code that it names.
format = 1

[[audit]]
name = "noisy-sum"
mechanism = "mechanism.py:noisy_sum"  # or "package.module:name"
epsilon = 1.0                         # the claim; add `delta` for approximate privacy
relation = "replace"                  # or "add-remove"
records = { type = "float", min = 0, max = 1 }

# The lowest bits of numpy's floating-point noise really do reveal the input, so with the default,
# true, this mechanism is refuted by those bits alone. False audits it as if it released real
# numbers. Remove the line once your noise is discrete, or its sampler guards the bits.
float_bits = false

# The audit ends with whichever budget runs out first. Larger ones can show smaller leaks.
max_draws = 200_000
max_seconds = 20
"""

_MECHANISM = '''\
"""A mechanism takes the dataset, a list of records, and returns whatever is released."""

import numpy as np

rng = np.random.default_rng()


def noisy_sum(data: list[float]) -> float:
    # Replacing a record in [0, 1] moves the sum by at most 1. Try 0.5 here, and audit it again.
    sensitivity = 1.0
    epsilon = 1.0
    return sum(data) + rng.laplace(scale=sensitivity / epsilon)
'''


@click.command()
@click.argument("folder", default=".", type=click.Path(file_okay=False, path_type=Path))
@json_option
def command(folder: Path, as_json: bool) -> None:
    """Write a starter audit into FOLDER: audits.toml and mechanism.py. Nothing is overwritten."""
    audits, mechanism = folder / "audits.toml", folder / "mechanism.py"
    for path in audits, mechanism:
        if os.path.lexists(path):
            raise InputError(f"{path} exists, so nothing was written. Name another folder.")
    write_atomically(audits, _AUDITS)
    write_atomically(mechanism, _MECHANISM)
    if as_json:
        print_json({"format": 1, "files": [str(audits), str(mechanism)]})
    else:
        say(f"Wrote {audits} and {mechanism}. Run: dpspec audit {shlex.quote(str(audits))}")
