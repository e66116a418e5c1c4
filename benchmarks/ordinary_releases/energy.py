"""Private releases from an energy utility's metering and network teams, with faulty twins."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from dpspec.audit import tables

from .case import Case

WEEK = pd.date_range("2024-01-08", periods=7, freq="D")
MONTHS = pd.period_range("2024-01", "2024-12", freq="M")
TARIFFS = ["economy7", "fixed", "variable"]
BANDS = ["night", "day", "peak"]
SUBSTATION_OF = {"F1": "Ashby", "F2": "Ashby", "F3": "Brook", "F4": "Brook"}
OUTAGE_EDGES = [0, 5, 30, 60, 180, 720, 1440]


@dataclass(frozen=True)
class Laplace:
    """The team's shared Laplace step, for use in `pipe`."""

    sensitivity: float
    epsilon: float

    def add(self, values: Any) -> Any:
        """Add independent noise to every cell."""
        scale = self.sensitivity / self.epsilon
        return values + np.random.default_rng().laplace(0.0, scale, np.shape(values))


def _hourly_load(reads: pd.DataFrame, max_kwh: float) -> pd.Series:
    return (
        reads.assign(hour=lambda d: d["read_at"].dt.hour)
        .groupby(["meter_id", "hour"])["kwh"]
        .mean()
        .clip(0, max_kwh)
        .groupby(level="hour")
        .sum()
        .reindex(range(24), fill_value=0.0)
    )


def load_profile(reads: pd.DataFrame) -> pd.DataFrame:
    """Smoothed load on a typical day, summed over meters."""
    max_kwh = 5.0
    sigma = 2.0 * max_kwh * np.sqrt(24)
    noisy = _hourly_load(reads, max_kwh) + np.random.default_rng().normal(0, sigma, 24)
    smooth = noisy.rolling(3, center=True, min_periods=1).mean()
    return pd.DataFrame({"kwh": noisy, "smooth": smooth})


def load_profile_faulty(reads: pd.DataFrame) -> pd.DataFrame:
    """Calibrates to a single hour, though a meter contributes to all 24."""
    max_kwh = 5.0
    sigma = 2.0 * max_kwh
    noisy = _hourly_load(reads, max_kwh) + np.random.default_rng().normal(0, sigma, 24)
    smooth = noisy.rolling(3, center=True, min_periods=1).mean()
    return pd.DataFrame({"kwh": noisy, "smooth": smooth})


def daily_demand(reads: pd.DataFrame) -> pd.Series:
    """Consumption on each day of the reporting week."""
    return (
        reads.assign(day=lambda d: d["read_at"].dt.floor("D"))
        .loc[lambda d: d["day"].isin(WEEK)]
        .groupby(["day", "meter_id"])["kwh"]
        .sum()
        .clip(0, 60)
        .groupby("day")
        .sum()
        .reindex(WEEK, fill_value=0.0)
        .pipe(Laplace(sensitivity=60 * len(WEEK), epsilon=2.0).add)
    )


def daily_demand_faulty(reads: pd.DataFrame) -> pd.Series:
    """Lists only the days that have a reading."""
    return (
        reads.assign(day=lambda d: d["read_at"].dt.floor("D"))
        .loc[lambda d: d["day"].isin(WEEK)]
        .groupby(["day", "meter_id"])["kwh"]
        .sum()
        .clip(0, 60)
        .groupby("day")
        .sum()
        .pipe(Laplace(sensitivity=60 * len(WEEK), epsilon=2.0).add)
    )


def outage_histogram(outages: pd.DataFrame) -> pd.DataFrame:
    """Unplanned interruptions by length; an interruption is the unit."""
    minutes = outages.query("cause != 'planned'")["minutes"].dropna().clip(0, 1440)
    counts, edges = np.histogram(minutes, bins=OUTAGE_EDGES)
    noisy = Laplace(sensitivity=1, epsilon=0.5).add(counts)
    return pd.DataFrame({"from": edges[:-1], "to": edges[1:], "outages": np.maximum(noisy, 0)})


def outage_histogram_faulty(outages: pd.DataFrame) -> pd.DataFrame:
    """Lets numpy choose the bin edges from the data."""
    minutes = outages.query("cause != 'planned'")["minutes"].dropna().clip(0, 1440)
    counts, edges = np.histogram(minutes, bins=6)
    noisy = Laplace(sensitivity=1, epsilon=0.5).add(counts)
    return pd.DataFrame({"from": edges[:-1], "to": edges[1:], "outages": np.maximum(noisy, 0)})


def _monthly_capacity(installs: pd.DataFrame) -> pd.Series:
    month = installs["commissioned"].dt.to_period("M")
    return installs["kwp"].clip(0, 10).groupby(month).sum().reindex(MONTHS, fill_value=0.0)


def solar_to_date(installs: pd.DataFrame) -> pd.Series:
    """Rooftop capacity connected so far this year, month by month."""
    return _monthly_capacity(installs).pipe(Laplace(10, 1.0).add).cumsum().rename("kwp_to_date")


def solar_to_date_faulty(installs: pd.DataFrame) -> pd.Series:
    """Adds the noise after the running total, which counts a January install twelve times."""
    return _monthly_capacity(installs).cumsum().pipe(Laplace(10, 1.0).add).rename("kwp_to_date")


def _geometric_noise(epsilon: float) -> int:
    generator = np.random.default_rng()
    p = 1 - np.exp(-epsilon)
    return generator.geometric(p) - generator.geometric(p)


def households_in_arrears(bills: pd.DataFrame) -> int:
    """Households with a bill of over 50 that is more than 90 days late."""
    late = bills[(bills["days_overdue"] > 90) & (bills["owed"] > 50)]
    return max(0, int(late["account_id"].nunique() + _geometric_noise(0.4)))


def households_in_arrears_faulty(bills: pd.DataFrame) -> int:
    """Counts late bills instead of distinct households."""
    late = bills[(bills["days_overdue"] > 90) & (bills["owed"] > 50)]
    return max(0, int(late["account_id"].count() + _geometric_noise(0.4)))


def _households(bills: pd.DataFrame) -> pd.DataFrame:
    return (
        bills.dropna(subset=["amount"])
        .groupby("account_id", as_index=False)
        .agg(tariff=("tariff", "last"), amount=("amount", "median"))
        .assign(amount=lambda d: d["amount"].clip(0, 400))
    )


def average_bill(bills: pd.DataFrame) -> pd.DataFrame:
    """Mean typical bill by tariff, centred on 200 to halve the noise."""
    stats = (
        _households(bills)
        .assign(amount=lambda d: d["amount"] - 200)
        .groupby("tariff")["amount"]
        .agg(["sum", "count"])
        .reindex(TARIFFS, fill_value=0)
    )
    total = Laplace(200, 0.6).add(stats["sum"])
    count = Laplace(1, 0.4).add(stats["count"])
    mean = (200 + total / count.clip(lower=1)).clip(0, 400)
    return pd.DataFrame({"households": count, "mean_bill": mean}).round(2)


def average_bill_faulty(bills: pd.DataFrame) -> pd.DataFrame:
    """Uses half the range as the sensitivity without centring the bills."""
    stats = (
        _households(bills)
        .groupby("tariff")["amount"]
        .agg(["sum", "count"])
        .reindex(TARIFFS, fill_value=0)
    )
    total = Laplace(200, 0.6).add(stats["sum"])
    count = Laplace(1, 0.4).add(stats["count"])
    mean = (total / count.clip(lower=1)).clip(0, 400)
    return pd.DataFrame({"households": count, "mean_bill": mean}).round(2)


def ev_charging(sessions: pd.DataFrame) -> dict[str, float]:
    """Energy charged per time band, with heavy users scaled down to 300 kWh."""
    allowance = 300.0
    df = sessions.copy()
    df["kwh"] = df["kwh"].fillna(0).clip(0, 120)
    used = df.groupby("account_id")["kwh"].transform("sum")
    df["kwh"] *= allowance / used.clip(lower=allowance)
    totals = df.groupby("band")["kwh"].sum().reindex(BANDS, fill_value=0.0)
    return Laplace(allowance, 1.5).add(totals).to_dict()


def ev_charging_faulty(sessions: pd.DataFrame) -> dict[str, float]:
    """Applies the allowance within each band rather than across the account."""
    allowance = 300.0
    df = sessions.copy()
    df["kwh"] = df["kwh"].fillna(0).clip(0, 120)
    used = df.groupby(["account_id", "band"])["kwh"].transform("sum")
    df["kwh"] *= allowance / used.clip(lower=allowance)
    totals = df.groupby("band")["kwh"].sum().reindex(BANDS, fill_value=0.0)
    return Laplace(allowance, 1.5).add(totals).to_dict()


def _heat_pumps_by_level(premises: pd.DataFrame) -> dict[str, Any]:
    network = pd.DataFrame(list(SUBSTATION_OF.items()), columns=["feeder", "substation"])
    fitted = premises.loc[premises["heat_pump"]].merge(network, on="feeder", how="inner")
    return {
        level: fitted.groupby(level).size().reindex(network[level].unique(), fill_value=0)
        for level in ("feeder", "substation")
    } | {"network": len(fitted)}


def heat_pump_uptake(premises: pd.DataFrame) -> dict[str, Any]:
    """Heat pumps at three levels of the network, sharing one budget."""
    levels = _heat_pumps_by_level(premises)
    step = Laplace(sensitivity=1, epsilon=1.2 / len(levels))
    return {name: step.add(counts) for name, counts in levels.items()}


def heat_pump_uptake_faulty(premises: pd.DataFrame) -> dict[str, Any]:
    """Splits the budget between two levels, forgetting the network total."""
    levels = _heat_pumps_by_level(premises)
    step = Laplace(sensitivity=1, epsilon=1.2 / 2)
    return {name: step.add(counts) for name, counts in levels.items()}


def first_stress_day(reads: pd.DataFrame) -> int | None:
    """The first day of the fortnight when many meters drew over 7 kW (sparse vector)."""
    generator = np.random.default_rng()
    heavy = reads[reads["peak_kw"] > 7].groupby("day")["meter_id"].nunique()
    threshold = 8 + generator.laplace(scale=2.0)
    for day in range(1, 15):
        if heavy.get(day, 0) + generator.laplace(scale=2.0) >= threshold:
            return day
    return None


def first_stress_day_faulty(reads: pd.DataFrame) -> int | None:
    """Adds noise to the threshold only, and none to the daily counts."""
    generator = np.random.default_rng()
    heavy = reads[reads["peak_kw"] > 7].groupby("day")["meter_id"].nunique()
    threshold = 8 + generator.laplace(scale=2.0)
    for day in range(1, 15):
        if heavy.get(day, 0) >= threshold:
            return day
    return None


def _private_line(x: pd.Series, y: pd.Series, epsilon: float) -> tuple[float, float, Any]:
    moments = np.array([len(x), x.sum(), y.sum(), (x * x).sum(), (x * y).sum()])
    noisy = Laplace(len(moments), epsilon).add(moments)
    n, sx, sy, sxx, sxy = noisy
    n = max(n, 1.0)
    slope = (sxy - sx * sy / n) / max(sxx - sx**2 / n, 1.0)
    return float(slope), float((sy - slope * sx) / n), noisy


def heating_slope(homes: pd.DataFrame) -> dict[str, Any]:
    """Regression of daily gas use on heating degree days, from noisy moments."""
    homes = homes.dropna(subset=["degree_days", "gas_kwh"])
    x = homes["degree_days"].clip(0, 20) / 20
    y = homes["gas_kwh"].clip(0, 150) / 150
    slope, intercept, moments = _private_line(x, y, epsilon=2.0)
    return {"kwh_per_degree_day": slope * 150 / 20, "base_kwh": intercept * 150, "moments": moments}


def heating_slope_faulty(homes: pd.DataFrame) -> dict[str, Any]:
    """Scales gas use by its nominal maximum without clipping to it."""
    homes = homes.dropna(subset=["degree_days", "gas_kwh"])
    x = homes["degree_days"].clip(0, 20) / 20
    y = homes["gas_kwh"] / 150
    slope, intercept, moments = _private_line(x, y, epsilon=2.0)
    return {"kwh_per_degree_day": slope * 150 / 20, "base_kwh": intercept * 150, "moments": moments}


READS = pd.DataFrame(
    {
        "meter_id": [1, 1, 2, 3],
        "read_at": pd.to_datetime(
            ["2024-01-07 00:30", "2024-01-09 18:00", "2024-01-12 07:30", "2024-01-15 23:00"]
        ),
        "kwh": [0.2, 3.4, np.nan, 75.0],
    }
)
INSTALLS = pd.DataFrame(
    {
        "commissioned": pd.to_datetime(["2023-12-18", "2024-05-02", "2024-12-20"]),
        "kwp": [2.4, 4.0, 16.0],
    }
)

CASES = [
    # Gaussian DP with mu = 1/2.
    Case(
        load_profile,
        load_profile_faulty,
        tables(READS, person="meter_id", max_rows_per_person=48),
        epsilon=1.99309141,
        delta=1e-5,
    ),
    Case(
        daily_demand,
        daily_demand_faulty,
        tables(READS, person="meter_id", max_rows_per_person=48),
        epsilon=2.0,
    ),
    Case(
        outage_histogram,
        outage_histogram_faulty,
        tables(
            {
                "cause": st.sampled_from(["planned", "storm", "fault"]),
                "minutes": st.floats(0, 3000) | st.none(),
            },
            relation="add-remove",
        ),
        epsilon=0.5,
    ),
    Case(solar_to_date, solar_to_date_faulty, tables(INSTALLS, relation="add-remove"), epsilon=1.0),
    Case(
        households_in_arrears,
        households_in_arrears_faulty,
        tables(
            {"days_overdue": st.integers(0, 365), "owed": st.floats(0, 2000)},
            person="account_id",
            max_rows_per_person=12,
        ),
        epsilon=0.4,
    ),
    # A household at either bound moves its tariff's total by 200 and its count by 1.
    Case(
        average_bill,
        average_bill_faulty,
        tables(
            {"tariff": st.sampled_from(TARIFFS), "amount": st.floats(-100, 900) | st.none()},
            person="account_id",
            max_rows_per_person=12,
        ),
        epsilon=1.0,
    ),
    Case(
        ev_charging,
        ev_charging_faulty,
        tables(
            {"band": st.sampled_from(BANDS), "kwh": st.floats(0, 150) | st.none()},
            person="account_id",
            max_rows_per_person=30,
        ),
        epsilon=1.5,
    ),
    Case(
        heat_pump_uptake,
        heat_pump_uptake_faulty,
        tables(
            {"feeder": st.sampled_from([*SUBSTATION_OF, "unknown"]), "heat_pump": st.booleans()},
            relation="add-remove",
        ),
        epsilon=1.2,
    ),
    # Monotone counts: 1/2 for the threshold and 1/2 for the day that crosses it.
    Case(
        first_stress_day,
        first_stress_day_faulty,
        tables(
            {"day": st.integers(1, 14), "peak_kw": st.floats(0, 20)},
            person="meter_id",
            max_rows_per_person=28,
        ),
        epsilon=1.0,
    ),
    # A home at both upper bounds moves all five moments by 1.
    Case(
        heating_slope,
        heating_slope_faulty,
        tables(
            {"degree_days": st.floats(0, 25), "gas_kwh": st.floats(0, 600) | st.none()},
            relation="add-remove",
        ),
        epsilon=2.0,
    ),
]
