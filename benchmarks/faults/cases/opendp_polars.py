"""OpenDP's queries on Polars frames."""

import math
from typing import Any

import opendp.prelude as dp
import polars as pl
from hypothesis import strategies as st

from benchmarks.faults.case import Case
from dpspec.audit import datasets

dp.enable_features("contrib")


def filled_sum() -> Case:
    most_rows, schema = 20, {"value": pl.Float64}
    column = dp.series_domain("value", dp.option_domain(dp.atom_domain(T=float, nan=False)))
    frames = dp.with_margin(dp.lazyframe_domain([column]), dp.polars.Margin(max_length=most_rows))
    total = pl.col("value").fill_null(math.nan).clip(0.0, 1.0).sum()
    release = dp.m.make_private_lazyframe(
        frames,
        dp.frame_distance(dp.symmetric_distance()),
        dp.max_divergence(),
        pl.LazyFrame(schema=schema).select(total.dp.noise(scale=1.0)),
    )

    def noisy_total(values: list[float | None]) -> Any:
        return release(pl.LazyFrame({"value": values}, schema=schema)).collect().item()

    domain = datasets(st.floats(0, 1) | st.none(), relation="add-remove", max_size=most_rows)
    return Case(noisy_total, domain, release.map([dp.polars.Bound(per_group=1)]))
