"""Pipelines with one mistake each, and their mended twins, written from the tracer's manual."""
