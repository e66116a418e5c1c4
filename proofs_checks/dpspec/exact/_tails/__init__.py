"""Bounding the loss for every value of the noise, however large, by symbolic execution.

Enumeration leaves a tail unvisited, where a mechanism could do anything. So the mechanism is run
with a symbol for each draw (`symbols`), along every branch that it can take (`leaves`), as long as
its code cannot tell a symbol from an integer (`introspection`). If on two neighbours it computes
the same function of the draws, shifted, then its loss is at most that of the shifts (`shifts`).
"""
