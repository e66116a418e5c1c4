"""The test of a sampler's law, with its false-alarm rate and the least error that it detects.

In n independent trials, an event of probability p has a frequency of x or beyond with a chance of
at most exp(-n KL(x || p)), on each side (Chernoff). Of m events, one is rejected if n KL exceeds
L = ln(2m / α), so a right sampler fails with a chance of at most α. As KL >= 2 (x - p)^2, every
frequency that is off by over sqrt(L / 2n) is rejected, and Hoeffding's bound gives the `reach`:
the error in a probability that is detected with a chance of at least POWER.
"""

import math
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from dpspec.definitions import InputError

from .._encodings import encode
from .._operations import Args, Operation
from .._operations.sampling import MOST_DRAWS as BATCH
from .._outcome import LawTest, OperationOutcome, PortFailure
from .._port import Port, quoted
from .._vectors import PortCase
from .events import Events, pairs_of_outputs, repeated_run, single_outputs
from .law import Integers, Law
from .samplers import LAWS, settings

DRAWS, FEWEST_DRAWS, MOST_DRAWS = 100_000, 1000, 10_000_000
FALSE_ALARM, POWER = 1e-9, 0.999

# Outputs beyond this are far past every cell's edge, and are cut to fit 64 bits.
_LARGEST_OUTPUT = 2**62


def check_law(
    port: Port, operation: Operation, draws: int, seed: int, *, false_alarm: float = FALSE_ALARM
) -> OperationOutcome:
    """Test the port's sampler at each setting, with `draws` outputs."""
    # A port that seeds itself for each request shows that only in a second reply of one size.
    batch = math.ceil(draws / max(math.ceil(draws / BATCH), 2))
    requests = [
        encode(dict(zip(operation.arguments, (*setting, batch), strict=True)))
        for setting in settings(operation.name, seed)
    ]
    laws = [LAWS[operation.name](*operation.read(args)[:-1]) for args in requests]
    events = [list(single_outputs(law)) for law in laws]
    count = sum(len(family.low) for families in events for family in families)
    # Each setting also has two events on pairs of outputs, and its search for a repeated run.
    threshold = math.log(2 * (count + 3 * len(laws)) / false_alarm)
    outcome = OperationOutcome(operation.name)
    for args, law, families in zip(requests, laws, events, strict=True):
        replies = _replies(port, operation, args, draws)
        if isinstance(replies, PortFailure):
            outcome.failed, outcome.failure = outcome.failed + 1, outcome.failure or replies
            outcome.skipped = len(laws) - outcome.passed - outcome.failed
            return outcome
        pairs = [pairs_of_outputs(law, first) for first in (0, 1)]
        found = _mismatch(replies, law, [*families, *pairs], threshold)
        outcome.passed, outcome.failed = outcome.passed + (not found), outcome.failed + bool(found)
        if found and not outcome.failure:
            outcome.failure = PortFailure(operation.name, PortCase(args), "wrong-law", **found)
    unknown = max(float((f.high - f.low).max()) for families in events for f in families)
    reach = (math.sqrt(threshold) + math.sqrt(-math.log1p(-POWER))) / math.sqrt(2 * draws)
    outcome.law = LawTest(
        settings=len(laws),
        draws=draws,
        events=count,
        false_alarm=false_alarm,
        reach=math.ceil((reach + unknown) * 10**4) / 10**4,
        power=POWER,
    )
    return outcome


def _replies(
    port: Port, operation: Operation, args: Args, draws: int
) -> list[Integers] | PortFailure:
    replies, size = [], args["draws"]
    case, expected = PortCase(args), f"a list of {size} outputs"
    for done in range(0, draws, size):
        if isinstance(result := port.ask(operation.name, case), PortFailure):
            return attrs.evolve(result, expected=expected)
        try:
            replies.append(_outputs(operation.result.read(result, "result"), size)[: draws - done])
        except InputError as error:
            got = quoted(result)
            return PortFailure(
                operation.name, case, "wrong-answer", str(error), got, expected=expected
            )
    return replies


def _outputs(values: Sequence[Any], size: int) -> Integers:
    if len(values) != size:
        raise InputError(f"The result has {len(values)} outputs, and `draws` is {size}.")
    if fractions := [value for value in values if value.denominator != 1]:
        raise InputError(f"The output {fractions[0]} is not a whole number.")
    clipped = np.clip(np.array(values, dtype=object), -_LARGEST_OUTPUT, _LARGEST_OUTPUT)
    return np.asarray(clipped, dtype=np.int64)


def _mismatch(
    replies: Sequence[Integers], law: Law, families: Sequence[Events], threshold: float
) -> dict[str, str] | None:
    """Say how the outputs differ from independent draws of the law, if they do."""
    outputs = np.concatenate(replies)
    if (run := repeated_run(outputs, law, threshold)) is None:
        return _deviation(outputs, families, threshold)
    # A wrong law, such as a constant, repeats itself too, and one reply shows that.
    return _deviation(replies[0], families, threshold) or {
        "message": "The port gave the same outputs twice. Do not seed it anew for each request.",
        "expected": "fresh outputs",
        "got": quoted(run[:20].tolist()).replace("]", f",...] twice, in a run of {len(run):,}"),
    }


def _deviation(
    outputs: Integers, families: Sequence[Events], threshold: float
) -> dict[str, str] | None:
    """Say which event's frequency is the least likely, if that is too unlikely."""
    from scipy.special import rel_entr

    worst, found = threshold, None
    for family in families:
        counts, trials = family.count(outputs)
        x = counts / trials
        p = np.clip(x, family.low, family.high)
        evidence = trials * (rel_entr(x, p) + rel_entr(1 - x, 1 - p))
        if evidence[i := int(np.argmax(evidence))] > worst:
            worst = evidence[i]
            found = {
                "message": "The outputs do not follow the sampler's law.",
                "expected": f"{family.name(i)} with probability {p[i]:.4g}",
                "got": f"{counts[i]:,} times in {trials:,}, which is {x[i]:.4g}",
            }
    return found
