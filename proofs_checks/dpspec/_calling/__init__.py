"""Loading and calling the code under test. `guard` puts the protections of a call together."""
