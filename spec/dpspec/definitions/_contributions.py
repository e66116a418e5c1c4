"""Stable transformations of tables, by the rows that each person has in the result.

Every table here is a union of parts, one for each person, and a person's part depends on that
person's rows alone. So neighbouring inputs give tables that differ in one part.
"""

from collections.abc import Hashable, Iterable

import attrs

from ._bounds import Condition

Variables = frozenset[Hashable]


@attrs.frozen
class Contribution:
    """One person's part of a table.

    It is those of the person's rows in the table called `origin` that meet the `conditions`. No
    person has over `most` rows there. For each (V, c) in `caps`, at most c of them agree on the
    variables V. If it `is_whole`, it is not empty.
    """

    origin: Hashable
    most: int
    is_whole: bool = True
    conditions: frozenset[Condition] = frozenset()
    caps: frozenset[tuple[Variables, int]] = frozenset()

    def most_alike(self, variables: Iterable[Hashable] = ()) -> int:
        """Return the most rows that agree on these variables.

        A variable that a condition holds to one value agrees in all rows.
        """
        equal = (c for c in self.conditions if c.test == "in" and c.holds and len(c.operand) == 1)
        alike = {*variables, *(condition.variable for condition in equal)}
        return min([self.most, *(count for among, count in self.caps if among <= alike)])

    def filtered(self, conditions: Iterable[Condition]) -> "Contribution":
        """Keep the rows that meet these conditions, each of which is a test of one row."""
        return attrs.evolve(self, is_whole=False, conditions=self.conditions.union(conditions))

    def capped(self, origin: Hashable, variables: Variables, count: int) -> "Contribution":
        """Keep at most `count` of the person's rows for each value of the variables.

        Which ones are kept must depend on that person's rows alone, or on secret coins.
        """
        most = self.most if variables else min(self.most, count)
        return attrs.evolve(self, origin=origin, most=most, caps=self.caps | {(variables, count)})

    def aggregated(self, origin: Hashable, variables: Variables) -> "Contribution":
        """Make one row of the person's rows that agree on the variables."""
        most = self.most_alike() if variables else 1
        return Contribution(origin, most, self.is_whole, caps=frozenset([(variables, 1)]))

    def joined(self, origin: Hashable, matches: int) -> "Contribution":
        """Pair each row with 1 to `matches` rows that are public, or are the same person's."""
        if matches <= 1:
            return self
        caps = frozenset((variables, count * matches) for variables, count in self.caps)
        return attrs.evolve(self, origin=origin, most=self.most * matches, caps=caps)
