"""Keys that come from the data, and are shown only if a noisy value passes a threshold.

A neighbour has sums, or coins, for keys that the first run lacks. Match the others by name. Suppose
that there is a box of values for the extra ones, in which the code does the same as it does without
them. Then the neighbour's run is the first run's, with the shared sums' loss, except when the
extra ones leave that box. The chance of that is charged as δ. Where both runs have keys of their
own, each has such a chance.

| Module | Does |
|---|---|
| `matching` | proposes ways to match two runs' steps. A wrong one makes the outputs differ. |
| `order` | finds which entries are the same key by their effect, where they have no labels |
| `thresholds` | finds the box, tests it at corners and at random points, and charges its chance |
"""
