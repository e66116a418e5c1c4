"""Audit files and mechanisms for the tests."""

DEFAULTS = {
    "mechanism": '"m.py:f"',
    "epsilon": "1.0",
    "relation": '"add-remove"',
    "records": '{ type = "integer", min = 0, max = 3 }',
    "max_draws": "4000",
    "seed": "0",
}

# `f` is refuted, `private` is 1/2-DP, and `broken` cannot be tested.
MECHANISMS = """
import random

rng = random.Random(0)

def f(data):
    return len(data)

def private(data):
    return len(data) + int(rng.expovariate(0.5)) - int(rng.expovariate(0.5))

def broken(data):
    raise KeyError("always")
"""


def audit_table(**keys):
    """An [[audit]] with these keys, given as TOML text. None removes a default one."""
    lines = [f"{key} = {value}\n" for key, value in (DEFAULTS | keys).items() if value is not None]
    return "[[audit]]\n" + "".join(lines)
