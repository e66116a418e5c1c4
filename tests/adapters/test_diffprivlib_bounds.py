"""Bounds that come from the data are caught, however seldom the noise reaches them."""

import pytest

from tests.trace.tracing import traced

mechanisms = pytest.importorskip("diffprivlib.mechanisms")

ONE_MORE = ([1], [1, 5])


@pytest.mark.parametrize("name", ["GeometricTruncated", "GeometricFolded", "LaplaceFolded"])
def test_a_far_bound_from_the_data_is_caught(name):
    def release(data, margin):
        kind = getattr(mechanisms, name)
        return kind(epsilon=1, sensitivity=1, lower=-200, upper=200 + margin).randomise(len(data))

    assert traced(lambda data: release(data, 0), ONE_MORE).verdict == "within-claim"
    assert traced(lambda data: release(data, len(data)), ONE_MORE).verdict == "uncovered"
