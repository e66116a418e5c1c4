"""`pytest examples/sales` traces the report, and fails if it spends more than it claims."""

from hypothesis import strategies as st
from release import CHANNELS, REGIONS, release

from dpspec.audit import tables
from dpspec.trace import assert_traced

# What the code can be given, which is more than it expects.
COLUMNS = {
    "day": st.integers(1, 31),
    "region": st.sampled_from([*REGIONS, "abroad", None]),
    "channel": st.sampled_from(CHANNELS),
    "amount": st.floats(-100, 1000) | st.none(),
}


def test_the_report_keeps_its_budget() -> None:
    orders = tables(COLUMNS, person="customer", max_rows_per_person=8)
    assert_traced(release, orders, epsilon=1)
