/** The sequential fat-shattering dimension, and a tree that attains it (section 3). */

import { at, range, sortedSet } from "./lists.js";
import { everyMember, listMembers, type Members, membersWhere } from "./members.js";
import { type Rational, TWO } from "./rational.js";
import type { RationalRow, TreeNode } from "./shatters.js";

/** A node, and the rows that may follow its edges −1 and +1. */
interface Split {
  readonly node: TreeNode;
  readonly low: Members;
  readonly high: Members;
}

export interface Certificate {
  readonly tree: readonly TreeNode[];
  readonly leaves: readonly RationalRow[];
}

function splitsAt(rows: readonly RationalRow[], x: number, alpha: Rational): Split[] {
  const values = rows.map((h) => at(h, x));
  return sortedSet(values, (a, b) => a.compare(b)).map((v) => ({
    node: [x, v.plus(alpha.over(TWO))],
    low: membersWhere(values, (value) => value.atMost(v)),
    high: membersWhere(values, (value) => value.atLeast(v.plus(alpha))),
  }));
}

/** sfat_alpha of one class and of its subclasses, each remembered by its members. */
export class Sfat {
  private readonly splits: readonly Split[];
  private readonly known = new Map<Members, number>();

  constructor(
    private readonly rows: readonly RationalRow[],
    alpha: Rational,
  ) {
    this.splits = range(rows[0]?.length ?? 0).flatMap((x) => splitsAt(rows, x, alpha));
  }

  of(members: Members = everyMember(this.rows)): number {
    if (members === 0n) return -1;
    let depth = this.known.get(members);
    if (depth === undefined) {
      depth = 0;
      while (this.splitOfDepth(members, depth + 1) !== undefined) depth++;
      this.known.set(members, depth);
    }
    return depth;
  }

  /** A shattered tree of the greatest depth, with a member for each leaf. Null if there is none. */
  certificate(): Certificate | null {
    if (this.rows.length === 0) return null;
    const tree: TreeNode[] = [];
    let frontier = [everyMember(this.rows)];
    for (let depth = this.of(); depth > 0; depth--) {
      frontier = frontier.flatMap((members) => {
        const split = this.splitOfDepth(members, depth);
        if (split === undefined) throw new Error(`No split attains the depth ${depth}`);
        tree.push(split.node);
        return [members & split.low, members & split.high];
      });
    }
    return { tree, leaves: frontier.map((members) => at(listMembers(this.rows, members), 0)) };
  }

  /** The root of a tree of this depth, at least 1, that the members shatter. */
  private splitOfDepth(members: Members, depth: number): Split | undefined {
    return this.splits.find((split) => {
      const [low, high] = [members & split.low, members & split.high];
      // With one side empty the other may be the whole, and the recursion would not end.
      if (low === 0n || high === 0n) return false;
      return depth === 1 || (this.of(low) >= depth - 1 && this.of(high) >= depth - 1);
    });
  }
}
