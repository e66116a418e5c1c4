"""Checks that draws look independent, as every bound assumes.

No check can prove it. These catch the common ways of breaking it, and each stops an audit of a
sound mechanism with probability below about 1e-12.
"""

import math

import attrs
import numpy as np

from dpspec._errors import CouldNotTest

from .feature import Floats, Mask

# e^-32 is about 1e-14, which leaves room for the many checks of one audit.
_REJECTION_NATS = 32.0


def _dependent(symptom: str) -> CouldNotTest:
    return CouldNotTest(
        f"The draws are not independent: {symptom}. Give every output its own fresh noise, and "
        "keep no state or fixed seed from one call to the next."
    )


def check_fresh(earlier: Floats, later: Floats) -> None:
    """Compare the starts of two runs of draws on one input, each with a row for each part."""
    n = min(earlier.shape[1], later.shape[1])
    one, other = (np.nan_to_num(run[:, :n], nan=0.25) for run in (earlier, later))
    if np.array_equal(one, other):
        # Given which outputs came, every order of them is equally likely.
        counts = np.unique(one, axis=1, return_counts=True)[1]
        if math.lgamma(n + 1) - sum(math.lgamma(count + 1) for count in counts) > _REJECTION_NATS:
            raise _dependent("two runs on one input gave the same sequence of varied outputs")
    elif np.all(one == one[:, :1]) and np.all(other == other[:, :1]):
        raise _dependent("one input gave a long run of one output, then a long run of another")


def _log_likelihood_ratio(hits: Floats, sizes: Floats) -> float:
    """Return the log likelihood ratio, in nats, of a rate for each group against one for all."""

    def fit(successes: Floats, trials: Floats) -> float:
        counts = np.array([successes, trials - successes])
        return float(np.sum(counts * np.log(np.maximum(counts, 1) / np.maximum(trials, 1))))

    return fit(hits, sizes) - fit(hits.sum(keepdims=True), sizes.sum(keepdims=True))


@attrs.define
class HitCounts:
    """An event's hits on one input, block by block, and how they follow one another."""

    hits: int = 0
    draws: int = 0
    block_hits: list[int] = attrs.field(factory=list)
    block_sizes: list[int] = attrs.field(factory=list)
    steps: int = 0
    steps_from_hit: int = 0
    steps_to_hit: int = 0
    steps_between_hits: int = 0

    def add(self, hits: Mask) -> None:
        count = int(np.count_nonzero(hits))
        self.hits += count
        self.draws += len(hits)
        self.block_hits.append(count)
        self.block_sizes.append(len(hits))
        self.steps += len(hits) - 1
        self.steps_from_hit += count - int(hits[-1])
        self.steps_to_hit += count - int(hits[0])
        self.steps_between_hits += int(np.count_nonzero(hits[1:] & hits[:-1]))

    def check(self) -> None:
        blocks = len(self.block_sizes)
        # Laurent and Massart's bound on a chi-square, halved, with slack for small blocks.
        usual = 0.7 * blocks + math.sqrt(_REJECTION_NATS * blocks) + _REJECTION_NATS
        hits, sizes = np.array(self.block_hits, float), np.array(self.block_sizes, float)
        if _log_likelihood_ratio(hits, sizes) > usual:
            raise _dependent("an event's rate on one input changes from block to block")
        after = [self.steps_between_hits, self.steps_to_hit - self.steps_between_hits]
        before = [self.steps_from_hit, self.steps - self.steps_from_hit]
        nats = _log_likelihood_ratio(np.array(after, float), np.array(before, float))
        if nats > _REJECTION_NATS + 4:
            raise _dependent("an output depends on the one before it")
