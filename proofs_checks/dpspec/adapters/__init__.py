"""What dpspec knows of other libraries. Nothing else names one but numpy."""

from dpspec._registry import register

__all__ = ["register"]
