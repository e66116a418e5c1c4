"""Tracing real Opacus training."""
