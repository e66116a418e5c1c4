"""What a verdict rests on. Read the files in this order.

    claim         the (ε, δ) pairs that a claim implies
    feature       fixed functions from one output to one number
    event         a set of outputs, given by a feature's values
    bounds        what two counts say about ε, at a given error
    error_budget  the chance of a false alarm, shared among all tests
    independence  checks on the assumption that draws are independent
    testing       the test: fresh draws, counted at sizes fixed beforehand
    verdict       which verdict the tests support

The search proposes tests and sees their results, and can do nothing else here. Three things are
taken on trust from outside:

1. `count(input, event, n)` makes n new calls on that input, and says which outputs lie in the
   event. Whether one does depends on that output alone.
2. `are_neighbours` accepts only neighbours in the user's domain.
3. The mechanism's calls are independent, and their distribution depends on the input alone.
"""
