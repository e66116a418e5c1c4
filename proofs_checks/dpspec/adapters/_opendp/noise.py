"""OpenDP's plain Laplace and Gaussian measurements, as sums with noise of a known law."""

import re
from contextvars import ContextVar
from typing import Any

import numpy as np

from dpspec.trace._core.following.mechanisms import WIDEST_SCALE
from dpspec.trace._core.following.run import Run
from dpspec.trace._core.following.steps import NoisySum

from .distances import name_of
from .records import record_of

PLAIN = ("make_laplace", "make_gaussian", "make_geometric", "make_noise")

purpose = ContextVar("purpose", default="")
"""Set by the adapter of a library that calls OpenDP, to tell apart the steps of one line."""


def as_sum(measurement: Any, value: Any) -> NoisySum | None:
    """Return the sum, unless this is another measurement, or one on a coarse grid or in bounds.

    Floats get discrete noise on the grid of the least float, which we take for the continuous law.
    """
    record = record_of(measurement)
    given = record.arguments
    if record.name not in PLAIN or given.get("k") is not None or given.get("bounds") is not None:
        return None
    kind = _number_type(measurement)
    if kind is None or given["scale"] > WIDEST_SCALE:
        return None
    numbers, is_discrete = np.array(value, dtype=kind), kind.kind != "f"
    if is_discrete and (abs(numbers.astype(float)) > WIDEST_SCALE).any():
        return None
    is_gaussian = name_of(measurement.output_measure) == "ZeroConcentratedDivergence"
    family: Any = "discrete-" * is_discrete + ("gaussian" if is_gaussian else "laplace")
    numbers = numbers.astype(np.int64 if is_discrete else float)
    scale, grid = np.asarray(float(given["scale"])), np.asarray(float(is_discrete))
    return NoisySum(family, numbers, scale, grid)


def _number_type(measurement: Any) -> np.dtype[Any] | None:
    match = re.fullmatch(r"(?:Vec<)?([iuf])(8|16|32|64)>?", str(measurement.input_carrier_type))
    return np.dtype(f"{match[1]}{int(match[2]) // 8}") if match else None


def released(run: Run, action: str, measurement: Any, step: NoisySum) -> Any:
    """Take the step. The noise is drawn here, so that the trace's seed fixes it."""
    action += purpose.get()

    def drawn() -> Any:
        with run.own_work(action):
            random = np.random.default_rng(run.draw(action, None).seed)
            sampler = random.normal if step.family.endswith("gaussian") else random.laplace
            noise = sampler(0.0, step.scale, step.value.shape)
            total = step.value + (np.rint(noise).astype(np.int64) if step.grid else noise)
            return total if step.value.ndim else total.item()

    total, kind = run.whole_step(action, drawn, lambda: step), _number_type(measurement)
    assert kind is not None
    if kind.kind != "f":  # The library's sums saturate.
        limits = np.iinfo(kind)
        total = np.clip(total, limits.min, min(limits.max, np.iinfo(np.int64).max))
    return np.asarray(total).astype(kind).tolist()
