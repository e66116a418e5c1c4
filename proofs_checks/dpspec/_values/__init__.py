"""Looking into the values that a mechanism takes and returns: their parts, equality and JSON."""
