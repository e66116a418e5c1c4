"""Private releases from transport operators, each with a faulty twin."""

import math
from datetime import date, datetime
from typing import Any

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from dpspec.audit import tables

from .case import Case


def add_laplace(values: Any, sensitivity: float, epsilon: float) -> Any:
    rng = np.random.default_rng()
    return values + rng.laplace(0.0, sensitivity / epsilon, size=np.shape(values))


def limit_rows(df: pd.DataFrame, by: Any, limit: int) -> pd.DataFrame:
    """Keep a random `limit` rows of each group."""
    shuffled = df.sample(frac=1, random_state=np.random.default_rng())
    return shuffled[shuffled.groupby(by).cumcount() < limit]


def boardings_by_hour(taps: pd.DataFrame) -> np.ndarray:
    taps = taps.assign(tapped_at=pd.to_datetime(taps["tapped_at"]))
    kept = limit_rows(taps, "card_id", 4)
    counts = np.bincount(kept["tapped_at"].dt.hour.to_numpy(dtype=int), minlength=24)
    return np.maximum(add_laplace(counts, sensitivity=4, epsilon=1.0), 0)


def boardings_by_hour_faulty(taps: pd.DataFrame) -> np.ndarray:
    """Limits taps per card and day, though the release covers a week."""
    taps = taps.assign(tapped_at=pd.to_datetime(taps["tapped_at"]))
    kept = limit_rows(taps.assign(day=taps["tapped_at"].dt.date), ["card_id", "day"], 4)
    counts = np.bincount(kept["tapped_at"].dt.hour.to_numpy(dtype=int), minlength=24)
    return np.maximum(add_laplace(counts, sensitivity=4, epsilon=1.0), 0)


ZONES = ["A", "B", "C", "D"]
MAX_FLOWS = 6


def _noisy_matrix(flows: pd.DataFrame) -> pd.DataFrame:
    cells = pd.MultiIndex.from_product([ZONES, ZONES], names=["origin", "destination"])
    matrix = flows.groupby(["origin", "destination"]).size().reindex(cells, fill_value=0).unstack()
    sigma = 4.0 * math.sqrt(MAX_FLOWS)
    return matrix + np.random.default_rng().normal(scale=sigma, size=matrix.shape)


def origin_destination(journeys: pd.DataFrame) -> pd.DataFrame:
    flows = journeys.drop_duplicates(["card_id", "origin", "destination"])
    return _noisy_matrix(flows.groupby("card_id").head(MAX_FLOWS))


def origin_destination_faulty(journeys: pd.DataFrame) -> pd.DataFrame:
    """Keeps repeated journeys, so a commuter puts all six in one cell and breaks the L2 bound."""
    return _noisy_matrix(journeys.groupby("card_id").head(MAX_FLOWS))


MAX_REFUND, MAX_FARE = 20.0, 60.0


def net_fare_revenue(tickets: pd.DataFrame) -> dict[str, float]:
    total = tickets["fare"].clip(-MAX_REFUND, MAX_FARE).sum()
    revenue = float(add_laplace(total, MAX_FARE + MAX_REFUND, 0.5))
    return {"tickets": len(tickets), "revenue": round(revenue, 2), "vat": round(revenue / 6, 2)}


def net_fare_revenue_faulty(tickets: pd.DataFrame) -> dict[str, float]:
    """Takes the largest fare as the sensitivity, though a refund can replace a fare."""
    total = tickets["fare"].clip(-MAX_REFUND, MAX_FARE).sum()
    revenue = float(add_laplace(total, MAX_FARE, 0.5))
    return {"tickets": len(tickets), "revenue": round(revenue, 2), "vat": round(revenue / 6, 2)}


STATIONS = ["Airport", "Central", "Harbour", "Stadium", "University"]


def busiest_station(entries: pd.DataFrame) -> dict[str, Any]:
    visits = entries.drop_duplicates(["card_id", "station"])
    riders = visits["station"].value_counts().reindex(STATIONS, fill_value=0)
    noisy = add_laplace(riders, 1, 0.5)
    return {"station": noisy.idxmax()}


def busiest_station_faulty(entries: pd.DataFrame) -> dict[str, Any]:
    """Also publishes the winner's noisy count, which report-noisy-max does not pay for."""
    visits = entries.drop_duplicates(["card_id", "station"])
    riders = visits["station"].value_counts().reindex(STATIONS, fill_value=0)
    noisy = add_laplace(riders, 1, 0.5)
    return {"station": noisy.idxmax(), "riders": round(noisy.max())}


LINES = ["blue", "green", "red"]


def delay_by_line(journeys: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for line in LINES:
        delays = journeys.loc[journeys["line"] == line, "delay_min"].dropna().clip(-5, 30)
        n = add_laplace(len(delays), 1, 0.25)
        minutes = add_laplace(delays.sum(), 30, 0.5)
        rows.append({"line": line, "journeys": n, "mean_delay": minutes / n if n >= 5 else np.nan})
    return pd.DataFrame(rows)


def delay_by_line_faulty(journeys: pd.DataFrame) -> pd.DataFrame:
    """Clips delays from above only, so a very early arrival is unbounded."""
    rows = []
    for line in LINES:
        delays = journeys.loc[journeys["line"] == line, "delay_min"].dropna().clip(upper=30)
        n = add_laplace(len(delays), 1, 0.25)
        minutes = add_laplace(delays.sum(), 30, 0.5)
        rows.append({"line": line, "journeys": n, "mean_delay": minutes / n if n >= 5 else np.nan})
    return pd.DataFrame(rows)


# Dock 103 stands on a boundary, and the council lists it under both boroughs.
DOCKS = pd.DataFrame(
    [(101, "Camden"), (102, "Camden"), (103, "Camden"), (103, "Islington"), (104, "Hackney")],
    columns=["dock", "borough"],
)
BOROUGHS = ["Camden", "Hackney", "Islington"]
KM_PER_MEMBER = 50.0


def _scale_to_allowance(hires: pd.DataFrame) -> pd.DataFrame:
    km = hires["km"].clip(0, 200)
    total = km.groupby(hires["member_id"]).transform("sum")
    return hires.assign(km=km * KM_PER_MEMBER / total.clip(lower=KM_PER_MEMBER))


def cycled_km_by_borough(hires: pd.DataFrame) -> pd.Series:
    located = _scale_to_allowance(hires.merge(DOCKS, on="dock"))
    km = located.groupby("borough")["km"].sum().reindex(BOROUGHS, fill_value=0.0)
    return add_laplace(km, KM_PER_MEMBER, 1.0).round(1)


def cycled_km_by_borough_faulty(hires: pd.DataFrame) -> pd.Series:
    """Bounds each member before a join that duplicates hires from the boundary dock."""
    located = _scale_to_allowance(hires).merge(DOCKS, on="dock")
    km = located.groupby("borough")["km"].sum().reindex(BOROUGHS, fill_value=0.0)
    return add_laplace(km, KM_PER_MEMBER, 1.0).round(1)


LAUNCH = pd.date_range("2025-03-01", periods=10, freq="D")


def _new_riders(trips: pd.DataFrame) -> pd.Series:
    first_trip = pd.to_datetime(trips["day"]).groupby(trips["card_id"]).min()
    return first_trip.value_counts().reindex(LAUNCH, fill_value=0)


def riders_since_launch(trips: pd.DataFrame) -> pd.DataFrame:
    to_date = add_laplace(_new_riders(trips), 1, 0.4).cumsum()
    return pd.DataFrame({"to_date": to_date, "trend": to_date.rolling(3, min_periods=1).mean()})


def riders_since_launch_faulty(trips: pd.DataFrame) -> pd.DataFrame:
    """Adds noise after the running total, where one rider counts on every later day."""
    to_date = add_laplace(_new_riders(trips).cumsum(), 1, 0.4)
    return pd.DataFrame({"to_date": to_date, "trend": to_date.rolling(3, min_periods=1).mean()})


def speeding_rate(drivers: pd.DataFrame) -> float:
    rng = np.random.default_rng()
    speeding = (drivers["top_speed"] > drivers["speed_limit"]).to_numpy()
    honest = rng.random(len(drivers)) < 0.5
    coin = rng.random(len(drivers)) < 0.5
    return float(2 * np.where(honest, speeding, coin).mean() - 0.5)


def speeding_rate_faulty(drivers: pd.DataFrame) -> float:
    """Flips each answer one time in four, but with one coin shared by all the drivers."""
    rng = np.random.default_rng()
    speeding = (drivers["top_speed"] > drivers["speed_limit"]).to_numpy()
    flip = rng.random() < 0.25
    return float(2 * np.where(flip, ~speeding, speeding).mean() - 0.5)


ASSISTANCE = ["guide", "luggage", "ramp"]


def two_sided_geometric(epsilon: float, sensitivity: int, shape: Any) -> np.ndarray:
    rng = np.random.default_rng()
    p = 1 - math.exp(-epsilon / sensitivity)
    return rng.geometric(p, shape) - rng.geometric(p, shape)


def _assistance_table(bookings: pd.DataFrame) -> pd.DataFrame:
    kept = bookings.groupby("passenger_id").tail(2).assign(bookings=1)
    table = kept.pivot_table(
        index="station", columns="service", values="bookings", aggfunc="sum", fill_value=0
    )
    return table.reindex(index=STATIONS, columns=ASSISTANCE, fill_value=0).astype(int)


def assistance_bookings(bookings: pd.DataFrame) -> pd.DataFrame:
    table = _assistance_table(bookings)
    noisy = table + two_sided_geometric(2.0, 4, table.shape)
    return noisy.where(noisy > 0, 0)


def assistance_bookings_faulty(bookings: pd.DataFrame) -> pd.DataFrame:
    """Keeps truly empty cells at exactly zero."""
    table = _assistance_table(bookings)
    noisy = table + two_sided_geometric(2.0, 4, table.shape)
    return noisy.where(table > 0, 0).clip(lower=0)


CITY_BOX = [(51.4, 51.6), (-0.3, 0.1)]


def pickup_heatmap(rides: pd.DataFrame) -> list[list[float]]:
    kept = rides.sort_values("fare", ascending=False, kind="stable").groupby("rider_id").head(3)
    grid, _, _ = np.histogram2d(kept["lat"], kept["lon"], bins=(3, 4), range=CITY_BOX)
    noisy = add_laplace(grid, 3, 1.5)
    noisy[noisy < 2] = 0
    return list(noisy.tolist())


def pickup_heatmap_faulty(rides: pd.DataFrame) -> list[list[float]]:
    """Leaves out the range, so the grid's edges follow the outermost pickups."""
    kept = rides.sort_values("fare", ascending=False, kind="stable").groupby("rider_id").head(3)
    grid, _, _ = np.histogram2d(kept["lat"], kept["lon"], bins=(3, 4))
    noisy = add_laplace(grid, 3, 1.5)
    noisy[noisy < 2] = 0
    return list(noisy.tolist())


CASES = [
    Case(
        boardings_by_hour,
        boardings_by_hour_faulty,
        tables(
            {"tapped_at": st.datetimes(datetime(2025, 3, 3), datetime(2025, 3, 9, 23, 59))},
            person="card_id",
            max_rows_per_person=14,
        ),
        epsilon=1.0,
    ),
    # Gaussian DP with mu = 1/4.
    Case(
        origin_destination,
        origin_destination_faulty,
        tables(
            {"origin": st.sampled_from(ZONES), "destination": st.sampled_from(ZONES)},
            person="card_id",
            max_rows_per_person=12,
        ),
        epsilon=1.06070187,
        delta=1e-6,
    ),
    Case(
        net_fare_revenue,
        net_fare_revenue_faulty,
        tables({"fare": st.floats(-100, 250)}),
        epsilon=0.5,
    ),
    # Report-noisy-max on monotone counts costs 1 / scale.
    Case(
        busiest_station,
        busiest_station_faulty,
        tables({"station": st.sampled_from(STATIONS)}, person="card_id", max_rows_per_person=10),
        epsilon=0.5,
    ),
    Case(
        delay_by_line,
        delay_by_line_faulty,
        tables(
            {"line": st.sampled_from(LINES), "delay_min": st.floats(-90, 240) | st.none()},
            relation="add-remove",
        ),
        epsilon=0.75,
    ),
    Case(
        cycled_km_by_borough,
        cycled_km_by_borough_faulty,
        tables(
            {"dock": st.sampled_from([101, 102, 103, 104, 999]), "km": st.floats(0, 45)},
            person="member_id",
            max_rows_per_person=8,
        ),
        epsilon=1.0,
    ),
    Case(
        riders_since_launch,
        riders_since_launch_faulty,
        tables(
            {"day": st.dates(date(2025, 3, 1), date(2025, 3, 12))},
            person="card_id",
            max_rows_per_person=6,
        ),
        epsilon=0.4,
    ),
    # Each answer is true with probability 3/4; the extreme totals reach the ratio of 3.
    Case(
        speeding_rate,
        speeding_rate_faulty,
        tables(
            {"top_speed": st.floats(0, 140), "speed_limit": st.sampled_from([30, 50, 80])},
            min_size=1,
        ),
        epsilon=math.log(3),
    ),
    # Replacing a passenger takes two bookings away and adds two.
    Case(
        assistance_bookings,
        assistance_bookings_faulty,
        tables(
            {"station": st.sampled_from(STATIONS), "service": st.sampled_from(ASSISTANCE)},
            person="passenger_id",
            max_rows_per_person=5,
            relation="replace",
        ),
        epsilon=2.0,
    ),
    Case(
        pickup_heatmap,
        pickup_heatmap_faulty,
        tables(
            {"lat": st.floats(51.3, 51.7), "lon": st.floats(-0.5, 0.3), "fare": st.floats(3, 90)},
            person="rider_id",
            max_rows_per_person=7,
        ),
        epsilon=1.5,
    ),
]
