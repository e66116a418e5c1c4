"""The auditor on faults in released libraries: `python -m benchmarks.faults`."""
