"""Ports to test `conform` on: the reference in this process, perhaps altered, and tiny programs."""

import functools
import sys
import textwrap

import attrs

from benchmarks.protocol.planted import LocalPort
from dpspec.conformance._runner import ConformPlan, conform
from dpspec.conformance._vectors import SHIPPED, load_vectors

FIRST_VERSION = """
    sfat discretise shatters certificate neighbours least_delta is_private base below bernoulli
    choice randomised_response geometric exponential sparse_selection level soa decompose
    reduce_tree_reg filter reg_learn
""".split()  # noqa: SIM905


@functools.cache
def vectors():
    return load_vectors(SHIPPED)


@attrs.frozen
class Proxy:
    """A connection that answers with `answer(op, args, forward)`."""

    answer: object

    def call(self, op, args):
        return self.answer(op, args, lambda: LocalPort().call(op, args))


def run(connection, *, only=None, examples=0, cases=None, seed=0, **options):
    cases = vectors() if cases is None else cases
    plan = ConformPlan(vectors=cases, required=only, examples=examples, seed=seed, **options)
    return conform(connection, ["port"], plan)


def outcome_of(outcome, op):
    return next(operation for operation in outcome.operations if operation.name == op)


def program(body, before=""):
    """The command of a program that runs `body` for each request."""
    source = "\n".join(
        [
            "import json, os, sys, time",
            "def reply(**fields): print(json.dumps({'id': request['id'], **fields}), flush=True)",
            textwrap.dedent(before),
            "for line in sys.stdin:",
            "    request = json.loads(line); op, args = request['op'], request['args']",
            textwrap.indent(textwrap.dedent(body), "    "),
        ]
    )
    return [sys.executable, "-S", "-c", source]
