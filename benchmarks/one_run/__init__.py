"""One-run audits: how high their bounds are, and how often they are too high."""
