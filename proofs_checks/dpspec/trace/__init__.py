"""Measuring a pipeline's privacy loss, by handing the run on a neighbour the same noisy values."""
