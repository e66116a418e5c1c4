"""Finding a pair and an event to test. It is free to be wrong: the core decides."""
