"""What the other packages of dpspec use beyond the public names. Private."""

from ._exploration import Exploration
from ._paths import Runner

__all__ = ["Exploration", "Runner"]
