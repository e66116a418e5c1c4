"""Private releases from software companies, each with a faulty twin."""

import math
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from dpspec.audit import tables

from .case import Case

RNG = np.random.default_rng()

WEEK = pd.date_range("2025-06-02", periods=7)


def daily_active_users(events: pd.DataFrame, epsilon: float = 1.4) -> pd.DataFrame:
    dau = (
        events.assign(day=lambda d: pd.to_datetime(d["ts"]).dt.floor("D"))
        .groupby("day")["user_id"]
        .nunique()
        .reindex(WEEK, fill_value=0)
    )
    noisy = dau.map(lambda n: n + RNG.laplace(scale=len(WEEK) / epsilon))
    return noisy.round().rename("dau").rename_axis("day").reset_index()


def daily_active_users_faulty(events: pd.DataFrame, epsilon: float = 1.4) -> pd.DataFrame:
    """Treats the days as disjoint, though one user can be active on all seven."""
    dau = (
        events.assign(day=lambda d: pd.to_datetime(d["ts"]).dt.floor("D"))
        .groupby("day")["user_id"]
        .nunique()
        .reindex(WEEK, fill_value=0)
    )
    noisy = dau.map(lambda n: n + RNG.laplace(scale=1 / epsilon))
    return noisy.round().rename("dau").rename_axis("day").reset_index()


CRASH_CONFIG = {"epsilon": 2.0, "threshold": 8.0}


def _frequent_signatures(reports: pd.DataFrame) -> list[tuple[str, float]]:
    devices = reports.drop_duplicates("device_id")["signature"].value_counts()
    frequent = []
    for signature, count in devices.items():
        noisy = count + RNG.laplace(scale=1 / CRASH_CONFIG["epsilon"])
        if noisy > CRASH_CONFIG["threshold"]:
            frequent.append((signature, noisy))
    return frequent


def top_crashes(reports: pd.DataFrame) -> list[tuple[str, float]]:
    return sorted(_frequent_signatures(reports), key=lambda item: -item[1])


def top_crashes_faulty(reports: pd.DataFrame) -> list[tuple[str, float]]:
    """Leaves the signatures in value_counts order, which ranks them by their true counts."""
    return _frequent_signatures(reports)


LATENCY_EDGES = [0, 50, 100, 250, 500, 1000, np.inf]


def latency_report(requests: pd.DataFrame) -> dict[str, Any]:
    served = requests.query("status < 500")
    buckets = pd.cut(served["latency_ms"], LATENCY_EDGES, right=False)
    counts = buckets.value_counts(sort=False).to_numpy()
    noisy = np.clip(counts + RNG.laplace(scale=1 / 0.5, size=counts.size), 0, None)
    cdf = np.cumsum(noisy) / max(noisy.sum(), 1e-9)
    p95 = min(int(np.searchsorted(cdf, 0.95)), len(counts) - 1)
    return {"histogram": noisy.tolist(), "p95_at_least_ms": LATENCY_EDGES[p95]}


def latency_report_faulty(requests: pd.DataFrame) -> dict[str, Any]:
    """Reads the percentile off the exact histogram."""
    served = requests.query("status < 500")
    buckets = pd.cut(served["latency_ms"], LATENCY_EDGES, right=False)
    counts = buckets.value_counts(sort=False).to_numpy()
    noisy = np.clip(counts + RNG.laplace(scale=1 / 0.5, size=counts.size), 0, None)
    cdf = np.cumsum(counts) / max(counts.sum(), 1e-9)
    p95 = min(int(np.searchsorted(cdf, 0.95)), len(counts) - 1)
    return {"histogram": noisy.tolist(), "p95_at_least_ms": LATENCY_EDGES[p95]}


FEATURES = ["comments", "export", "search", "share"]
CLIP_NORM = 3.0


def _usage_matrix(events: pd.DataFrame) -> np.ndarray:
    usage = events.groupby(["user_id", "feature"]).size().unstack(fill_value=0)
    return np.asarray(usage.reindex(columns=FEATURES, fill_value=0), dtype=float)


def feature_usage(events: pd.DataFrame) -> dict[str, float]:
    usage = _usage_matrix(events)
    norms = np.linalg.norm(usage, axis=1, keepdims=True)
    clipped = usage / np.maximum(1.0, norms / CLIP_NORM)
    totals = RNG.normal(loc=clipped.sum(axis=0), scale=2.0 * CLIP_NORM)
    return dict(zip(FEATURES, totals.tolist(), strict=True))


def feature_usage_faulty(events: pd.DataFrame) -> dict[str, float]:
    """Clips each feature on its own instead of the norm of the user's vector."""
    usage = _usage_matrix(events)
    clipped = np.minimum(usage, CLIP_NORM)
    totals = RNG.normal(loc=clipped.sum(axis=0), scale=2.0 * CLIP_NORM)
    return dict(zip(FEATURES, totals.tolist(), strict=True))


ARMS = ["control", "treatment"]


def _arm_totals(sessions: pd.DataFrame) -> pd.DataFrame:
    users = sessions.groupby("user_id").agg(arm=("arm", "first"), converted=("converted", "any"))
    totals = users.groupby("arm")["converted"].agg(users="size", conversions="sum")
    return totals.reindex(ARMS, fill_value=0).astype(float)


def experiment_readout(sessions: pd.DataFrame) -> dict[str, Any]:
    totals = _arm_totals(sessions)
    noisy = totals + RNG.laplace(scale=2.0, size=totals.shape)
    rate = (noisy["conversions"] / noisy["users"].clip(lower=1)).clip(0, 1)
    return {"arms": noisy.to_dict("index"), "lift": rate["treatment"] - rate["control"]}


def experiment_readout_faulty(sessions: pd.DataFrame) -> dict[str, Any]:
    """Draws one noise value per column, which is broadcast over both arms and cancels."""
    totals = _arm_totals(sessions)
    noisy = totals + RNG.laplace(scale=2.0, size=len(ARMS))
    rate = (noisy["conversions"] / noisy["users"].clip(lower=1)).clip(0, 1)
    return {"arms": noisy.to_dict("index"), "lift": rate["treatment"] - rate["control"]}


SEAT_PRICE = pd.Series({"starter": 8.0, "team": 15.0, "business": 32.0})
SEAT_LIMIT = pd.Series({"starter": 5, "team": 25, "business": 100})


def mrr_by_plan(accounts: pd.DataFrame) -> pd.Series:
    paying = accounts[accounts["plan"].isin(SEAT_PRICE.index) & ~accounts["trial"].astype(bool)]
    seats = np.minimum(paying["seats"].clip(lower=0), paying["plan"].map(SEAT_LIMIT))
    mrr = seats * paying["plan"].map(SEAT_PRICE)
    totals = mrr.groupby(paying["plan"]).sum().reindex(SEAT_PRICE.index, fill_value=0.0)
    bound = SEAT_PRICE * SEAT_LIMIT
    return totals + RNG.laplace(scale=bound.to_numpy() / 0.9)


def mrr_by_plan_faulty(accounts: pd.DataFrame) -> pd.Series:
    """Scales each plan's noise to its largest actual account instead of the public limit."""
    paying = accounts[accounts["plan"].isin(SEAT_PRICE.index) & ~accounts["trial"].astype(bool)]
    seats = np.minimum(paying["seats"].clip(lower=0), paying["plan"].map(SEAT_LIMIT))
    mrr = seats * paying["plan"].map(SEAT_PRICE)
    totals = mrr.groupby(paying["plan"]).sum().reindex(SEAT_PRICE.index, fill_value=0.0)
    bound = mrr.groupby(paying["plan"]).max().reindex(SEAT_PRICE.index).fillna(SEAT_PRICE)
    return totals + RNG.laplace(scale=bound.to_numpy(dtype=float) / 0.9)


FUNNEL = {"visit": 0.1, "signup": 0.2, "activate": 0.3, "subscribe": 0.4}  # step: epsilon


def onboarding_funnel(events: pd.DataFrame) -> dict[str, int]:
    remaining = set(events["user_id"])
    funnel = {}
    ceiling = math.inf
    for step, epsilon in FUNNEL.items():
        remaining &= set(events.loc[events["step"] == step, "user_id"])
        ceiling = min(ceiling, max(0.0, len(remaining) + RNG.laplace(scale=1 / epsilon)))
        funnel[step] = int(ceiling)
    return funnel


def onboarding_funnel_faulty(events: pd.DataFrame) -> dict[str, int]:
    """Passes epsilon as the Laplace scale instead of its reciprocal."""
    remaining = set(events["user_id"])
    funnel = {}
    ceiling = math.inf
    for step, epsilon in FUNNEL.items():
        remaining &= set(events.loc[events["step"] == step, "user_id"])
        ceiling = min(ceiling, max(0.0, len(remaining) + RNG.laplace(scale=epsilon)))
        funnel[step] = int(ceiling)
    return funnel


@dataclass
class Budget:
    remaining: float

    def laplace(self, value: float, sensitivity: float, epsilon: float) -> float:
        if epsilon > self.remaining + 1e-12:
            raise RuntimeError("privacy budget exhausted")
        self.remaining -= epsilon
        return float(value + RNG.laplace(scale=sensitivity / epsilon))


MAX_BUILD_MINUTES = 20.0


def build_time_stats(builds: pd.DataFrame) -> dict[str, float]:
    budget = Budget(1.2)
    typical = builds.groupby("developer_id")["minutes"].median().clip(0, MAX_BUILD_MINUTES)
    n = max(budget.laplace(typical.count(), 1, 0.2), 1.0)
    mean = budget.laplace(typical.sum(), MAX_BUILD_MINUTES, 0.5) / n
    square = budget.laplace((typical**2).sum(), MAX_BUILD_MINUTES**2, 0.5) / n
    return {"developers": n, "mean": mean, "std": math.sqrt(max(square - mean**2, 0.0))}


def build_time_stats_faulty(builds: pd.DataFrame) -> dict[str, float]:
    """Does not square the bound for the sum of squares."""
    budget = Budget(1.2)
    typical = builds.groupby("developer_id")["minutes"].median().clip(0, MAX_BUILD_MINUTES)
    n = max(budget.laplace(typical.count(), 1, 0.2), 1.0)
    mean = budget.laplace(typical.sum(), MAX_BUILD_MINUTES, 0.5) / n
    square = budget.laplace((typical**2).sum(), MAX_BUILD_MINUTES, 0.5) / n
    return {"developers": n, "mean": mean, "std": math.sqrt(max(square - mean**2, 0.0))}


ROLLOUT_DAYS = range(1, 9)
ALERT_LEVEL = 5


def first_bad_rollout_day(errors: pd.DataFrame) -> int | None:
    affected = errors.groupby("rollout_day")["user_id"].nunique()
    level = ALERT_LEVEL + RNG.laplace(scale=2.0)
    for day in ROLLOUT_DAYS:
        if affected.get(day, 0) + RNG.laplace(scale=4.0) >= level:
            return day
    return None


def first_bad_rollout_day_faulty(errors: pd.DataFrame) -> int | None:
    """Adds noise to the alert level but not to the daily counts."""
    affected = errors.groupby("rollout_day")["user_id"].nunique()
    level = ALERT_LEVEL + RNG.laplace(scale=2.0)
    for day in ROLLOUT_DAYS:
        if affected.get(day, 0) >= level:
            return day
    return None


PLUGINS = ["docker", "git", "jupyter", "lint", "spell", "vim"]


def top_plugins(installs: pd.DataFrame, k: int = 3, epsilon: float = 1.5) -> list[str]:
    users = installs[["user_id", "plugin"]].drop_duplicates().groupby("plugin").size()
    scores = users.reindex(PLUGINS, fill_value=0) + RNG.gumbel(scale=k / epsilon, size=len(PLUGINS))
    return list(scores.nlargest(k).index)


def top_plugins_faulty(installs: pd.DataFrame, k: int = 3, epsilon: float = 1.5) -> list[str]:
    """Pays for one selection but publishes three."""
    users = installs[["user_id", "plugin"]].drop_duplicates().groupby("plugin").size()
    scores = users.reindex(PLUGINS, fill_value=0) + RNG.gumbel(scale=1 / epsilon, size=len(PLUGINS))
    return list(scores.nlargest(k).index)


CASES = [
    Case(
        daily_active_users,
        daily_active_users_faulty,
        tables(
            {"ts": st.datetimes(datetime(2025, 6, 2), datetime(2025, 6, 8, 23, 59))},
            person="user_id",
            max_rows_per_person=15,
        ),
        epsilon=1.4,
    ),
    # A new key shows with probability 4.2e-7; other keys follow the exact Laplace curve.
    Case(
        top_crashes,
        top_crashes_faulty,
        tables(
            {"signature": st.sampled_from(["gpu_hang", "null_deref", "oom", "stack_overflow"])},
            person="device_id",
            max_rows_per_person=4,
        ),
        epsilon=2.0 + 2 * math.log1p(-1e-6),
        delta=1e-6,
    ),
    Case(
        latency_report,
        latency_report_faulty,
        tables(
            {"latency_ms": st.floats(0, 3000), "status": st.sampled_from([200, 304, 404, 503])},
            relation="add-remove",
        ),
        epsilon=0.5,
    ),
    # Gaussian DP with mu = 1/2.
    Case(
        feature_usage,
        feature_usage_faulty,
        tables({"feature": st.sampled_from(FEATURES)}, person="user_id", max_rows_per_person=16),
        epsilon=1.99309141,
        delta=1e-5,
    ),
    Case(
        experiment_readout,
        experiment_readout_faulty,
        tables(
            {"arm": st.sampled_from(ARMS), "converted": st.booleans()},
            person="user_id",
            max_rows_per_person=5,
        ),
        epsilon=1.0,
    ),
    Case(
        mrr_by_plan,
        mrr_by_plan_faulty,
        tables(
            {
                "plan": st.sampled_from(["free", "starter", "team", "business"]),
                "seats": st.integers(1, 300),
                "trial": st.booleans(),
            },
            relation="add-remove",
        ),
        epsilon=0.9,
    ),
    Case(
        onboarding_funnel,
        onboarding_funnel_faulty,
        tables({"step": st.sampled_from(list(FUNNEL))}, person="user_id", max_rows_per_person=8),
        epsilon=1.0,
    ),
    Case(
        build_time_stats,
        build_time_stats_faulty,
        tables({"minutes": st.floats(0, 90)}, person="developer_id", max_rows_per_person=6),
        epsilon=1.2,
    ),
    # AboveThreshold on monotone counts costs 1/2 + 1/4, not the textbook 1/2 + 2/4.
    Case(
        first_bad_rollout_day,
        first_bad_rollout_day_faulty,
        tables({"rollout_day": st.integers(1, 8)}, person="user_id", max_rows_per_person=12),
        epsilon=0.75,
    ),
    # Three exponential mechanisms on monotone counts, at 1 / scale each.
    Case(
        top_plugins,
        top_plugins_faulty,
        tables({"plugin": st.sampled_from(PLUGINS)}, person="user_id", max_rows_per_person=9),
        epsilon=1.5,
    ),
]
