"""diffprivlib's mechanisms, tools and models, on the real library."""

import pytest

from tests.libraries.recipes import run_recipe

dpl = pytest.importorskip("diffprivlib")


def test_the_recipe_passes_and_can_fail(tmp_path):
    run_recipe("diffprivlib_recipe.py", tmp_path, (", range=(0, 100)", ""))
