"""From the arguments of `dpspec verify` to claims: ID, FILE.py and FILE.py:ID."""

import re
import traceback
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from dpspec._calling.loading import import_file
from dpspec._files import suggestion
from dpspec.claims import Claim, ledger
from dpspec.claims._own import claims_among
from dpspec.definitions import InputError
from dpspec.definitions._errors import brief

_IN_A_FILE = re.compile(r"(.+?\.py)(?::(.*))?", re.IGNORECASE | re.DOTALL)


def files_named(targets: Sequence[str]) -> list[Path]:
    """Return the files that the arguments name, without running any."""
    return [Path(found[1]) for found in map(_IN_A_FILE.fullmatch, targets) if found]


def selected(targets: Sequence[str]) -> dict[Claim, Path | None]:
    """Return each claim that is named, once, with its file. A row of the ledger has none."""
    held = {file: _claims_in(file) for file in dict.fromkeys(files_named(targets))}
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
