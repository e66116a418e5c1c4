"""The recipes of docs/libraries.md. Each is run by a test in the environment of its library."""

from tests.project.test_docs import ROOT, blocks, run

RECIPES = {file: text for file, _, text in blocks(ROOT / "docs/libraries.md") if file}


def run_recipe(file, folder, mistake=None):
    """The recipe must pass. With the `mistake` (old text, new text) it must fail its assertion."""
    (folder / file).write_text(RECIPES[file], encoding="utf-8")
    run(f"python {file}", folder)
    if mistake is not None:
        assert mistake[0] in RECIPES[file]
        (folder / file).write_text(RECIPES[file].replace(*mistake), encoding="utf-8")
        run(f"python {file} 2> errors.txt", folder, status=1)
        assert "AssertionError" in (folder / "errors.txt").read_text(encoding="utf-8")
