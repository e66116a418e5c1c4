"""The loss of one pair of neighbours, from a few calls. A verdict rests on this."""
