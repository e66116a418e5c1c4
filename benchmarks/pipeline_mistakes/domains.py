"""The data that the pipelines are given. Values go beyond the bounds at which they are clipped."""

from hypothesis import strategies as st

from dpspec.audit import datasets, people, tables

REGIONS = ["east", "north", "south", "west"]
WARDS = ["cardiology", "maternity", "oncology"]
TEAMS = ["legal", "research", "sales"]
PAGES = ["cart", "help", "home", "offers", "search"]
MAX_VISITS = 4
MAX_CLICKS = 3

# A row is added or removed. A negative amount is a refund.
ORDERS = tables(
    {
        "region": st.sampled_from(REGIONS),
        "channel": st.sampled_from(["shop", "web"]),
        "product": st.integers(1, 4),
        "amount": st.floats(-500, 1000),
    },
    relation="add-remove",
)
SURVEY = tables(
    {"age": st.integers(18, 95), "hours": st.floats(0, 100) | st.just(float("nan"))},
    relation="add-remove",
)
AGES = datasets(st.integers(0, 110), relation="add-remove")
INCOMES = datasets(st.floats(0, 500_000), relation="add-remove")
POINTS = datasets(st.tuples(st.floats(-3, 3), st.floats(-3, 3)), relation="add-remove")
EXAMPLES = datasets(
    st.tuples(st.floats(-3, 3), st.floats(-3, 3), st.floats(-10, 10)), relation="add-remove"
)

# A row is replaced, so the size is public.
STAFF = tables(
    {"team": st.sampled_from(TEAMS), "salary": st.floats(0, 400_000), "age": st.integers(16, 80)},
    min_size=1,
)
VOTES = datasets(st.sampled_from(PAGES), min_size=1)
ANSWERS = datasets(st.booleans(), min_size=1)

# A person is added or removed.
VISITS = tables(
    {"ward": st.sampled_from(WARDS), "cost": st.floats(0, 5000)},
    person="patient",
    max_rows_per_person=MAX_VISITS,
)
CLICKS = people(st.sampled_from(PAGES), max_records=MAX_CLICKS)
