import json
import math
import re
from fractions import Fraction
from pathlib import Path

import attrs
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from dpspec import audit
from dpspec._claim.claim import PrivacyClaim
from dpspec.definitions import InputError
from dpspec.trace import Report
from dpspec.trace._report.parts import Place
from tests.trace_reports.built import (
    EVERY_VERDICT,
    OVERSPENT,
    UNCOVERED,
    UNTRACED,
    WITHIN,
    spending,
    step,
)

FORMATS = Path(__file__).parents[1] / "formats"
AUDIT = audit.Report.from_json(json.loads((FORMATS / "report-1.json").read_text()))


def marked(report):
    return re.findall(r"^  > .*?(release.py:\d+)", str(report), re.MULTILINE)


def test_a_pass_names_every_step_and_its_own_limits():
    text = str(WITHIN)
    assert text.startswith("release: within-claim\n  claim:  epsilon = 1 (add-remove)\n")
    assert "epsilon = 1, of which 0.5 at release.py:43" in text
    assert "[#####.....] 50% 0.5  release.py:43  x43 = noisy(" in text
    assert text.count("via helpers.py:12 in noisy") == 4
    assert "Laplace noise, scale 10, shift 5" in text
    assert "assumed: numpy's" in text and "not covered: Leaks" in text
    assert not marked(WITHIN)


def test_the_step_that_accounts_for_the_excess_is_marked_and_not_the_largest():
    assert "epsilon = 1.04, of which 0.14 at release.py:42" in str(OVERSPENT)
    assert marked(OVERSPENT) == ["release.py:42"]
    assert marked(spending(0.5, 0.53)) == ["release.py:41"]
    assert marked(spending(0.3, 0.9, 0.1)) == ["release.py:41"]


def test_no_step_is_blamed_for_a_split_that_is_even():
    report = spending(*[0.25] * 5)
    assert not marked(report) and "5 steps each cost 0.25" in str(report)


@example(10.46246, 2e-6)
@given(st.floats(1e-3, 50), st.floats(2e-6, 1e-2))
def test_an_excess_never_reads_as_the_claim(allowed, excess):
    text = str(spending(allowed * (1 + excess), allowed=allowed))
    claimed, spent = map(float, re.findall(r"epsilon = ([\d.e+-]+)", text))
    if exactly := re.search(r"allows ([\d.e+-]+)", text):
        claimed = float(exactly[1])
    assert spent > claimed and spent > allowed
    assert float(re.search(r"\[#+> ([\d.]+)%", text)[1]) > 100


@given(st.floats(1e-3, 50), st.floats(0.999, 1))
def test_a_pass_never_reads_as_above_the_claim(allowed, share):
    text = str(spending(allowed * share, allowed=allowed))
    claimed, spent = map(float, re.findall(r"epsilon = ([\d.e+-]+)", text))
    assert spent <= claimed


def test_a_long_run_stays_short_and_keeps_its_culprit():
    loop = tuple(step(7, 0.001, noise="gaussian", rate=0.01, count=5) for _ in range(500))
    looped = str(attrs.evolve(WITHIN, steps=loop))
    assert "sampling rate 0.01, 2,500 times" in looped
    assert looped.count("\n") == str(attrs.evolve(WITHIN, steps=loop[:1])).count("\n")
    many = spending(*[0.04] * 20, *[0.001] * 199, 0.01, allowed=1.0)
    assert marked(many) == ["release.py:259"]
    assert "210 smaller steps" in str(many) and str(many).count("\n") < 50


def test_findings_come_before_the_steps_and_no_figure_bounds_them():
    text = str(UNCOVERED)
    assert "spent:  no bound" in text
    assert text.index("release.py:52: The output") < text.index("if len(df) < 5:")
    assert text.index("Branch on a noisy count.") < text.index("steps, each")
    assert "spent" not in str(UNTRACED) and "  Declare the sampler" in str(UNTRACED)


def test_only_what_the_auditor_confirmed_is_called_a_violation():
    assert "violation" not in str(OVERSPENT)
    assert "confirms a violation" in str(attrs.evolve(OVERSPENT, confirmation=AUDIT))
    for verdict in ("none-found", "could-not-test"):
        nothing = attrs.evolve(AUDIT, verdict=verdict, witness=None)
        text = str(attrs.evolve(OVERSPENT, confirmation=nothing))
        assert "violation" not in text and "The verdict stands" in text


@pytest.mark.parametrize("allowed", [0.0, 1.0])
@pytest.mark.parametrize("loss", [math.inf, math.nan, 1e300, 1e-300, 0.0])
def test_odd_figures_are_said_and_stored(loss, allowed):
    report = spending(loss, 0.5, allowed=allowed, verdict="overspent")
    again = Report.from_json(json.loads(json.dumps(report.to_json(), allow_nan=False)))
    assert str(again) == str(report) and "release.py:40" in str(report)


def test_source_text_cannot_steer_a_terminal():
    place = Place("release.py", 40, "release", "\x1b[2Jx = 1")
    assert "\x1b" not in str(attrs.evolve(WITHIN, steps=(step(40, 1.0, stack=(place,)),)))


@pytest.mark.parametrize("report", EVERY_VERDICT, ids=lambda report: report.verdict)
def test_a_report_comes_back_whole_from_strict_json(report):
    odd = ([(1, Fraction(1, 3)), {"$x": -0.0}], [np.float32(1), 2**80])
    curve = PrivacyClaim(curve=((1.0, 1e-3), (2.0, 1e-6)))
    for each in (report, attrs.evolve(report, pair=odd, confirmation=AUDIT, claim=curve)):
        assert Report.from_json(json.loads(json.dumps(each.to_json(), allow_nan=False))) == each


def test_numpy_figures_are_stored_as_plain_numbers():
    stored = spending(np.float64(0.5), pairs=np.int64(3)).to_json()
    assert type(stored["steps"][0]["loss"]) is float and type(stored["pairs"]) is int


def test_neither_kind_of_report_is_taken_for_the_other():
    with pytest.raises(InputError, match="not the report of one trace"):
        Report.from_json(AUDIT.to_json())
    with pytest.raises(InputError):
        audit.Report.from_json(WITHIN.to_json())


@pytest.mark.parametrize(
    "damage",
    [{"format": 2}, {"verdict": "fine"}, {"pair": [[]]}, {"spent": {"$x": 1}}, {"confirmation": 3}],
)
def test_a_damaged_report_is_refused(damage):
    with pytest.raises(InputError, match=r"saved\.json"):
        Report.from_json(WITHIN.to_json() | damage, where="saved.json")
