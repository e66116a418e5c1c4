"""Audit files: reading them, and running each audit in a process of its own."""
