import json
import math
import re
from pathlib import Path
from xml.etree import ElementTree

import attrs
import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dpspec._pages._cases import cases
from dpspec._pages._html import page
from dpspec._pages._junit import junit
from dpspec._pages._pair_tables import differing, pair_tables
from dpspec.trace._report.parts import Place
from tests.reports.schemas import validate
from tests.trace_reports.built import EVERY_VERDICT, OVERSPENT, UNCOVERED, WITHIN, spending, step

AUDITS = json.loads((Path(__file__).parents[1] / "formats" / "audit-run-1.json").read_text())
MARKUP = "<script>alert(1)</script>]]>&amp;\"'\x1b[31m\x00\ud800"


def document(*reports):
    return {"format": 1, "kind": "trace", "traces": [report.to_json() for report in reports]}


def boxes(kind, html):
    found = re.findall(rf'class="{kind}" style="left:([\d.]+)%;width:([\d.]+)%"', html)
    return [(float(left), float(left) + float(width)) for left, width in found]


def test_every_verdict_fits_the_schema_and_a_damaged_step_does_not():
    validate(stored := document(*EVERY_VERDICT))
    stored["traces"][0]["steps"][0]["loss"] = "much"
    with pytest.raises(jsonschema.ValidationError):
        validate(stored)


def test_junit_tells_a_finding_from_a_trace_that_did_not_run():
    [suite] = ElementTree.fromstring(junit(document(*EVERY_VERDICT)))
    results = [case[0] for case in suite.iter("testcase")]
    assert [each.tag for each in results] == ["system-out", "failure", "failure", "error"]
    assert "0.14 at release.py:42" in results[1].get("message")
    assert results[2].get("message").startswith("release.py:52: The output differs")
    assert (suite.get("name"), suite.get("timestamp")) == ("dpspec.trace", "2026-12-25T19:30:00")


def test_the_message_of_a_pass_has_its_pairs_and_warnings():
    stored = document(attrs.evolve(WITHIN, warnings=("It never moved.", MARKUP)))
    [case] = cases(stored)
    assert case.message.endswith(f"Tried 150 pairs.\nWarning: It never moved.\nWarning: {MARKUP}")
    [output] = ElementTree.fromstring(junit(stored)).iter("system-out")
    assert "Warning: <script>alert(1)</script>" in output.text and not len(output)


@pytest.mark.parametrize("report", [WITHIN, OVERSPENT, spending(0.1, 0.2)])
def test_the_bars_follow_each_other_and_are_to_the_scale_of_the_claim(report):
    html = page(document(report))
    *bars, total = boxes("fill", html)
    [(claim, _)] = set(boxes("beyond", html))
    reached = 0
    for (left, right), each in zip(bars, report.steps, strict=True):
        assert left == pytest.approx(reached, abs=0.02)
        assert (right - left) / claim == pytest.approx(each.loss / report.allowed, abs=1e-3)
        reached = right
    assert total == pytest.approx((0, reached), abs=0.02) and reached < 100


def test_a_page_has_all_that_is_signed():
    html = page(document(WITHIN))
    said = [*WITHIN.assumed, *WITHIN.not_covered, WITHIN.date, WITHIN.commit, "numpy 2.1.0"]
    assert all(words in html for words in said)
    assert "Of the claim" not in html and "step suspect" not in html
    assert re.search(r'step suspect"><div class="what"><b>release.py:42', page(document(OVERSPENT)))


def test_audits_and_traces_share_a_page_and_each_link_leads_to_its_own():
    named = [attrs.evolve(report, name=f"is {report.verdict}") for report in EVERY_VERDICT]
    validate(mixed := AUDITS | {"traces": document(*named)["traces"]})
    html = page(mixed)
    links = re.findall(r'href="#(case-\d+)">([^<]*)', html)
    assert len(links) == len(AUDITS["audits"]) + 4
    for anchor, name in links:
        assert (
            re.findall(r'<span class="name">([^<]*)', html.split(f'id="{anchor}"')[0])[-1] == name
        )
    assert html.index("Of the claim") < html.index("<details")


def test_the_users_text_stays_text():
    place = Place(MARKUP, 1, MARKUP, MARKUP)
    finding = attrs.evolve(UNCOVERED.findings[0], file=MARKUP, message=MARKUP, way=(place,))
    report = attrs.evolve(
        UNCOVERED,
        name=MARKUP,
        findings=(finding,),
        steps=(step(1, 0.5, stack=(place,)),),
        pair=([], [{MARKUP: MARKUP}]),
        assumed=(MARKUP,),
    )
    html = page(document(report, report))
    assert "<script" not in html and "\x1b" not in html and html.encode()
    ElementTree.fromstring(junit(document(report)))


@pytest.mark.parametrize("allowed", [0.0, 1.0])
@pytest.mark.parametrize("loss", [math.inf, math.nan, 0.0])
def test_odd_figures_stay_inside_the_picture(loss, allowed):
    html = page(document(spending(loss, 0.0, allowed=allowed)))
    found = boxes("fill", html) + boxes("beyond", html)
    assert len(found) == html.count('style="left')
    assert all(0 <= left <= right <= 100.02 for left, right in found)


@given(st.lists(st.integers(0, 2)), st.lists(st.tuples(st.integers(0, 9), st.integers(0, 3))))
def test_the_marked_rows_are_those_that_were_added(shorter, insertions):
    longer = list(shorter)
    for at, row in insertions:
        longer.insert(at, row)
    none, added = differing(shorter, longer)
    assert not none and [row for at, row in enumerate(longer) if at not in added] == shorter
    assert differing(longer, shorter) == (added, none)


def test_replaced_and_shuffled_rows_are_marked():
    assert differing([math.nan, 0.0, 1], [math.nan, -0.0, 1]) == ({1}, {1})
    assert differing([1, 2, 3], [3, 9, 9, 1]) == ({1}, {1, 2})


def test_a_long_pair_shows_its_differing_row_and_counts_the_rest():
    tables = pair_tables([0] * 5000, [0] * 3000 + [7] + [0] * 2000)
    rows = ["".join(row.itertext()) for row in tables[1].iter("tr")]
    assert (rows[1], rows[4], rows[-1]) == ("… 2,998 more rows", "3001 ≠7", "… 1,998 more rows")
