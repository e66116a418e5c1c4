"""Releases built on DP libraries, each with one usage mistake and a mended twin.

They were written from the libraries' own docs, by a model that had not seen the adapters.
"""
