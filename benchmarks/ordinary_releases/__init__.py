"""Ordinary pandas releases, each with a faulty twin, by a model that had not seen the rules."""
