"""The `dpspec` command. Nothing here is a Python interface."""
