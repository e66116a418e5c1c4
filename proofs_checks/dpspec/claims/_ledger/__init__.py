"""The rows. Every module below this package that has a `CLAIMS` list is part of the ledger."""

import importlib
import pkgutil
import re
from functools import cache

from .._claim import Claim


@cache
def ledger() -> tuple[Claim, ...]:
    """Return every claim, in the order of their ids, with numbers compared as numbers."""
    names = (module.name for module in pkgutil.walk_packages(__path__, f"{__name__}."))
    modules = map(importlib.import_module, names)
    claims = [claim for module in modules for claim in getattr(module, "CLAIMS", ())]
    return tuple(sorted(claims, key=_natural_order))


def _natural_order(claim: Claim) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(6), claim.id)
