"""Building the test vectors and their schemas."""
