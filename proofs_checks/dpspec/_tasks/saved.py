"""Reading saved reports, to replay their witnesses."""

from pathlib import Path
from typing import Any

import attrs

from dpspec._files._documents import check_format, read_json
from dpspec._files._structure import structure
from dpspec.audit._options import Options
from dpspec.audit._report.report import Report
from dpspec.definitions import InputError

from .reader import chosen
from .source import Source
from .tasks import Replay


def read_replays(
    path: Path, names: tuple[str, ...], other: Source | None, folder: Path | None
) -> list[Replay]:
    """Return a replay of each witness in the file, or of those named.

    The file holds what `dpspec audit --json` prints, or one `Report.to_json()`. An `other`
    source takes the place of the stored ones, and a `folder` that of their folders.
    """
    saved = [_report(body, where) for body, where in _bodies(read_json(path), path)]
    picked = [saved[index] for index in chosen([r.name for r, _ in saved], names, path)]
    lacking = [report for report, _ in picked if report.witness is None]
    if len(lacking) == len(picked) or (names and lacking):
        verdicts = ", ".join(f"{report.name!r} is {report.verdict}" for report in lacking)
        raise InputError(
            f"{path} has no witness to replay: {verdicts}. Run `dpspec audit` to search again."
        )
    return [
        _replay(report, other or _found(stored, report.name, path, folder))
        for report, stored in picked
        if report.witness is not None
    ]


def _replay(saved: Report, source: Source) -> Replay:
    options = Options(
        confidence=saved.confidence, float_bits=saved.float_bits, batched=saved.batched
    )
    same = {key: getattr(saved, key) for key in ("name", "claim", "relation", "domain")}
    return Replay(source=source, options=options, saved=saved, **same)


def _bodies(document: Any, path: Path) -> list[tuple[Any, str]]:
    check_format(document, path, "audit report")
    is_trace = document.get("kind") == "trace-report" or document.get("traces")
    if is_trace and not document.get("audits"):
        raise InputError(
            f"{path} holds traces, and `dpspec replay` tests an audit's witness. To check a "
            "trace, make it again: run `dpspec trace FILE.toml`, or the test that made it. To try "
            "its pair first, call trace(..., witnesses=[report.pair])."
        )
    if "audits" not in document and "claim" in document:
        return [(document, str(path))]
    audits = document.get("audits")
    if not isinstance(audits, list) or not audits:
        raise InputError(f"{path} lists no `audits`. Pass what `dpspec audit --report` wrote.")
    return [(body, f"{path}, audit #{number}") for number, body in enumerate(audits, start=1)]


def _report(body: Any, where: str) -> tuple[Report, Source | None]:
    stored = body.pop("source", None) if isinstance(body, dict) else None
    source = None if stored is None else structure(stored, Source, f"{where}, source")
    report = Report.from_json(body, where=where)
    return attrs.evolve(report, extracted=True) if source and source.extract else report, source


def _found(stored: Source | None, name: str, path: Path, folder: Path | None) -> Source:
    try:
        if stored is None:
            raise InputError("it does not say where its mechanism is.")
        return stored.placed_in(folder) if folder else stored.found_again(path)
    except InputError as error:
        or_folder = "" if stored is None else ", or the audit file's folder with --folder"
        raise InputError(
            f"{path}, audit {name!r}: {error} Name the function with --mechanism FILE.py:NAME"
            f"{or_folder}."
        ) from None
