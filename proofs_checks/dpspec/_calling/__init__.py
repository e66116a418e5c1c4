"""Calling the code under test: loading it, lending it its input, muting it and stopping a hang."""
