/** The four neighbouring relations (section 4). */

import { at } from "./lists.js";
import { ONE, type Rational, total, ZERO } from "./rational.js";

export const RELATIONS = ["replace", "add-remove", "l1", "linf"] as const;

type Relation = (typeof RELATIONS)[number];
type Dataset = readonly Rational[];

function isOneDeletion(longer: Dataset, shorter: Dataset): boolean {
  if (longer.length !== shorter.length + 1) return false;
  const deleted = shorter.findIndex((entry, i) => !entry.equals(at(longer, i)));
  return deleted < 0 || shorter.every((entry, i) => i < deleted || entry.equals(at(longer, i + 1)));
}

export function areNeighbours(relation: Relation, left: Dataset, right: Dataset): boolean {
  if (relation === "add-remove") return isOneDeletion(left, right) || isOneDeletion(right, left);
  if (left.length !== right.length) return false;
  const gaps = left.map((entry, i) => entry.minus(at(right, i)).abs());
  switch (relation) {
    case "replace":
      return gaps.filter((gap) => gap.exceeds(ZERO)).length === 1;
    case "l1":
      return total(gaps).atMost(ONE);
    case "linf":
      return gaps.every((gap) => gap.atMost(ONE));
  }
}
