"""The certifier's bounds against pandas itself, on generated programs and tables."""
