"""Domains: which inputs are allowed, which are neighbours, and which are worth trying first."""
