"""What a certificate rests on: a bound on the loss for every table, from a run on no data.

The mechanism is called on a stand-in for the table, which knows only how far one person can move
it. A rule turns stand-ins into stand-ins, and noise turns one into an ordinary number, at a cost.
Anything else is refused. Nothing can leak past the rules, since there is nothing to leak.

| Condition | Shown in |
|---|---|
| Each rule bounds what the library really does. | `dpspec.definitions`, and the ledger |
| The table is used through rules alone, and a refusal cannot be caught. | `derivation` |
| No noisy value decides what is done with the table, so one run stands for all. | `influence` |
| No stand-in is in the output, and the steps compose to the bound. | `certificate` |
| The seeds are secret, and nothing is kept between calls. | `attempt` |

The stand-ins for each library are in its adapter.
"""
