"""`dpspec sfat`, `certificate`, `curve` and `family`."""

import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from dpspec.dimension._class_table import reader
from dpspec.dimension._solver import narrowing

FORMATS = Path(__file__).parents[1] / "formats"
CLASS, CERTIFICATE = FORMATS / "class-1.csv", FORMATS / "certificate-1.json"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def bounds(run):
    assert run.status == 0, run.err
    return run.json["lower"], run.json["upper"]


def svg_texts(path):
    return [element.text for element in ElementTree.parse(path).findall(".//{*}text")]


def test_the_three_dimensions(cli):
    assert cli("family", "thresholds", "--points", 15, "-o", "t.csv").status == 0
    for options, expected in [
        (["--alpha", "2"], 4),
        (["--alpha", "2.01"], 0),
        (["--alpha", "1/2", "--dimension", "fat"], 1),
        (["--dimension", "Littlestone"], 4),
    ]:
        run = cli("sfat", "t.csv", *options, "--certificate", "c.json", "--tree", "--json")
        assert bounds(run) == (expected, expected)
        checked = cli("certificate", "c.json", "t.csv", "--json")
        assert (checked.status, checked.json["depth"]) == (0, expected)


def test_the_tree_as_text(cli):
    Path("c.csv").write_text("name,dose\nf,0.1\ng,0.3\n")
    assert cli("sfat", "c.csv", "--alpha", "0.2", "--tree").out.splitlines()[:4] == [
        "sfat = 1 at alpha 0.2 (2 hypotheses on 1 point, with a header and a name column)",
        "x = dose, s = 0.2",
        "|- -1: f (0.1)",
        "`- +1: g (0.3)",
    ]


def test_names_stay_text_in_the_svg_and_the_terminal(cli):
    Path("c.csv").write_text("name,<b>&\n</text>,0\n\x1b[2J,1\n")
    run = cli("sfat", "c.csv", "--alpha", 1, "--tree", "--svg", "t.svg")
    assert "\x1b" not in run.out
    assert {"x = <b>&, s = 0.5", "</text> (0)", "\\x1b[2J (1)", "−1", "+1"} <= {*svg_texts("t.svg")}


def test_a_deep_tree_is_drawn_in_part_and_says_so(cli):
    Path("c.csv").write_text("\n".join(map(str, range(512))))
    assert cli("sfat", "c.csv", "--alpha", 1, "--svg", "t.svg").status == 0
    assert svg_texts("t.svg")[0].startswith("The first 8 levels of a tree of depth 9")


def test_ctrl_c_leaves_bounds_and_a_certificate(cli, monkeypatch):
    greedy_trees = narrowing.greedy_trees

    def interrupted(*arguments):
        yield next(greedy_trees(*arguments))
        raise KeyboardInterrupt

    monkeypatch.setattr(narrowing, "greedy_trees", interrupted)
    assert "1 <= sfat <= 3" in cli("sfat", CLASS, "--alpha", "0.2", "--certificate", "c.json").out
    assert cli("certificate", "c.json", CLASS).status == 0


def test_rows_that_there_was_no_time_to_read_count_in_the_upper_bound(cli, monkeypatch):
    monkeypatch.setattr(reader, "_CELLS_PER_BATCH", 2)
    Path("c.csv").write_text("\n".join(map(str, range(64))))
    run = cli("sfat", "c.csv", "--alpha", 1, "--max-seconds", 0, "--json")
    assert (bounds(run), run.json["unread_lines"]) == ((0, 6), 58)
    assert "no time to read" in run.err


def test_very_long_numbers_end_in_an_answer_or_a_refusal(cli):
    Path("c.csv").write_text(f"0\n1/{7**1200}\n1\n2\n")
    run = cli("sfat", "c.csv", "--alpha", f"1/{7**1200}", "--certificate", "c.json", "--tree")
    assert run.out.startswith("sfat = 2")
    assert cli("certificate", "c.json", "c.csv").status == cli("curve", "c.csv").status == 0
    Path("c.csv").write_text(f"1/{7**4000}\n{3**7000 - 1}/{3**7000}\n")
    run = cli("sfat", "c.csv", "--alpha", "1/2", "--certificate", "long.json")
    assert (run.status, "digits" in run.err, Path("long.json").exists()) == (2, True, False)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sfat", CLASS], "needs a scale"),
        (["sfat", CLASS, "--alpha", "0"], "not positive"),
        (["sfat", CLASS, "--alpha", "1", "--max-seconds", "-1"], "not a limit"),
        (["sfat", CLASS, "--dimension", "littlestone"], "two labels"),
        (["sfat", "missing.csv", "--alpha", "1"], "cannot be read"),
        (["sfat", "own.csv", "--alpha", "1", "--certificate", "own.csv"], "also an input"),
        (["curve", CLASS, "--plot", "curve.doc"], "no kind of picture"),
        (["certificate", CLASS], "not valid JSON"),
        (["family", "l2-ball", "--alpha", "1/4", "--tree"], "depth 64"),
        (["family", "intervals", "--points", "5000"], "smaller grid"),
    ],
)
def test_bad_input(cli, arguments, message):
    run = cli(*arguments)
    assert (run.status, run.out) == (2, "")
    assert message in run.err


def test_the_stored_samples_open(cli):
    run = cli("certificate", CERTIFICATE, CLASS, "--json")
    assert (run.status, run.json["alpha"], run.json["depth"]) == (0, "1/5", 3)
    assert bounds(cli("sfat", CLASS, "--alpha", "0.2", "--json")) == (3, 3)


@pytest.mark.parametrize(
    ("change", "status", "message"),
    [
        (lambda c: c.update(alpha="0.21"), 1, "does not take edge"),
        (lambda c: c["leaves"].reverse(), 1, "Leaf 0 does not take edge -1"),
        (lambda c: c["nodes"][6].update(witness=5), 1, "Leaf 7 does not take edge +1"),
        (lambda c: c.update(dimension="fat"), 1, "different nodes"),
        (lambda c: c.update(dimension="littlestone"), 1, "two values"),
        (lambda c: c.update(depth=4), 2, "the depth is 4"),
        (lambda c: c["leaves"].pop(), 2, "7 leaves"),
        (lambda c: c["nodes"][0].update(point=3), 2, "point 3"),
        (lambda c: c["leaves"][0].append([1]), 2, "not a rational"),
        (lambda c: c.update(alpha=0), 2, "not positive"),
        (lambda c: c.update(format=2), 2, "Upgrade"),
    ],
)
def test_a_changed_certificate_is_not_accepted(cli, change, status, message):
    document = json.loads(CERTIFICATE.read_text())
    change(document)
    Path("c.json").write_text(json.dumps(document))
    run = cli("certificate", "c.json")
    assert run.status == status
    assert message in run.out + run.err


def test_a_certificate_for_another_class_is_invalid(cli):
    Path("c.csv").write_text(CLASS.read_text().replace("0.9", "0.95"))
    run = cli("certificate", CERTIFICATE, "c.csv")
    assert (run.status, "not a row of the class" in run.out) == (1, True)


def test_checking_a_certificate_loads_no_solver():
    script = (
        "import sys; from dpspec.cli._certificate import command\n"
        f"assert command.main([{str(CERTIFICATE)!r}], standalone_mode=False) == 0\n"
        "assert not {'numpy', 'dpspec.dimension'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_the_curve_as_a_table_and_a_plot(cli):
    Path("c.csv").write_text("0\n0.1\n0.3\n1\n")
    steps = cli("curve", "c.csv", "--json", "--plot", "c.svg").json["steps"]
    assert [(s["above"], s["alpha"], s["lower"], s["alpha_times_upper"]) for s in steps] == [
        ("1/10", 1, 1, 1),
        (0, "1/10", 2, "1/5"),
    ]
    assert "α · sfat" in svg_texts("c.svg")
    assert cli("curve", "c.csv").out.splitlines()[-1].split() == ["(0,", "0.1]", "2", "0.2"]


def test_the_infinite_families(cli):
    deep = cli("family", "lines", "--alpha", "1/4096", "--json")
    assert (bounds(deep), deep.json["checked"]) == ((24, 25), "sampled")
    assert "not checked" in cli("family", "l2-ball", "--alpha", "1e-6").out
    assert "all 16 of" in cli("family", "l2-ball", "--alpha", 1, "--certificate", "c.json").out
    assert cli("certificate", "c.json", "--json").json["depth"] == 4
    last = cli("family", "growth", "--json", "--plot", "g.svg").json["scales"][-1]
    assert last == {"alpha": "1/1048576", "lines": {"lower": 40, "upper": 41}, "l2_ball": 2**42}
    assert "ℓ₂ ball" in svg_texts("g.svg")
