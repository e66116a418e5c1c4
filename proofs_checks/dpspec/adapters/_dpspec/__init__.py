"""dpspec's own coins and mechanisms."""

from dpspec._registry import deferred, register

register("dpspec.mechanisms", tested_with=["0.1"], follow=deferred(f"{__name__}.mechanisms:follow"))
