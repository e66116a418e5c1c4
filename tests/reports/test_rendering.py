import re
from collections import Counter
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from dpspec._files._text import printable
from dpspec._pages import _charts
from dpspec._pages._html import page
from dpspec._pages._junit import junit
from tests.reports.conftest import MARKUP


class Page(HTMLParser):
    def __init__(self, document):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(page(document).encode().decode())

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def all(self, tag, css=None):
        return [a for name, a in self.tags if name == tag and css in (None, a.get("class"))]

    def check_inert(self):
        assert not self.all("script")
        assert not [a for _, a in self.tags if "src" in a or a.get("href", "#")[:1] != "#"]
        assert not re.search(r"url\(|@import|[\x00\x1b]", self.text)


def results(document):
    """Return each test case's outcome, having checked the suite's totals against them."""
    suite = ElementTree.fromstring(junit(document).encode()).find("testsuite")
    found = {case.get("name"): case[0] for case in suite.iter("testcase")}
    counts = Counter(result.tag for result in found.values())
    totals = [int(suite.get(key)) for key in ("tests", "failures", "errors", "skipped")]
    assert totals == [len(found), counts["failure"], counts["error"], counts["skipped"]]
    return found


def test_an_audit_as_junit(audit_document):
    found = results(audit_document)
    assert {name: result.tag for name, result in found.items()} == {
        "fair": "system-out",
        printable(MARKUP): "failure",
        "rare": "failure",
        "broken": "error",
    }
    assert "fresh draws" in found["rare"].text
    assert "ValueError: <script>" in found["broken"].text


@pytest.mark.parametrize(
    ("status", "expected", "outcome"),
    [
        ("holds", "holds", "system-out"),
        ("refuted", "refuted", "system-out"),
        ("refuted", "holds", "failure"),
        ("holds", "refuted", "failure"),
        ("open", "holds", "error"),
        ("open", "open", "skipped"),
        ("cited", "cited", "skipped"),
    ],
)
def test_a_claim_fails_when_its_status_is_unexpected(sample, status, expected, outcome):
    document = sample("verify")
    claim = document["claims"][0] | {"status": status, "expected": expected, "statement": MARKUP}
    document["claims"] = [claim]
    assert results(document)[claim["id"]].tag == outcome
    shown = Page(document)
    shown.check_inert()
    assert printable(MARKUP) in shown.text
    assert ("All as expected" in shown.text) == (status == expected)


def test_a_port_that_could_not_be_tested_is_an_error(sample):
    document = sample("conform") | {"verdict": "could-not-test", "cause": MARKUP, "operations": []}
    [result] = results(document).values()
    assert (result.tag, result.text) == ("error", printable(MARKUP))
    Page(document).check_inert()


@pytest.mark.parametrize("name", ["verify", "audit-run", "conform"])
def test_the_stored_samples_render(sample, name):
    shown = Page(sample(name))
    assert all(case in shown.text for case in results(sample(name)))


def test_the_audit_page_keeps_text_as_text_and_puts_faults_first(audit_document):
    shown = Page(audit_document)
    shown.check_inert()
    assert printable(MARKUP) in shown.text
    sections = [(each["class"], "open" in each) for each in shown.all("details")]
    assert sections == [*[("case failure", True)] * 2, ("case error", True), ("case passed", False)]


def test_the_pictures_show_the_reports_numbers(audit_document):
    [report] = audit_document["audits"] = audit_document["audits"][1:2]
    shown, bins = Page(audit_document), report["plot"]["bins"]
    assert len(shown.all("svg")) == 2
    widths = [
        float(bar["width"]) for side in ("first", "second") for bar in shown.all("rect", side)
    ]
    counts = [each[side] for side in ("first", "second") for each in bins]
    assert [w / sum(widths) for w in widths] == pytest.approx(
        [count / sum(counts) for count in counts], abs=1e-3
    )
    assert len(shown.all("rect", "event")) == sum(each["in_event"] for each in bins) == 1
    [claimed], [dot] = shown.all("polyline", "claimed"), shown.all("circle")
    limit = [tuple(map(float, point.split(","))) for point in claimed["points"].split()]
    # Down the page is a lower error, so a violation lies below the limit on its left.
    assert float(dot["cy"]) > max(y for x, y in limit if x <= float(dot["cx"]))


def test_a_rare_event_gets_log_scales(audit_document):
    audit_document["audits"] = audit_document["audits"][2:3]
    shown = Page(audit_document)
    assert len(shown.all("svg")) == 3
    assert "log scale" in shown.text


@pytest.mark.parametrize("share", [1e-9, 0.001, 0.03, 0.26, 1])
def test_a_scale_holds_its_share(share):
    for scale in (_charts.linear(share), _charts.logarithmic(share)):
        assert 0 < scale.place(share) <= 1
        assert 2 <= len(scale.ticks) <= 7


def test_a_page_of_several_audits_opens_with_a_table(audit_document):
    passed = audit_document["audits"][0]
    powerless = {"verdict": "could-not-test", "cause": "Too few draws.", "reach": None}
    audit_document["audits"] += [passed | powerless]
    passed["reach"] = 0.0123
    html = page(audit_document)
    table = ElementTree.fromstring(html[html.index("<table") : html.index("</table>") + 8])
    rows = [["".join(cell.itertext()) for cell in row] for row in table.find("tbody")]
    assert [row[0] for row in rows] == [*["violation"] * 2, *["could-not-test"] * 2, "none-found"]
    assert [row[4] for row in rows] == ["", "", "", "", "0.012"]
    assert html.index("<table") < html.index("<details")
    assert all(f'id="{link.get("href")[1:]}"' in html for link in table.iter("a"))
    assert "Too few draws." in html
    assert ElementTree.fromstring(junit(audit_document)).get("errors") == "2"
    assert "<table" not in page(audit_document | {"audits": [passed]})
