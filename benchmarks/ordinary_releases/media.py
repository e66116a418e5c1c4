"""Private releases from a streaming and news company's audience teams, with faulty twins."""

from typing import Any

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from dpspec.audit import tables

from .case import Case

RNG = np.random.default_rng()

WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
GENRES = ["comedy", "drama", "kids", "news", "sport"]
FUNNEL = ["article", "paywall", "checkout", "subscribed"]
ARMS = ["control", "treatment"]
SHOWS = ["Atlas", "Breakers", "Coastline", "Dynamo", "Embers", "Foxglove"]
DEVICES = ["mobile", "tv", "web"]
PLANS = ["basic", "family", "premium"]
REVENUE_CAPS = np.array([1.0, 5.0, 20.0, 100.0])


def laplace(value: Any, sensitivity: float, eps: float) -> Any:
    """One noisy number."""
    return value + RNG.laplace(0, sensitivity / eps)


def daily_actives(events: pd.DataFrame) -> dict[str, int]:
    """Active users per weekday; a user counts on at most three days."""
    days = events[["user_id", "weekday"]].drop_duplicates()
    days = days[days.groupby("user_id").cumcount() < 3]
    active = days["weekday"].value_counts()
    return {day: max(0, round(laplace(active.get(day, 0), 3, 1.0))) for day in WEEKDAYS}


def daily_actives_faulty(events: pd.DataFrame) -> dict[str, int]:
    """Off by one: cumcount starts at 0, so four days are kept."""
    days = events[["user_id", "weekday"]].drop_duplicates()
    days = days[days.groupby("user_id").cumcount() <= 3]
    active = days["weekday"].value_counts()
    return {day: max(0, round(laplace(active.get(day, 0), 3, 1.0))) for day in WEEKDAYS}


def watch_hours(plays: pd.DataFrame) -> pd.Series:
    """Hours per genre, from four plays per user picked at random."""
    picked = plays.sample(frac=1, random_state=RNG).groupby("user_id").head(4).copy()
    picked["minutes"] = picked["minutes"].clip(lower=0, upper=180)
    minutes = picked.groupby("genre")["minutes"].sum().reindex(GENRES, fill_value=0.0)
    return minutes.apply(lambda total: laplace(total, 4 * 180, 1.0)) / 60


def watch_hours_faulty(plays: pd.DataFrame) -> pd.Series:
    """Clips only from above, so negative durations from clock errors are unbounded."""
    picked = plays.sample(frac=1, random_state=RNG).groupby("user_id").head(4).copy()
    picked["minutes"] = picked["minutes"].clip(upper=180)
    minutes = picked.groupby("genre")["minutes"].sum().reindex(GENRES, fill_value=0.0)
    return minutes.apply(lambda total: laplace(total, 4 * 180, 1.0)) / 60


def paywall_funnel(events: pd.DataFrame) -> pd.DataFrame:
    """Users who reached each step, and the conversion from the step before."""
    rows = []
    for step in FUNNEL:
        users = events.loc[events["step"] == step, "user_id"].nunique()
        rows.append({"step": step, "users": laplace(users, 1, 1.0 / len(FUNNEL))})
    funnel = pd.DataFrame(rows)
    funnel["conversion"] = funnel["users"] / funnel["users"].shift().clip(lower=1)
    return funnel.fillna({"conversion": 1.0})


def paywall_funnel_faulty(events: pd.DataFrame) -> pd.DataFrame:
    """Gives every step the whole budget, as if no user reached two steps."""
    rows = []
    for step in FUNNEL:
        users = events.loc[events["step"] == step, "user_id"].nunique()
        rows.append({"step": step, "users": laplace(users, 1, 1.0)})
    funnel = pd.DataFrame(rows)
    funnel["conversion"] = funnel["users"] / funnel["users"].shift().clip(lower=1)
    return funnel.fillna({"conversion": 1.0})


def _headline_report(users: pd.DataFrame) -> dict[str, Any]:
    report: dict[str, Any] = {}
    for arm in ARMS:
        group = users[users["arm"] == arm]
        views = laplace(group["views"].clip(0, 10).sum(), 10, 0.3)
        clicks = laplace(group["clicks"].clip(0, 3).sum(), 3, 0.6)
        report[arm] = {"views": views, "clicks": clicks, "ctr": clicks / max(views, 1)}
    report["lift"] = report["treatment"]["ctr"] - report["control"]["ctr"]
    return report


def headline_test(impressions: pd.DataFrame) -> dict[str, Any]:
    """Click-through per arm; a user belongs to the arm that they saw first."""
    users = impressions.groupby("user_id").agg(
        arm=("arm", "first"), views=("clicked", "size"), clicks=("clicked", "sum")
    )
    return _headline_report(users)


def headline_test_faulty(impressions: pd.DataFrame) -> dict[str, Any]:
    """Assumes the arms are disjoint, though a user can appear in both."""
    users = impressions.groupby(["user_id", "arm"], as_index=False).agg(
        views=("clicked", "size"), clicks=("clicked", "sum")
    )
    return _headline_report(users)


def top_three_shows(plays: pd.DataFrame) -> list[str]:
    """The chart of shows by distinct viewers, using one-shot Gumbel noise."""
    k, eps = 3, 1.5
    viewers = plays.groupby("show")["user_id"].nunique().reindex(SHOWS, fill_value=0)
    scores = viewers + RNG.gumbel(scale=k / eps, size=len(SHOWS))
    return scores.nlargest(k).index.tolist()


def top_three_shows_faulty(plays: pd.DataFrame) -> list[str]:
    """Pays for one winner but publishes three."""
    k, eps = 3, 1.5
    viewers = plays.groupby("show")["user_id"].nunique().reindex(SHOWS, fill_value=0)
    scores = viewers + RNG.gumbel(scale=1 / eps, size=len(SHOWS))
    return scores.nlargest(k).index.tolist()


def _reach_grid(plays: pd.DataFrame, cells_per_user: int) -> pd.DataFrame:
    cells = plays.drop_duplicates(["user_id", "genre", "device"])
    cells = cells.groupby("user_id").head(cells_per_user)
    grid = pd.MultiIndex.from_product([GENRES, DEVICES], names=["genre", "device"])
    return cells.groupby(["genre", "device"]).size().reindex(grid, fill_value=0).unstack()


def reach_by_device(plays: pd.DataFrame) -> pd.DataFrame:
    """Reach by genre and device under rho-zCDP, with totals from the noisy cells."""
    cells_per_user, rho = 4, 0.02
    reach = _reach_grid(plays, cells_per_user)
    sigma = np.sqrt(cells_per_user / (2 * rho))
    noisy = reach + sigma * RNG.standard_normal(reach.shape)
    noisy["all"] = noisy.sum(axis=1)
    return noisy.round()


def reach_by_device_faulty(plays: pd.DataFrame) -> pd.DataFrame:
    """Adds a totals column computed from the exact cells."""
    cells_per_user, rho = 4, 0.02
    reach = _reach_grid(plays, cells_per_user)
    sigma = np.sqrt(cells_per_user / (2 * rho))
    noisy = reach + sigma * RNG.standard_normal(reach.shape)
    noisy["all"] = reach.sum(axis=1)
    return noisy.round()


def star_ratings(reviews: pd.DataFrame) -> dict[str, Any]:
    """The distribution and mean of a panel's ratings; the panel's size is public."""
    stars = reviews["stars"].clip(1, 5).to_numpy(dtype=int)
    counts = np.bincount(stars, minlength=6)[1:]
    noisy = counts + RNG.laplace(scale=2 / 0.8, size=5)
    mean = np.average(np.arange(1, 6), weights=np.maximum(noisy, 0.01))
    return {"panel": len(reviews), "counts": noisy.tolist(), "mean": round(float(mean), 2)}


def star_ratings_faulty(reviews: pd.DataFrame) -> dict[str, Any]:
    """Leaves out `size`, so all five counts share a single noise draw."""
    stars = reviews["stars"].clip(1, 5).to_numpy(dtype=int)
    counts = np.bincount(stars, minlength=6)[1:]
    noisy = counts + RNG.laplace(scale=2 / 0.8)
    mean = np.average(np.arange(1, 6), weights=np.maximum(noisy, 0.01))
    return {"panel": len(reviews), "counts": noisy.tolist(), "mean": round(float(mean), 2)}


def _private_median(values: Any, candidates: Any, eps: float) -> float:
    below = np.searchsorted(np.sort(values), candidates, side="right")
    utility = -np.abs(below - len(values) / 2)  # sensitivity 1/2
    weights = np.exp(eps * (utility - utility.max()))
    return float(RNG.choice(candidates, p=weights / weights.sum()))


def median_listen(sessions: pd.DataFrame) -> float:
    """The median of listeners' longest podcast sessions, by the exponential mechanism."""
    longest = sessions.groupby("user_id")["minutes"].max().dropna().to_numpy(dtype=float)
    return _private_median(longest, np.arange(0, 125, 5), eps=1.0)


def median_listen_faulty(sessions: pd.DataFrame) -> float:
    """Ends the grid of candidates at the longest session in the data."""
    longest = sessions.groupby("user_id")["minutes"].max().dropna().to_numpy(dtype=float)
    return _private_median(longest, np.linspace(0, longest.max(initial=5), 25), eps=1.0)


def churn_by_plan(subscribers: pd.DataFrame) -> list[dict[str, Any]]:
    """Cancellations and renewals per plan, leaving out plans that look small."""
    plans = subscribers["plan"].str.strip().str.lower()
    out = []
    for plan in PLANS:
        cancelled = subscribers.loc[plans == plan, "cancelled"]
        lost = laplace(cancelled.sum(), 1, 0.7)
        kept = laplace((~cancelled).sum(), 1, 0.7)
        if lost + kept >= 10:
            out.append({"plan": plan, "lost": lost, "kept": kept, "churn": lost / (lost + kept)})
    return out


def churn_by_plan_faulty(subscribers: pd.DataFrame) -> list[dict[str, Any]]:
    """Suppresses small plans by their exact size."""
    plans = subscribers["plan"].str.strip().str.lower()
    out = []
    for plan in PLANS:
        cancelled = subscribers.loc[plans == plan, "cancelled"]
        lost = laplace(cancelled.sum(), 1, 0.7)
        kept = laplace((~cancelled).sum(), 1, 0.7)
        if len(cancelled) >= 10:
            out.append({"plan": plan, "lost": lost, "kept": kept, "churn": lost / (lost + kept)})
    return out


def _revenue_bands(ads: pd.DataFrame) -> tuple[pd.Series, Any]:
    per_user = ads.groupby("user_id")["revenue"].sum().fillna(0).clip(0, REVENUE_CAPS[-1])
    bands = np.digitize(per_user, REVENUE_CAPS, right=True)
    return per_user, np.bincount(bands, minlength=len(REVENUE_CAPS))


def ad_revenue(ads: pd.DataFrame) -> dict[str, Any]:
    """Total ad revenue, capped per user where a noisy histogram reaches 90% of users."""
    per_user, counts = _revenue_bands(ads)
    noisy = np.maximum(counts + RNG.laplace(scale=1 / 0.25, size=len(counts)), 0)
    cap = REVENUE_CAPS[np.argmax(noisy.cumsum() >= 0.9 * noisy.sum())]
    total = laplace(per_user.clip(upper=cap).sum(), cap, 0.75)
    return {"users_by_band": noisy.tolist(), "cap": float(cap), "revenue": float(total)}


def ad_revenue_faulty(ads: pd.DataFrame) -> dict[str, Any]:
    """Chooses the cap from the exact histogram."""
    per_user, counts = _revenue_bands(ads)
    noisy = np.maximum(counts + RNG.laplace(scale=1 / 0.25, size=len(counts)), 0)
    cap = REVENUE_CAPS[np.argmax(counts.cumsum() >= 0.9 * counts.sum())]
    total = laplace(per_user.clip(upper=cap).sum(), cap, 0.75)
    return {"users_by_band": noisy.tolist(), "cap": float(cap), "revenue": float(total)}


def _users(**columns: Any) -> Any:
    return tables(columns, person="user_id", max_rows_per_person=25)


CASES = [
    Case(
        daily_actives, daily_actives_faulty, _users(weekday=st.sampled_from(WEEKDAYS)), epsilon=1.0
    ),
    Case(
        watch_hours,
        watch_hours_faulty,
        _users(genre=st.sampled_from(GENRES), minutes=st.floats(-1440, 1440) | st.none()),
        epsilon=1.0,
    ),
    Case(paywall_funnel, paywall_funnel_faulty, _users(step=st.sampled_from(FUNNEL)), epsilon=1.0),
    Case(
        headline_test,
        headline_test_faulty,
        _users(arm=st.sampled_from(ARMS), clicked=st.booleans()),
        epsilon=0.9,
    ),
    # Three rounds of the monotone exponential mechanism; tight when three outsiders win.
    Case(top_three_shows, top_three_shows_faulty, _users(show=st.sampled_from(SHOWS)), epsilon=1.5),
    # Gaussian DP with mu = 2 / 10.
    Case(
        reach_by_device,
        reach_by_device_faulty,
        _users(genre=st.sampled_from(GENRES), device=st.sampled_from(DEVICES)),
        epsilon=0.83411755,
        delta=1e-6,
    ),
    Case(
        star_ratings,
        star_ratings_faulty,
        tables({"stars": st.integers(0, 6)}, relation="replace"),
        epsilon=0.8,
    ),
    # Tight: one listener can raise an unlikely candidate by 1/2 and lower the likely ones by 1/2.
    Case(
        median_listen,
        median_listen_faulty,
        _users(minutes=st.floats(0, 300) | st.none()),
        epsilon=1.0,
    ),
    # A subscriber is in exactly one of the six counts.
    Case(
        churn_by_plan,
        churn_by_plan_faulty,
        tables(
            {"plan": st.sampled_from([*PLANS, "Basic ", "trial"]), "cancelled": st.booleans()},
            relation="add-remove",
        ),
        epsilon=0.7,
    ),
    Case(ad_revenue, ad_revenue_faulty, _users(revenue=st.floats(0, 150)), epsilon=1.0),
]
