"""Turning what a search measured into the parts of a report."""
