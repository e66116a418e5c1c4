"""The older release of OpenDP that SmartNoise needs passes the same tests as the newer one."""

import pytest

pytest.importorskip("opendp.prelude")

from tests.libraries.test_opendp import (  # noqa: F401
    pytestmark,
    test_a_calibration_is_not_repeated,
    test_a_correct_release_passes_and_its_faulty_twin_is_caught,
    test_what_is_not_understood_is_refused_with_its_line,
)
