"""`dpspec serve`."""

import os
import sys

import click

from dpspec.conformance._server import serve
from dpspec.definitions import InputError


@click.command()
def command() -> None:
    """Answer the port protocol as the reference: JSON Lines on stdin, one reply each on stdout.

    \b
    {"id": 1, "op": "sfat", "args": {"class": [[0], [1]], "alpha": "1/2"}}
    {"id": 2, "op": "operations", "args": {}}
    """
    try:
        serve(sys.stdin.buffer, sys.stdout.buffer)
    except OSError as error:
        # Without this, Python's last flush would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):  # A client may simply stop listening.
            raise InputError(f"Serving failed: {error.strerror}. Check stdin and stdout.") from None
