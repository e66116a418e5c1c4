"""What dpspec knows of other libraries, with a file or a folder for each.

Importing `_name` only registers its adapter, and happens once `name` has been imported. What needs
numpy or the tracer is `deferred`. A new sampler of a library goes in that library's `draws.py`.
"""

from dpspec._registry import register

__all__ = ["register"]
