"""Composing the measured steps of one pair into a privacy loss."""
