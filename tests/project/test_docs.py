"""The examples in the manual run, and its links lead somewhere.

Blocks marked python or console are run, page by page, in a scratch folder that holds a copy of
examples/. A command is expected to exit 0 unless its line ends in "# exit N". A block that follows
"<!-- file: NAME -->" is saved under that name instead.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *ROOT.glob("spec/*.md"), *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"(?:<!-- file: (\S+) -->\s*)?^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


def name(page):
    return str(page.relative_to(ROOT))


def has_examples(page):
    return any(language in ("python", "console") for _, language, _ in blocks(page))


def blocks(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


def run(command, folder, status=0):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    outside_pytest = {key: value for key, value in os.environ.items() if "PYTEST" not in key}
    done = subprocess.run(
        command,
        shell=True,
        cwd=folder,
        env=outside_pytest | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == status, f"{command}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"


def run_page(page, folder):
    shutil.copytree(ROOT / "examples", folder / "examples")
    script = ["import pathlib, sys", f"sys.path.insert(0, {str(ROOT)!r})"]
    script += ["from tests.project.test_docs import run as _run", "sys.path.pop(0)"]
    for file, language, text in blocks(page):
        if file:
            script.append(f"pathlib.Path({file!r}).write_text({text!r}, encoding='utf-8')")
        elif language == "python":
            script.append(text)
        elif language == "console":
            for command in re.findall(r"^\$ ((?:.*\\\n)*.*)", text, re.MULTILINE):
                status = re.search(r"# exit (\d+)$", command)
                script.append(f"_run({command!r}, '.', {int(status[1]) if status else 0})")
    (folder / "page.py").write_text("\n".join(script), encoding="utf-8")
    run("python page.py", folder)


@pytest.mark.parametrize("page", [page for page in PAGES if has_examples(page)], ids=name)
def test_examples_run(page, tmp_path):
    run_page(page, tmp_path)


@pytest.mark.parametrize(
    "block", ["```python\nassert 1 == 2\n```", "```console\n$ dpspec verify nothing\n```"]
)
def test_a_wrong_example_is_noticed(block, tmp_path):
    (tmp_path / "page.md").write_text(block)
    with pytest.raises(AssertionError):
        run_page(tmp_path / "page.md", tmp_path)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"
