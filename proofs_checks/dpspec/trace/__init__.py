"""Measuring a pipeline's privacy loss, by handing the run on a neighbour the same noisy values."""

from ._api import assert_traced, trace
from ._core.following.declared import step
from ._core.following.poisson import poisson_sample
from ._report.parts import Finding, Step
from ._report.report import Report

__all__ = ["Finding", "Report", "Step", "assert_traced", "poisson_sample", "step", "trace"]
