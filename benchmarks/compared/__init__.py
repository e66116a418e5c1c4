"""Traces of noisy max, sparse vector, coins and thresholds on keys, with no pair given."""
