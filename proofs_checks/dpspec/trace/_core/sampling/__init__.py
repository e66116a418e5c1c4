"""The credit for Poisson and fixed-size samples, and datasets of a public size."""
