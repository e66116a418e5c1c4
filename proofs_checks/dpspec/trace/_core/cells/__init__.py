"""The exact loss of noisy sums that are only compared: noisy max, top-k, sparse vector.

With the sums y pinned, the output and all later steps' inputs are a function g(y), which is the
same on both datasets. Cut the values of y into cells on which g is constant. The output is a
function of the cell, so it reveals no more than the cell does, and the loss of a path is
ln Pr[its cell on S] / Pr[its cell on S']. SPEC.md states this exactly, under "Tracing".

A cell is given by bounds on y_i and on y_i - y_j that form a forest. A sum that shows in the
output is held at its value, and is charged as if it were published.

| Module | Does |
|---|---|
| `sums` | lists a pair's sums, and calls the code with other values for them |
| `finding` | guesses the cell of a path, by moving one sum at a time |
| `cell` | tests a guess: g is constant inside it, on both datasets, and changes across its faces |
| `integrals` | bounds the loss of a cell from both sides |
| `charging` | charges that loss in place of composition, if a guess passed its test |

That loss also depends on where the values lie: a count far below a threshold costs almost nothing
for staying there. No search can put the totals of a dataset everywhere, so there a pass also needs
the bound that holds wherever they lie, `Measurement.far_costs`, to meet the claim.

That g is constant on a cell is tested, at corners and at random points, and not proved.
"""
