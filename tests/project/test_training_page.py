"""The manual's Opacus example, apart from the other pages since it needs torch."""

import pytest

from tests.project.test_docs import ROOT, blocks, run


def test_the_training_example_passes_and_can_fail(tmp_path):
    pytest.importorskip("opacus")
    for file, _, text in blocks(ROOT / "docs" / "training.md"):
        (tmp_path / file).write_text(text, encoding="utf-8")
    run("pytest test_training.py", tmp_path)
    code = tmp_path / "training.py"
    code.write_text(code.read_text().replace("in loader:", "in DataLoader(dataset, batch_size=4):"))
    run("pytest test_training.py", tmp_path, status=1)
