"""Lines of source code as a report gives them."""

import itertools
import linecache
from collections.abc import Iterable, Sequence
from pathlib import PurePath

from dpspec._provenance import without_folders
from dpspec._values.objects import is_installed
from dpspec.trace._core.following.sites import Position, Site
from dpspec.trace._report.parts import Place

_LONGEST_SOURCE, _MOST_LISTED = 200, 5
NOWHERE = Place("<unknown>", 0)


def place(file: str, line: int, function: str = "") -> Place:
    source = linecache.getline(file, line).strip()[:_LONGEST_SOURCE]
    name = without_folders(file)
    package = PurePath(name.removeprefix("…/")).parts[0].removesuffix(".py") if name else None
    return Place(name, line, function, source, package if is_installed(file) else None)


def stack(site: Site) -> tuple[Place, ...]:
    return tuple(dict.fromkeys(place(at.file, at.line, at.function) for at in site.positions))


def library_line(site: Site) -> list[Place]:
    """Return the innermost line of a site, if that is a library's."""
    return [at for at in stack(site)[:1] if at.library]


def listed(texts: Iterable[str]) -> str:
    names = list(dict.fromkeys(texts))
    more = f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(names[:_MOST_LISTED]) + more


class UserLines:
    """Picks the line to name for a site: the innermost user line outside a shared helper."""

    def __init__(self, sites: Iterable[Site]) -> None:
        self._callers: dict[tuple[str, int], set[tuple[str, int]]] = {}
        for site in sites:
            own = _own(site)
            for inner, outer in itertools.pairwise(own):
                self._callers.setdefault(inner[:2], set()).add(outer[:2])

    def of(self, site: Site) -> Place:
        own = _own(site)
        shared = [
            at for at, each in enumerate(own[:-1]) if len(self._callers.get(each[:2], ())) > 1
        ]
        if not own:
            return NOWHERE
        chosen = own[shared[-1] + 1 if shared else 0]
        return place(chosen.file, chosen.line, chosen.function)

    def named(self, sites: Iterable[Site]) -> str:
        return listed(str(self.of(site)) for site in sites)


def _own(site: Site) -> Sequence[Position]:
    return [at for at in site.positions if not is_installed(at.file)] or site.positions
