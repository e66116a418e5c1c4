"""Turning what was measured into the parts of a report. No pass depends on this package.

To name the line of a leak, `history` records both runs statement by statement, `slicing` follows
their difference back to the data, and `ranking` picks the likeliest line on that trail.
"""
