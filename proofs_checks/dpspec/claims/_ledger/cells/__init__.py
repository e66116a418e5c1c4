"""Rows on noise that is only compared, and on keys that come from the data."""
