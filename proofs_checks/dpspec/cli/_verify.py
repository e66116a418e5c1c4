"""`dpspec verify`, and finding the claims that it is given: ID, FILE.py and FILE.py:ID."""

import contextlib
import re
import sys
import traceback
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import attrs
import click

from dpspec._calling.loading import import_file
from dpspec._files._structure import suggestion
from dpspec._pages import ReportFiles
from dpspec._provenance import is_installed, stamp, texts_without_folders
from dpspec.claims import Claim, Result, ledger, verify
from dpspec.claims._claim import Profile
from dpspec.claims._ledger import is_proved
from dpspec.claims._own import claims_among, repeat
from dpspec.claims._verify import summary
from dpspec.definitions._errors import InputError, brief

from ._options import report_options
from ._terminal import print_json, progress, say

_LONGEST_COUNTEREXAMPLE = 400
_IN_A_FILE = re.compile(r"(.+?\.py)(?::(.*))?", re.IGNORECASE | re.DOTALL)


@click.command()
@click.argument("ids", nargs=-1, metavar="[ID | FILE.py[:ID]]...")
@click.option(
    "--profile",
    type=click.Choice(["quick", "thorough"], case_sensitive=False),
    default="quick",
    show_default=True,
    help="How many cases to try.",
)
@click.option("--seed", type=int, default=0, show_default=True, help="Fixes the generated cases.")
@click.option("--no-stored", is_flag=True, help="Ignore the stored counterexamples, and search.")
@click.option("--list", "list_only", is_flag=True, help="Print the statements and check nothing.")
@report_options
def command(
    ids: tuple[str, ...],
    profile: Profile,
    seed: int,
    no_stored: bool,
    list_only: bool,
    as_json: bool,
    report_files: ReportFiles,
) -> int:
    """Check the ledger of claims, or those named. An ID that ends in * names all that start so.

    FILE.py names your own claims: those in its list CLAIMS, or else each Claim at its top level.
    Exits 1 if a status is not the expected one.
    """
    report_files.check(inputs=_files_named(ids))
    with contextlib.redirect_stdout(sys.stderr):
        claims = _selected(ids)
    if list_only:
        _print_statements(list(claims), as_json)
        return 0
    width = max(len(claim.id) for claim in claims)
    results = []
    with progress() as report:
        for done, (claim, file) in enumerate(claims.items()):
            report(claim.id, done / len(claims))
            again = repeat(claim, file, profile=profile, seed=seed, stored=not no_stored)
            with contextlib.redirect_stdout(sys.stderr):
                result = verify(claim, profile=profile, seed=seed, stored=not no_stored)
            results.append(attrs.evolve(result, repeat=again))
            if not as_json:
                _print_result(results[-1], width, in_full=bool(ids))
    ledger_folder = None if is_installed(__file__) else Path(__file__).parent
    document = texts_without_folders(summary(results, profile, seed)) | stamp(ledger_folder)
    if as_json:
        print_json(document)
    else:
        _print_totals(results)
    report_files.write(document)
    return 0 if all(result.as_expected for result in results) else 1


def _print_statements(claims: list[Claim], as_json: bool) -> None:
    if as_json:
        fields = ("id", "statement", "source", "expected", "proof", "caveat")
        rows = [{f: getattr(c, f) for f in fields} | {"proved": is_proved(c)} for c in claims]
        print_json({"claims": rows})
        return
    for claim in claims:
        say(f"{claim.id} ({claim.source}): expected {claim.expected}\n    {claim.statement}")
        if claim.proof:
            say(f"    {_theorem(claim)}")
        if claim.caveat:
            say(f"    caveat: {claim.caveat}")


def _theorem(claim: Claim) -> str:
    if not is_proved(claim):
        return f"names the theorem {claim.proof}, which dpspec has not checked"
    return f"{_proved(claim)} in Lean: {claim.proof}"


def _proved(claim: Claim) -> str:
    return "counterexample proved" if claim.expected == "refuted" else "proved"


def _evidence(result: Result) -> str:
    kinds = ["tested"] if result.claim.check and result.status != "open" else []
    return ", ".join([*kinds, _proved(result.claim)] if result.proved else kinds)


def _print_result(result: Result, width: int, *, in_full: bool) -> None:
    claim = result.claim
    in_full = in_full or not result.as_expected
    say(f"{result.status:8}", colour="green" if result.as_expected else "red", end="")
    counts = f"{result.cases:7} cases {result.nontrivial:7} non-trivial" if claim.check else ""
    say(f"{claim.id:{width}} {counts:33}  {_evidence(result)}".rstrip())
    details = [] if result.as_expected else [f"UNEXPECTED: the claim expects '{claim.expected}'"]
    if in_full:
        details.append(f"{claim.statement} ({claim.source})")
        details += [_theorem(claim)] if claim.proof else []
        details += [f"{count} non-trivial cases: {tag}" for tag, count in result.tags.items()]
    details += [f"caveat: {claim.caveat}"] if claim.caveat else []
    if case := result.counterexample:
        cut = not in_full and len(case) > _LONGEST_COUNTEREXAMPLE
        details.append(
            f"counterexample: {case[:_LONGEST_COUNTEREXAMPLE] + ' ...' if cut else case}"
        )
    if result.note and (in_full or claim.check):
        details.append(result.note)
    if case or not result.as_expected:
        details.append(f"repeat: {result.repeat}")
    for detail in details:
        say(f"          {detail}")


def _print_totals(results: list[Result]) -> None:
    statuses = Counter(result.status for result in results)
    say("\n" + ", ".join(f"{count} {status}" for status, count in statuses.most_common()) + ".")
    if unexpected := [result.claim.id for result in results if not result.as_expected]:
        say(f"Not as expected: {', '.join(unexpected)}", colour="red")
    else:
        say("Every status is the expected one. 'holds' means tested on these cases: no proof.")
    if proved := sum(result.proved for result in results):
        say(f"{proved} proved in Lean, about definitions to which the Python is tied by testing.")


def _files_named(targets: Sequence[str]) -> list[Path]:
    """Return the files that the arguments name, without running any."""
    return [Path(found[1]) for found in map(_IN_A_FILE.fullmatch, targets) if found]


def _selected(targets: Sequence[str]) -> dict[Claim, Path | None]:
    """Return each claim that is named, once, with its file. A row of the ledger has none."""
    held = {file: _claims_in(file) for file in dict.fromkeys(_files_named(targets))}
    chosen: dict[Claim, Path | None] = {}
    for target in targets or ["*"]:
        if found := _IN_A_FILE.fullmatch(target):
            file = Path(found[1])
            chosen |= dict.fromkeys(_matching(found[2] or "*", held[file], f"in {file}"), file)
        else:
            where = "in the ledger" + (" (for one in a file, write FILE.py:ID)" if held else "")
            chosen |= dict.fromkeys(_matching(target, ledger(), where))
    return chosen


def _matching(wanted: str, claims: Sequence[Claim], where: str) -> list[Claim]:
    name = wanted.strip().lower()
    found = (
        [claim for claim in claims if claim.id == wanted]
        or [claim for claim in claims if claim.id.lower() == name]
        or [c for c in claims if name.endswith("*") and c.id.lower().startswith(name[:-1])]
    )
    if not found:
        hint = suggestion(name, [claim.id for claim in claims])
        raise InputError(f"There is no claim {wanted!r} {where}. {hint} --list shows them all.")
    return found


def _claims_in(file: Path) -> list[Claim]:
    if not file.is_file():
        raise InputError(f"The file {file} does not exist. Give its path from {Path.cwd()}.")
    try:
        claims = claims_among(vars(import_file(file.resolve())))
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f" at line {f.lineno}" for f in frames if f.filename == str(file.resolve())]
        raise InputError(
            f"{file} raised {type(error).__name__}{''.join(lines[-1:])}: {error}. "
            "Mend it so that it can be imported."
        ) from None
    if not claims:
        raise InputError(
            f"{file} holds no claim. Give a Claim a name at the top level, or list some in CLAIMS."
        )
    if strays := [entry for entry in claims if not isinstance(entry, Claim)]:
        raise InputError(f"CLAIMS in {file} holds {brief(strays[0])}. Make it a list of Claims.")
    [(commonest, count)] = Counter(claim.id for claim in set(claims)).most_common(1)
    if count > 1:
        raise InputError(f"{count} claims in {file} have the id {commonest!r}. Rename all but one.")
    return claims
