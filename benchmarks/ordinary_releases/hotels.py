"""Private releases from a hotel group's bookings, folios and reviews, with faulty twins."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from dpspec.audit import tables

from .case import Case

RNG = np.random.default_rng()

ROOM_TYPES = ["standard", "deluxe", "suite"]
CHANNELS = ["direct", "agency", "corporate"]
MARKETS = {"GB": "domestic", "FR": "europe", "DE": "europe", "US": "americas", "BR": "americas"}
MARKET_ORDER = ["domestic", "europe", "americas", "other"]
HOTELS = ["Harbour", "Station", "Airport"]
TIERS = ["blue", "silver", "gold"]
OUTLET_CAPS = pd.Series({"restaurant": 400.0, "spa": 300.0, "minibar": 60.0})
FESTIVAL = pd.date_range("2024-08-01", "2024-08-14")
LEAD_EDGES = [0, 1, 7, 30, 90, 365]


def _guest_nights(stays: pd.DataFrame) -> pd.DataFrame:
    stays = stays[stays["arrival"].between("2024-07-01", "2024-08-14")].reset_index(drop=True)
    nights = stays.loc[stays.index.repeat(stays["nights"].clip(0, 28))]
    offset = pd.to_timedelta(nights.groupby(level=0).cumcount().to_numpy(), unit="D")
    nights = nights.reset_index(drop=True)
    nights["night"] = nights["arrival"].dt.normalize() + offset
    return nights[nights["night"].isin(FESTIVAL)]


def festival_occupancy(stays: pd.DataFrame) -> pd.Series:
    """Rooms sold on each festival night, from at most five nights of each guest."""
    nights = _guest_nights(stays).groupby("guest").head(5)
    sold = nights["night"].value_counts().reindex(FESTIVAL, fill_value=0)
    return sold.add(RNG.laplace(scale=5 / 2.0, size=len(FESTIVAL))).clip(lower=0).rename("rooms")


def festival_occupancy_faulty(stays: pd.DataFrame) -> pd.Series:
    """Keeps five bookings of each guest, not five nights."""
    nights = _guest_nights(stays.groupby("guest").head(5))
    sold = nights["night"].value_counts().reindex(FESTIVAL, fill_value=0)
    return sold.add(RNG.laplace(scale=5 / 2.0, size=len(FESTIVAL))).clip(lower=0).rename("rooms")


@dataclass(frozen=True)
class RateLimits:
    """Bounds and budget for the daily-rate report."""

    bookings: int = 2
    nights: int = 7
    rate: float = 500.0
    epsilon: float = 1.0


def daily_rate(bookings: pd.DataFrame, limits: RateLimits = RateLimits()) -> pd.DataFrame:
    """Revenue, nights and average daily rate by room type, from two random bookings a guest."""
    df = bookings.sample(frac=1, random_state=RNG).groupby("guest").head(limits.bookings).copy()
    df["nights"] = df["nights"].clip(0, limits.nights)
    df["revenue"] = df["rate"].fillna(0).clip(0, limits.rate) * df["nights"]
    totals = df.groupby("room_type")[["revenue", "nights"]].sum().reindex(ROOM_TYPES).fillna(0)
    sensitivity = limits.bookings * limits.nights * np.array([limits.rate, 1.0])
    totals = totals + RNG.laplace(scale=sensitivity / (limits.epsilon / 2), size=totals.shape)
    return totals.assign(adr=lambda t: t["revenue"] / t["nights"].clip(lower=1))


def daily_rate_faulty(bookings: pd.DataFrame, limits: RateLimits = RateLimits()) -> pd.DataFrame:
    """Works out the revenue before clipping the nights."""
    df = bookings.sample(frac=1, random_state=RNG).groupby("guest").head(limits.bookings).copy()
    df["revenue"] = df["rate"].fillna(0).clip(0, limits.rate) * df["nights"]
    df["nights"] = df["nights"].clip(0, limits.nights)
    totals = df.groupby("room_type")[["revenue", "nights"]].sum().reindex(ROOM_TYPES).fillna(0)
    sensitivity = limits.bookings * limits.nights * np.array([limits.rate, 1.0])
    totals = totals + RNG.laplace(scale=sensitivity / (limits.epsilon / 2), size=totals.shape)
    return totals.assign(adr=lambda t: t["revenue"] / t["nights"].clip(lower=1))


def source_markets(registrations: pd.DataFrame) -> pd.DataFrame:
    """Distinct guests by source market, going by the first registration card of each."""
    cards = registrations.drop_duplicates("guest")
    market = cards["country"].map(MARKETS).fillna("other")
    guests = cards.groupby(market)["guest"].nunique().reindex(MARKET_ORDER, fill_value=0)
    noisy = np.maximum(guests.to_numpy() + RNG.laplace(0, 1 / 0.5, len(MARKET_ORDER)), 0)
    share = noisy / max(noisy.sum(), 1)
    return pd.DataFrame({"market": MARKET_ORDER, "guests": noisy, "share": share})


def source_markets_faulty(registrations: pd.DataFrame) -> pd.DataFrame:
    """Trusts nunique to count a guest once, though one guest can give several countries."""
    cards = registrations.drop_duplicates()
    market = cards["country"].map(MARKETS).fillna("other")
    guests = cards.groupby(market)["guest"].nunique().reindex(MARKET_ORDER, fill_value=0)
    noisy = np.maximum(guests.to_numpy() + RNG.laplace(0, 1 / 0.5, len(MARKET_ORDER)), 0)
    share = noisy / max(noisy.sum(), 1)
    return pd.DataFrame({"market": MARKET_ORDER, "guests": noisy, "share": share})


def cancellations(bookings: pd.DataFrame) -> dict[str, Any]:
    """Bookings and cancellation rate by channel, from each guest's last four bookings."""
    recent = bookings.groupby("guest").tail(4)
    report = {}
    for channel in CHANNELS:
        flags = recent.loc[recent["channel"].eq(channel), "cancelled"]
        cancelled = flags.sum() + RNG.laplace(scale=4.0)
        kept = (~flags).sum() + RNG.laplace(scale=4.0)
        total = cancelled + kept
        rate = float(np.clip(cancelled / total, 0, 1)) if total >= 5 else None
        report[channel] = {"bookings": round(total), "cancellation_rate": rate}
    return report


def cancellations_faulty(bookings: pd.DataFrame) -> dict[str, Any]:
    """Suppresses the rate of a small channel by its true size."""
    recent = bookings.groupby("guest").tail(4)
    report = {}
    for channel in CHANNELS:
        flags = recent.loc[recent["channel"].eq(channel), "cancelled"]
        cancelled = flags.sum() + RNG.laplace(scale=4.0)
        kept = (~flags).sum() + RNG.laplace(scale=4.0)
        total = cancelled + kept
        rate = float(np.clip(cancelled / total, 0, 1)) if len(flags) >= 5 else None
        report[channel] = {"bookings": round(total), "cancellation_rate": rate}
    return report


def hotels_to_inspect(reviews: pd.DataFrame) -> list[str]:
    """Hotels with many poor reviews. A guest counts once, at their lowest score."""
    poor = reviews[reviews["stars"] <= 2].sort_values(["stars", "hotel"]).drop_duplicates("guest")
    complaints = Counter(poor["hotel"])
    return [hotel for hotel in HOTELS if complaints[hotel] + RNG.laplace(scale=1.25) > 4]


def hotels_to_inspect_faulty(reviews: pd.DataFrame) -> list[str]:
    """Lists the flagged hotels worst first, by their true counts."""
    poor = reviews[reviews["stars"] <= 2].sort_values(["stars", "hotel"]).drop_duplicates("guest")
    complaints = Counter(poor["hotel"])
    flagged = [hotel for hotel in HOTELS if complaints[hotel] + RNG.laplace(scale=1.25) > 4]
    return sorted(flagged, key=lambda hotel: -complaints[hotel])


def booking_curve(bookings: pd.DataFrame) -> Any:
    """Cumulative guests by lead time. Each guest's bookings share a weight of one."""
    weight = 1 / bookings.groupby("guest")["lead_days"].transform("size")
    counts, _ = np.histogram(bookings["lead_days"].clip(0, 365), LEAD_EDGES, weights=weight)
    return np.cumsum(counts + RNG.laplace(scale=1 / 0.7, size=counts.size))


def booking_curve_faulty(bookings: pd.DataFrame) -> Any:
    """Gives a guest a weight of one in each channel."""
    weight = 1 / bookings.groupby(["guest", "channel"])["lead_days"].transform("size")
    counts, _ = np.histogram(bookings["lead_days"].clip(0, 365), LEAD_EDGES, weights=weight)
    return np.cumsum(counts + RNG.laplace(scale=1 / 0.7, size=counts.size))


def outlet_revenue(folios: pd.DataFrame) -> pd.Series:
    """Spend at each outlet, with a cap for each guest and an epsilon of 0.4 for each outlet."""
    spend = folios.groupby("guest")[list(OUTLET_CAPS.index)].sum()
    capped = spend.clip(lower=0).clip(upper=OUTLET_CAPS, axis="columns")
    return (capped.sum() + RNG.laplace(scale=OUTLET_CAPS / 0.4)).round(2)


def outlet_revenue_faulty(folios: pd.DataFrame) -> pd.Series:
    """Clips from above only, so a large refund is unbounded."""
    spend = folios.groupby("guest")[list(OUTLET_CAPS.index)].sum()
    capped = spend.clip(upper=OUTLET_CAPS, axis="columns")
    return (capped.sum() + RNG.laplace(scale=OUTLET_CAPS / 0.4)).round(2)


def _tier_counts(earnings: pd.DataFrame) -> pd.Series:
    points = earnings.groupby("member")["points"].sum()
    tier = np.select([points >= 5_000, points >= 1_500], ["gold", "silver"], default="blue")
    return pd.Series(tier).value_counts().reindex(TIERS, fill_value=0)


def loyalty_tiers(earnings: pd.DataFrame) -> str:
    """Members in each tier, as CSV. Changing one member's history moves two counts."""
    noisy = _tier_counts(earnings).apply(lambda n: n + RNG.laplace(scale=2.0))
    return noisy.round().astype(int).rename_axis("tier").rename("members").to_csv()


def loyalty_tiers_faulty(earnings: pd.DataFrame) -> str:
    """Redraws the noise until no count is negative, which reweights it by the true counts."""
    counts = _tier_counts(earnings)
    noisy = counts.apply(lambda n: n + RNG.laplace(scale=2.0))
    while (noisy < 0).any():
        noisy = counts.apply(lambda n: n + RNG.laplace(scale=2.0))
    return noisy.round().astype(int).rename_axis("tier").rename("members").to_csv()


def no_show_guests(arrivals: pd.DataFrame) -> float:
    """Guests who ever failed to arrive, estimated from a secret one-in-four sample of guests."""
    missed = arrivals.groupby("guest")["no_show"].any()
    sampled = missed[RNG.random(len(missed)) < 0.25]
    return float((sampled.sum() + RNG.laplace(scale=1.0)) / 0.25)


def no_show_guests_faulty(arrivals: pd.DataFrame) -> float:
    """Samples bookings, not guests, so a frequent guest is nearly always in the sample."""
    sampled = arrivals[RNG.random(len(arrivals)) < 0.25]
    missed = sampled.groupby("guest")["no_show"].any()
    return float((missed.sum() + RNG.laplace(scale=1.0)) / 0.25)


def _gaussian(value: float, sensitivity: float, rho: float) -> float:
    return float(value + RNG.normal(scale=sensitivity / math.sqrt(2 * rho)))


def review_scorecard(reviews: pd.DataFrame, rho: float = 0.06) -> dict[str, float]:
    """Reviewers, promoters and mean stars, with a zCDP budget split three ways."""
    stars = reviews.groupby("guest")["stars"].mean().dropna().clip(1, 5)
    share = rho / 3
    reviewers = _gaussian(stars.count(), 1, share)
    promoters = _gaussian(stars.ge(4.5).sum(), 1, share)
    centred = _gaussian((stars - 3).sum(), 2, share)
    mean = 3 + centred / max(reviewers, 1)
    return {"reviewers": reviewers, "promoters": promoters, "stars": mean}


def review_scorecard_faulty(reviews: pd.DataFrame, rho: float = 0.06) -> dict[str, float]:
    """Sums the raw stars, which reach 5, with the sensitivity of the centred ones."""
    stars = reviews.groupby("guest")["stars"].mean().dropna().clip(1, 5)
    share = rho / 3
    reviewers = _gaussian(stars.count(), 1, share)
    promoters = _gaussian(stars.ge(4.5).sum(), 1, share)
    total = _gaussian(stars.sum(), 2, share)
    return {"reviewers": reviewers, "promoters": promoters, "stars": total / max(reviewers, 1)}


STAYS = tables(
    pd.DataFrame(
        {
            "guest": [1, 1, 2, 3],
            "arrival": pd.to_datetime(["2024-07-28", "2024-08-09", "2024-08-02", "2024-08-16"]),
            "nights": [3, 1, 12, 2],
        }
    ),
    person="guest",
    max_rows_per_person=8,
)
BOOKINGS = tables(
    {
        "room_type": st.sampled_from(ROOM_TYPES),
        "channel": st.sampled_from(CHANNELS),
        "nights": st.integers(1, 21),
        "rate": st.floats(0, 1_200) | st.none(),
        "lead_days": st.integers(0, 500),
        "cancelled": st.booleans(),
    },
    person="guest",
    max_rows_per_person=7,
)
REGISTRATIONS = tables(
    {"country": st.sampled_from([*MARKETS, "JP"]) | st.none()},
    person="guest",
    max_rows_per_person=5,
)
REVIEWS = tables(
    {"hotel": st.sampled_from(HOTELS), "stars": st.integers(1, 5)},
    person="guest",
    max_rows_per_person=5,
)
FOLIOS = tables(
    {outlet: st.floats(-900, 900) | st.none() for outlet in OUTLET_CAPS.index},
    person="guest",
    max_rows_per_person=6,
)
EARNINGS = tables(
    {"points": st.integers(0, 6_000)}, person="member", max_rows_per_person=6, relation="replace"
)
ARRIVALS = tables({"no_show": st.booleans()}, person="guest", max_rows_per_person=10)

CASES = [
    Case(festival_occupancy, festival_occupancy_faulty, STAYS, epsilon=2.0),
    Case(daily_rate, daily_rate_faulty, BOOKINGS, epsilon=1.0),
    Case(source_markets, source_markets_faulty, REGISTRATIONS, epsilon=0.5),
    Case(cancellations, cancellations_faulty, BOOKINGS, epsilon=1.0),
    Case(hotels_to_inspect, hotels_to_inspect_faulty, REVIEWS, epsilon=0.8),
    Case(booking_curve, booking_curve_faulty, BOOKINGS, epsilon=0.7),
    Case(outlet_revenue, outlet_revenue_faulty, FOLIOS, epsilon=1.2),
    Case(loyalty_tiers, loyalty_tiers_faulty, EARNINGS, epsilon=1.0),
    # Poisson sampling at 1/4 of a count with epsilon 1; attained in the upper tail.
    Case(no_show_guests, no_show_guests_faulty, ARRIVALS, epsilon=math.log1p(math.expm1(1) / 4)),
    # Gaussian DP with mu = sqrt(2 * 0.06), attained by a guest who gives five stars.
    Case(review_scorecard, review_scorecard_faulty, REVIEWS, epsilon=1.509772, delta=1e-6),
]
