"""What a trace's verdict rests on. The search only proposes pairs and paths; `Judge` decides.

The argument is a coupling. A step is an addition of noise, a weighted choice or a declared
function. A path is one outcome of all the random draws. Run the mechanism on S, and then replay it
on a neighbour S' with the same result for each step and the same other draws. Suppose that, on
every path, both runs take the same steps to the same output. Then the output is one function of the
steps' results and of draws that do not depend on the data. So it reveals no more than the steps do,
and their loss is known from how far each value moved and from the scale of its noise.

That needs the conditions below. The verdict is "could-not-trace" until each has been shown on the
pairs and paths that were tried.

| Condition | Shown in |
|---|---|
| The plan of work was finished, and the worst pair was tried on the rare paths. | `judge` |
| Real code ran: most calls returned, a value moved, and the noise shows in the output. | `judge` |
| Both runs take the same steps, to the same output. | `pairs`, `following.run` |
| The output is all that is returned or raised, with what it holds. | `following.outputs` |
| Noise is used only in its sum, and other draws have the same law in both runs. | `pairs` |
| The draws are matched by a rule that is fixed before any loss is seen. | `pairs` |
| Every draw is seen, and following it changes nothing. | `repeatability` |
| Noise and sampling come from secret seeds. | `seeds` |
| The first call of a process is covered, as later ones are. | `state`, `lines` |
| A declared step can read nothing that differs, beside its input. | `following.declared` |
| A declared step is checked alone, on inputs that it got. | `declarations` |
| Sums that are charged less than composition are only compared. | `cells` |
| Steps that only one run takes have no effect, but for a chance that is charged as δ. | `keys` |
| The steps compose to the claim, also where they differ between paths. | `accounting` |
| An error in the tracer is never mistaken for the mechanism's output. | `following.run` |

It is assumed:
- that the pairs and paths which were tried stand for all. This is a test, not a proof;
- that samplers have the laws that they name, and that floats are real numbers;
- that a library's step meets its adapter's claim, and so does a `@step` that could only be audited;
- that nothing is released but what the mechanism returns or raises, and the files that this names.
"""
