"""Rows on sfat, discretisation, privacy and the mechanisms: what the paper builds on."""
