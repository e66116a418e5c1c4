"""Lower bounds on ε from one run, in which each of many canaries was included by a fair coin."""
