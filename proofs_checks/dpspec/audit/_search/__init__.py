"""Finding a pair and an event to test. A mistake here can miss a bug, but not invent one."""
