"""Mistakes of the kinds that everyday code makes, one output a call, written for this project.

Each function takes `mended`: false gives the mistake, and true the same code put right. Unless its
docstring says otherwise, the mended code is 1-DP over the real numbers.
"""
