"""JUnit XML, which CI servers show as test results."""

from collections import Counter
from xml.etree import ElementTree

from dpspec._files._markup import tag

from ._case import Case
from ._cases import Document, cases, origin


def junit(document: Document) -> str:
    """Return one test suite, with a test case for each claim, audit, trace or operation."""
    name, found = f"dpspec.{document['kind']}", cases(document)
    outcomes = Counter(case.outcome for case in found)
    totals = {
        "tests": len(found),
        "failures": outcomes["failure"],
        "errors": outcomes["error"],
        "time": sum(case.seconds for case in found),
    }
    tests = (_test_case(case, name) for case in found)
    suite = tag("testsuite", *tests, name=name, skipped=outcomes["skipped"], **totals)
    root = tag("testsuites", suite, name="dpspec", **totals)
    date, commits = origin(document)
    if date:
        suite.set("timestamp", date.removesuffix("Z"))  # JUnit's schema allows no zone.
    if commits:
        listed = (tag("property", name="commit", value=commit) for commit in commits)
        suite.insert(0, tag("properties", *listed))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _test_case(case: Case, suite: str) -> ElementTree.Element:
    if case.outcome == "passed":
        result = tag("system-out", f"{case.message}\n{case.details}".strip())
    elif case.outcome == "skipped":
        result = tag("skipped", case.details, message=case.message)
    else:
        result = tag(case.outcome, case.details, message=case.message, type=case.status)
    return tag("testcase", result, classname=suite, name=case.name, time=case.seconds)
