"""Calling the mechanism, and keeping its outputs as tables."""
