"""Saved certificates: reading, checking, writing and drawing them. Private.

This is apart from `dimension`, so that checking a certificate loads none of the solver.
"""
