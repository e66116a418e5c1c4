"""Proposing pairs and paths to the judge. A search can miss a bug, but it cannot invent one."""
