/** The cells of a class and their owners: the filter's part that no data affects (section 8). */

import { abs, compare } from "./integers.js";
import { decompose, isIrreducible, leastSoa, level, type Need } from "./irreducibility.js";
import type { LabelClass } from "./label-class.js";
import { at, lexicographic, range } from "./lists.js";
import { compareRows } from "./rows.js";

const compareClasses = lexicographic(compareRows);

/** need_r(q) = lbar (r + 2)^(dim F − q). */
export const needOf =
  (F: LabelClass, lbar: bigint, r: number): Need =>
  (q) =>
    lbar * BigInt(r + 2) ** BigInt(F.dim - q);

/** C_r: the leaves of F, and those of each cell's restrictions far from its summary. */
function cellsUnder(F: LabelClass, need: Need): LabelClass[] {
  const cells = new Set(decompose(F, need).map((leaf) => leaf.cell));
  // A loop over a Set also visits what is added meanwhile.
  for (const B of cells) {
    for (const x of B.points) {
      for (const y of B.labelsAt(x)) {
        if (abs(y - at(leastSoa(B), x)) < 2n) continue;
        for (const leaf of decompose(B.restrict(x, y), need)) cells.add(leaf.cell);
      }
    }
  }
  return [...cells];
}

function meets(H: LabelClass, B: LabelClass): boolean {
  if (H.dim !== B.dim) return false;
  const common = H.intersect(B);
  return common.dim === H.dim && isIrreducible(common);
}

/** Maps each cell of F that has an owner to that owner. */
export function assignOwners(F: LabelClass, lbar: bigint): Map<LabelClass, LabelClass> {
  const cells = [...new Set(range(F.dim + 2).flatMap((r) => cellsUnder(F, needOf(F, lbar, r))))];
  const cap = needOf(F, lbar, F.dim + 1);
  const rank = (H: LabelClass): bigint => (level(H) < cap(H.dim) ? BigInt(level(H)) : cap(H.dim));
  cells.sort((H, B) => compare(rank(B), rank(H)) || compareClasses(H.rows, B.rows));

  const owners = new Map<LabelClass, LabelClass>();
  for (const H of cells) {
    const met = cells.filter((B) => meets(H, B));
    if (met.some((B) => owners.has(B))) continue;
    for (const B of met) owners.set(B, H);
  }
  return owners;
}
