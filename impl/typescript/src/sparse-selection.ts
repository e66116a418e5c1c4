/** Private choice of an item that many users have, from an unbounded universe (section 5). */

import { demand } from "./errors.js";
import { choiceOfPowers } from "./mechanisms.js";
import type { Rational } from "./rational.js";
import { compareRows, type Row, sortedRows } from "./rows.js";
import type { Tape } from "./tape.js";

export interface Selection {
  readonly base: Rational;
  readonly delta: Rational;
  readonly setSize: number;
}

const LARGEST_THRESHOLD = 65_536n;

/** The score of choosing nothing: the least T with setSize base^(1 − T) ≤ delta/2. */
function threshold({ base, delta, setSize }: Selection): bigint {
  let [left, right] = [2n * BigInt(setSize) * delta.denominator, delta.numerator];
  let T = 1n;
  for (; left > right; T++) {
    demand(T < LARGEST_THRESHOLD, `The threshold exceeds ${T}. Raise the base or delta.`);
    left *= base.denominator;
    right *= base.numerator;
  }
  return T;
}

/** `sets` has the items of each user. The result is null if none is chosen. */
export function sparseSelection(
  tape: Tape,
  selection: Selection,
  sets: readonly (readonly Row[])[],
): Row | null {
  const items = sortedRows(sets.flat());
  const counts = items.map((item) =>
    BigInt(sets.filter((set) => set.some((own) => compareRows(own, item) === 0)).length),
  );
  return items[choiceOfPowers(tape, selection.base, [...counts, threshold(selection)])] ?? null;
}
