"""Traces of planted and real faults, with no pair given, and what a traced call costs."""
