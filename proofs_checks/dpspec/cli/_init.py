"""`dpspec init`."""

import shlex
from pathlib import Path

import click

from ._starter import write_starter
from ._terminal import json_option, print_json, say


@click.command()
@click.argument("folder", default=".", type=click.Path(file_okay=False, path_type=Path))
@json_option
def command(folder: Path, as_json: bool) -> int:
    """Write a starter audit into FOLDER: audits.toml and mechanism.py. Nothing is overwritten."""
    audits, mechanism = write_starter(folder)
    if as_json:
        print_json({"format": 1, "files": [str(audits), str(mechanism)]})
    else:
        say(f"Wrote {audits} and {mechanism}. Run: dpspec audit {shlex.quote(str(audits))}")
    return 0
