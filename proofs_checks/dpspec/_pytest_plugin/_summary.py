"""What a run says of its audits and traces at the end: in the terminal, as JSON and as HTML."""

import json
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from ._run import Runner

if TYPE_CHECKING:
    from dpspec._pages import ReportFiles


class Summary:
    """Gathers the audits and traces of all tests, also from xdist's workers."""

    def __init__(self, config: pytest.Config, run: Runner) -> None:
        self._config, self._run = config, run
        self._audits: list[dict[str, Any]] = []
        self._traces: list[dict[str, Any]] = []
        self._errors: list[str] = []
        self._files = self._checked_files()

    def _checked_files(self) -> "ReportFiles | None":
        settings = self._run.settings
        if not settings.report and not settings.html:
            return None
        from dpspec._files._outputs import check_outputs
        from dpspec._pages import ReportFiles
        from dpspec.definitions import InputError

        files = ReportFiles(json=settings.report, html=settings.html)
        try:
            junit = self._config.getoption("xmlpath", None)
            outputs = [settings.report, settings.html, Path(junit) if junit else None]
            check_outputs(outputs, inputs=[self._config.inipath], runs_code=True)
        except InputError as error:
            raise pytest.UsageError(f"dpspec: {error}") from None
        return files

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        # A worker cannot otherwise tell that all the others run its tests too.
        node.workerinput["dpspec_each"] = self._config.getoption("dist") == "each"

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._add(json.loads(getattr(report, "dpspec_audits", "[]")))

    def _add(self, audits: list[dict[str, Any]]) -> None:
        for audit in audits:
            name = audit["report"]["name"]
            name = f"{audit['test']} ({name})" if audit["test"] else name
            kept = self._traces if _is_a_trace(audit["report"]) else self._audits
            kept.append({**audit["report"], "name": name})
            self._errors += filter(None, [audit["save_error"]])

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        # After Ctrl-C the last test has no report to carry its audit.
        self._add(self._run.unsent())
        if self._files is None or self._config.option.collectonly:
            return
        from dpspec.definitions import InputError

        traces = {"traces": self._traces} if self._traces else {}
        try:
            self._files.write({"format": 1, "kind": "audit", "audits": self._audits, **traces})
        except InputError as error:
            self._errors.append(str(error))
            session.exitstatus = session.exitstatus or pytest.ExitCode.USAGE_ERROR

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if not (self._audits or self._traces or self._errors):
            return
        from dpspec._files._text import printable

        terminalreporter.section("dpspec")
        for line in [
            *(line for report in self._listed() for line in _lines(report)),
            *self._errors,
            *self._weakest(),
            self._totals(),
        ]:
            terminalreporter.line(printable(line))

    def _listed(self) -> list[dict[str, Any]]:
        from dpspec._pages import OUTCOMES

        verbose = self._config.option.verbose > 0
        audits = [each for each in self._audits if verbose or OUTCOMES[each["verdict"]] != "passed"]
        return [*audits, *self._traces]

    def _weakest(self) -> list[str]:
        """Name the least sensitive pass. The name breaks ties, as xdist's order is not fixed."""
        passes = [
            (audit["reach"], audit["name"])
            for audit in self._audits
            if audit["verdict"] == "none-found" and audit["reach"] is not None
        ]
        if not passes:
            return []
        reach, name = max(passes)
        return [
            f"The least sensitive audit was {name}: it could have missed an output with "
            f"probability below {reach:.2g} on one input and 0 on its neighbour."
        ]

    def _totals(self) -> str:
        verdicts = Counter(each["verdict"] for each in [*self._audits, *self._traces])
        counts = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common())
        totals = f"{counts or 'No audit'} (profile {self._run.settings.profile})."
        if self._traces and not self._audits:
            return totals
        risk = self._run.settings.false_alarm_rate
        if risk is None:
            risk = min(sum(1 - audit["confidence"] for audit in self._audits), 1)
        whose = " from an audit" * bool(self._traces)
        return f"{totals} The chance of any false alarm{whose} was at most {risk:.3g}."


def _is_a_trace(report: dict[str, Any]) -> bool:
    return report.get("kind") == "trace-report"


def _lines(report: dict[str, Any]) -> list[str]:
    lead = f"{report['verdict']:14} {report['name']}"
    if not _is_a_trace(report):
        return [f"{lead}: {report['draws']:,} draws in {report['seconds']:.1f} s"]
    from dpspec._reports.wording import counted, labelled
    from dpspec.trace._report.report import Report, summary_line

    trace = Report.from_json(report)
    if trace.verdict != "within-claim":
        return [f"{lead}: {summary_line(trace)}"]
    # A failure prints its whole report. Of a pass, only this is seen.
    warnings = labelled("warning", trace.warnings)
    return [f"{lead}: {summary_line(trace)} ({counted(trace.pairs, 'pair')})", *warnings]
