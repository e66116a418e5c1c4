"""Measures of what each search heuristic of the auditor earns."""
