/** Whether a class shatters a given tree (section 3). */

import { at } from "./lists.js";
import { type Rational, TWO } from "./rational.js";

export type RationalRow = readonly Rational[];
export type TreeNode = readonly [point: number, witness: Rational];

/** Whether each leaf has a member h with k (h(x) − s) ≥ alpha/2 at every node above it. */
export function shatters(
  rows: readonly RationalRow[],
  alpha: Rational,
  tree: readonly TreeNode[],
): boolean {
  const margin = alpha.over(TWO);
  const clears = (gap: Rational): boolean => gap.atLeast(margin);

  function fitsEveryLeaf(members: readonly RationalRow[], index: number): boolean {
    const node = tree[index];
    if (node === undefined) return members.length > 0;
    const [x, witness] = node;
    const under = members.filter((h) => clears(witness.minus(at(h, x))));
    const over = members.filter((h) => clears(at(h, x).minus(witness)));
    return fitsEveryLeaf(under, 2 * index + 1) && fitsEveryLeaf(over, 2 * index + 2);
  }

  return fitsEveryLeaf(rows, 0);
}
