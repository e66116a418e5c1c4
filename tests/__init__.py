"""A package, since some libraries install one called `tests` that would hide a namespace."""
