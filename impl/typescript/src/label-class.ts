import { compare } from "./integers.js";
import { at, range, sortedSet } from "./lists.js";
import { everyMember, listMembers, type Members, membersWhere } from "./members.js";
import { Rational, TWO } from "./rational.js";
import { type Row, sortedRows } from "./rows.js";
import { Sfat } from "./sfat.js";

/** What a class shares with all its subclasses. */
interface Family {
  readonly rows: readonly Row[];
  readonly points: readonly number[];
  readonly sfat: Sfat;
  readonly subclasses: Map<Members, LabelClass>;
}

/**
 * A set of rows of labels (section 6).
 *
 * Subclasses of one class that have the same members are the same object, so they serve as keys.
 */
export class LabelClass {
  /** The members, sorted. */
  readonly rows: readonly Row[];

  private constructor(
    private readonly family: Family,
    private readonly members: Members,
  ) {
    this.rows = listMembers(family.rows, members);
    family.subclasses.set(members, this);
  }

  static of(listed: readonly Row[]): LabelClass {
    const rows = sortedRows(listed);
    const values = rows.map((row) => row.map((label) => Rational.of(label)));
    const points = range(rows[0]?.length ?? 0);
    const family = { rows, points, sfat: new Sfat(values, TWO), subclasses: new Map() };
    return new LabelClass(family, everyMember(rows));
  }

  get points(): readonly number[] {
    return this.family.points;
  }

  get isEmpty(): boolean {
    return this.members === 0n;
  }

  /** sfat at the scale 2. */
  get dim(): number {
    return this.family.sfat.of(this.members);
  }

  /** The labels that members take at x, in increasing order. */
  labelsAt(x: number): bigint[] {
    const labels = this.rows.map((f) => at(f, x));
    return sortedSet(labels, compare);
  }

  where(test: (f: Row) => boolean): LabelClass {
    return this.keeping(membersWhere(this.family.rows, test));
  }

  /** G|(x, k): the members with f(x) = k. */
  restrict(x: number, k: bigint): LabelClass {
    return this.where((f) => f[x] === k);
  }

  /** Both must be subclasses of one class. */
  intersect(other: LabelClass): LabelClass {
    return this.keeping(other.members);
  }

  private keeping(kept: Members): LabelClass {
    const members = this.members & kept;
    return this.family.subclasses.get(members) ?? new LabelClass(this.family, members);
  }
}

/** Makes a function of a class run once for each class. */
export function remembered<T>(compute: (G: LabelClass) => T): (G: LabelClass) => T {
  const known = new WeakMap<LabelClass, T>();
  return (G) => {
    const result = known.get(G) ?? compute(G);
    known.set(G, result);
    return result;
  };
}
