"""Turning a curve, as a user or a library states it, into the points that a claim stores.

Every point is one that the source itself claims, or weaker. Nothing is interpolated.
"""
