"""OpenDP's SmartNoise SQL."""

from hypothesis import strategies as st
from snsql.sql._mechanisms.approx_bounds import approx_bounds

from benchmarks.faults.case import Case
from dpspec.audit import datasets


def estimated_bounds() -> Case:
    domain = datasets(st.floats(), relation="add-remove")
    return Case(lambda values: approx_bounds(values, 1.0), domain)
