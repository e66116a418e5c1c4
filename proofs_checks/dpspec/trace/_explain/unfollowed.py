"""Saying that the outputs differ only where randomness that was not followed may cover it."""

import contextlib

from dpspec.trace._core.calls import CouldNotTrace, OutOfTime
from dpspec.trace._core.following.sites import Site
from dpspec.trace._core.measurement import Leak, Measurement
from dpspec.trace._core.pairs import Measurer
from dpspec.trace._core.unfollowed import unfollowed_draws

from .places import UserLines


def sites_behind(measurer: Measurer, measurement: Measurement, leak: Leak) -> list[Site]:
    """Return the sites of the draws that may cover a leak. Noise that is reused covers nothing."""
    run = measurement.second.run
    if not run.reuses and not any(step.site in measurer.reused_noise for step in run.steps):
        with contextlib.suppress(OutOfTime, CouldNotTrace):
            return unfollowed_draws(measurer.caller, measurement, leak)
    return []


def cause(leak: Leak, sites: list[Site], lines: UserLines) -> str:
    assert leak.output is not None
    return (
        f"{lines.of(sites[0])}: {leak.output.part} depends on the data, and on the randomness "
        f"drawn at {lines.named(sites)}, which could not be followed to a sum with noise of a "
        "known law. It may or may not protect the data. Draw Laplace or Gaussian noise and write "
        "`value + noise`, or use audit."
    )
