"""Measurements of speed, memory and power. Each package runs as `python -m benchmarks.NAME`."""
