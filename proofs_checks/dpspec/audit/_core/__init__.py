"""What a verdict rests on. Read the files in this order.

    feature       fixed functions from one output to one number
    event         a set of outputs, given by a feature's values
    bounds        what two counts say about ε, at a given error
    independence  checks on the assumption that draws are independent
    testing       the test: fresh draws, counted at sizes fixed beforehand, on one error budget
    verdict       which verdict the tests support

They import nothing else of the auditor. Of the rest of dpspec they import two exception classes
and `dpspec._claim`, which is trusted too: it reads a claim, and gives the (ε, δ) pairs that it
implies. A contract in pyproject.toml lists what these two packages may import.

The search proposes tests and sees their results, and can do nothing else here. Three things are
taken on trust from outside:

1. `count(input, event, n)` makes n new calls on that input, and says which outputs lie in the
   event. Whether one does depends on that output alone.
2. `are_neighbours` accepts only neighbours in the user's domain.
3. The mechanism's calls are independent, and their distribution depends on the input alone.
"""
