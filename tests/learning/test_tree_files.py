import json
import shutil
from fractions import Fraction
from pathlib import Path
from unittest import mock
from xml.etree import ElementTree

import pytest

from dpspec.definitions import InputError
from dpspec.learning import Categorical, Model, Numeric, RegLearn, _tuning
from dpspec.learning._trees import picture
from dpspec.learning._trees.terms import Curve, Terms

SAMPLE = Path(__file__).parents[1] / "formats" / "tree-model-1.json"
CONFIG = """
epsilon = 5
delta = 1e-3
target = { name = "cost", min = 0, max = 8 }
feature = [{ name = "age", min = 0, max = 100 }, { name = "smoker", categories = ["no", "yes"] }]
"""
LEARN = ["learn", "data.csv", "--config", "task.toml", "--seed", 0]
WORDS = """\
The prediction of cost is 5,000 plus each part below, kept between 0 and 20,000.

By age, where smoker is no:
  under 30        -2,000
  30 to under 50      +0
  50 or more      +3,000

By age, where smoker is yes:
  under 50    +1,000
  50 or more  +6,000

By region:
  north  +100
  south  -200
  west     +0

Tree 1:
  if region is south:
    if age < 42.5: -10.5
    if age >= 42.5: +12,000
  if region is not south: +0
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("task.toml").write_text(CONFIG)
    Path("data.csv").write_text("age,smoker,cost\n" + "20,no,1\n20,yes,6\n" * 100)
    shutil.copy(SAMPLE, "model.json")


def test_the_stored_sample_opens_whole():
    model = Model.load(SAMPLE)
    assert model.to_json() == json.loads(SAMPLE.read_text()) and model.epsilon == Fraction(1, 3)
    X = [[29, "no", "north"], [30, "no", "south"], [60, "yes", "south"], [None, "yes", None]]
    assert model.predict(X).tolist() == [3100, 4789.5, 20_000, 6000]


def test_a_stored_fit_predicts_what_it_did_when_it_was_saved():
    model = Model.load(SAMPLE.with_name("tree-model-1-sum.json"))
    X = [[age, smokes] for age in (20, 35, 40, 60) for smokes in (False, True)]
    assert model.predict(X).tolist() == [4668, 13719, 7062, 16113, 8732, 34233, 11580, 37081]


def test_predict_and_describe_open_it(cli):
    Path("new.csv").write_text("region,smoker,age\nsouth,NO,42.5\n")
    assert cli("predict", "model.json", "new.csv", "--json").json["predictions"] == [16_800]
    assert cli("describe", "model.json", "--svg", "model.svg") == (0, WORDS, "")
    drawn = set(ElementTree.parse("model.svg").getroot().itertext())
    assert {"By age, where smoker is yes", "age >= 42.5", "+12,000", "west", "-200"} <= drawn


def test_describe_keeps_the_model_and_refuses_a_table_of_predictions(cli):
    assert cli("describe", "model.json", "--svg", "model.json").status == 2
    assert Path("model.json").read_text() == SAMPLE.read_text()
    run = cli("describe", SAMPLE.with_name("model-1.json"))
    assert run.status == 2 and "--method trees" in run.err


def test_drawing_takes_work_linear_in_the_categories():
    count = 300
    curve = Curve(0, tuple(range(1, count)), (tuple(range(count)),))
    with mock.patch.object(picture, "text_width", wraps=picture.text_width) as measured:
        picture.model_svg(
            Terms(1, [curve], []), [Categorical("c", range(count))], Numeric("y", 0, 9)
        )
    assert count < measured.call_count < 10 * count


def test_names_stay_text_in_words_and_pictures():
    name = json.dumps('<script>&"\n\x1b[0m')
    Path("model.json").write_text(
        SAMPLE.read_text().replace('"south"', name).replace('"cost"', name)
    )
    model = Model.load("model.json")
    drawn = list(ElementTree.fromstring(model.to_svg()).itertext())
    assert 'region is <script>&" \\x1b[0m' in drawn and "\x1b" not in str(model)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"format": 1', '"format": 2', "Upgrade"),
        ('"delta": 0', '"delta": 0.5', "delta"),
        ('"1/3"', "-1", "epsilon"),
        ("5000.0", "NaN", "constant"),
        ("12000.0", "1e999", r"trees #1.yes.no"),
        ("12000.0", '"x"', r"trees #1.yes.no"),
        ('"is": "south"', '"is": "east"', "no category 'east'"),
        ('"is": "south"', '"below": 1', "`is` for a category"),
        ('"age", "below"', '"agee", "below"', "no feature 'agee'"),
        ("[30.0, 50.0]", "[50.0, 30.0]", "increase"),
        ("[30.0, 50.0]", "[30.0]", "2 lists of 2 numbers"),
        ('"cuts": [30.0, 50.0],', "", "give `cuts`"),
        ('["smoker"]', '["age"]', "only categories"),
        ('"name": "cost"', '"name": "age"', "used twice"),
    ],
)
def test_a_damaged_model_is_refused_with_its_place(old, new, words):
    Path("model.json").write_text(SAMPLE.read_text().replace(old, new))
    with pytest.raises(InputError, match=f"model.json.*{words}"):
        Model.load("model.json")


@pytest.mark.parametrize(
    ("method", "settings"),
    [("trees", ""), ("trees", "trees.rounds = 3"), ("curve", 'curve.monotone = "increasing"')],
)
def test_learn_then_predict_and_draw(method, settings, cli):
    Path("task.toml").write_text(CONFIG + settings)
    run = cli(*LEARN, "--method", method, "-o", "new.json")
    assert f"the {method} method." in run.out and "epsilon = 5, delta = 0," in run.out
    low, high = cli("predict", "new.json", "data.csv", "--json").json["predictions"][:2]
    assert (low, high) == pytest.approx((1, 6), abs=0.5)
    assert "seed" in cli("describe", "new.json", "--svg", "new.svg").err
    assert "smoker" in "".join(ElementTree.parse("new.svg").getroot().itertext())


def test_the_default_spends_no_budget_on_a_collapsed_grid(cli):
    names = list("abcdef")
    features = "".join(f'[[feature]]\nname = "{name}"\nmin = 0\nmax = 1\n' for name in names)
    Path("task.toml").write_text(CONFIG.partition("feature")[0] + features)
    Path("data.csv").write_text(",".join([*names, "cost"]) + "\n0,0,0,0,0,0,1\n")
    for flags, method in ([], "trees"), (["--method", "exponential"], "exponential"):
        run = cli(*LEARN, "--json", *flags)
        assert (run.json["method"], "Warning: The grid has collapsed" in run.err) == (method, True)
    assert "collapsed" not in cli(*LEARN, "--json", "--method", "trees").err


PAPER_LEVEL = 100 * 4096**2 * (2 * 12 + 1)


@pytest.mark.parametrize(
    ("settings", "flags", "expected"),
    [
        ("", [], (Fraction(1, 20), Fraction(3, 4), 1, False)),
        ("", ["--thresholds", "paper"], (18, None, PAPER_LEVEL, True)),
        ('reglearn.thresholds = "paper"', [], (18, None, PAPER_LEVEL, True)),
        ('reglearn = { thresholds = "paper", level = 3, rounds = 0 }', [], (18, None, 3, False)),
        ('reglearn = { thresholds = "paper", step = 2 }', [], (2, None, PAPER_LEVEL, True)),
    ],
)
def test_reglearn_can_take_the_papers_thresholds(settings, flags, expected, cli, monkeypatch):
    seen = []

    class Watched(RegLearn):
        def _run(self, sample, coins):
            seen.append((self._step, self._slack, self._level, self._filter is not None))
            assert self._labels == (16 if self._slack else 4096)
            return super()._run(sample, coins)

    monkeypatch.setattr(_tuning, "RegLearn", Watched)
    Path("class.csv").write_text("1,1\n1,6\n6,1\n6,6\n")
    config = CONFIG.replace('{ name = "age", min = 0, max = 100 }, ', "")
    Path("task.toml").write_text(f'{config}class.table = "class.csv"\n{settings}')
    assert cli(*LEARN, "--json", "--method", "reglearn", *flags).status == 0
    assert seen == [expected]


def test_the_papers_thresholds_admit_no_slack_and_no_other_method(cli):
    assert "--method reglearn" in cli(*LEARN, "--json", "--thresholds", "paper").err
    Path("task.toml").write_text(CONFIG + "reglearn.slack = 1")
    run = cli(*LEARN, "--json", "--method", "reglearn", "--thresholds", "paper")
    assert run.status == 2 and "Keep one" in run.err
