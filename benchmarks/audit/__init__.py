"""The auditor measured on the mechanisms of the literature: `python -m benchmarks.audit`."""
