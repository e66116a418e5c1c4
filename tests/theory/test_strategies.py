import pytest
from hypothesis import HealthCheck, Phase, find, given, settings
from hypothesis import strategies as st

from dpspec.claims import strategies
from dpspec.definitions import InputError

FIXED = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)


@pytest.mark.parametrize(
    "make",
    [
        strategies.labelled_classes,
        strategies.clustered_classes,
        strategies.point_function_classes,
        strategies.structured_classes,
    ],
)
@settings(FIXED, max_examples=60)
@given(data=st.data(), labels=st.sampled_from([7, 8, 150]), size=st.integers(6, 14))
def test_classes_keep_within_their_bounds(make, data, labels, size):
    g = data.draw(make(max_labels=labels, max_size=size))
    assert 1 <= len(g) <= size
    assert g.labels <= labels


@settings(FIXED, max_examples=30)
@given(strategies.product_classes(*[strategies.point_function_classes(max_size=3)] * 2))
def test_a_product_of_point_functions_has_dimension_2(g):
    assert g.dimension == 2


@pytest.mark.parametrize(
    "wanted",
    [
        lambda g: g.dimension > 0 and g.level >= 4,
        lambda g: g.dimension >= 3,
        lambda g: g.labels > 100,
        lambda g: g.dimension > 0 and any(len(g.top_labels(x)) == 2 for x in range(g.points)),
    ],
)
def test_structured_classes_reach_the_hard_cases(wanted):
    searching = settings(FIXED, max_examples=5000, phases=[Phase.generate])
    assert wanted(find(strategies.structured_classes(), wanted, settings=searching))


def test_too_few_labels_are_refused():
    with pytest.raises(InputError, match="max_labels=3"):
        strategies.structured_classes(max_labels=3)
