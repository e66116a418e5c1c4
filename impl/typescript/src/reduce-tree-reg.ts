/** ReduceTreeReg: hypotheses of low error that change little with the sample (section 7). */

import { leastSoa, level, reducingPoint } from "./irreducibility.js";
import type { LabelClass } from "./label-class.js";
import { Rational } from "./rational.js";
import { meanError, type Pair, type Row, sortedRows } from "./rows.js";

export interface Schedule {
  readonly threshold: Rational;
  readonly step: Rational;
  readonly level: bigint;
}

interface Outcome {
  readonly round: number | null;
  readonly hypotheses: readonly Row[];
}

const TWO_THIRDS = Rational.of(2n, 3n);

/** F(a): the members with error at most a. */
export const withinError = (F: LabelClass, examples: readonly Pair[], a: Rational): LabelClass =>
  F.where((f) => meanError(f, examples).atMost(a));

/** Cuts P into parts, each of which meets C in a dimension below w. */
function split(P: LabelClass, C: LabelClass, w: number): LabelClass[] {
  if (P.intersect(C).dim < w) return [P];
  const x = reducingPoint(P.intersect(C));
  return P.labelsAt(x).flatMap((k) => split(P.restrict(x, k), C, w));
}

/** Stops in round d + 1 at the latest. A run that fails has the round null. */
export function reduceTreeReg(
  F: LabelClass,
  examples: readonly Pair[],
  schedule: Schedule,
  d: number = F.dim,
): Outcome {
  let parts = [F];
  for (let t = 1, a = schedule.threshold; ; t++, a = a.minus(schedule.step)) {
    const current = withinError(F, examples, a);
    const next = withinError(F, examples, a.minus(schedule.step));
    const w = Math.max(...parts.map((P) => P.intersect(current).dim));
    if (w < 0) return { round: null, hypotheses: [] };
    const best = parts.filter((P) => P.intersect(current).dim === w);
    const steady = best.filter((P) => P.intersect(next).dim === w);
    const needed = schedule.level << BigInt(t);
    if (t === d + 1 || steady.some((P) => level(P.intersect(next)) >= needed)) {
      const between = withinError(F, examples, a.minus(schedule.step.times(TWO_THIRDS)));
      const chosen = best
        .map((P) => P.intersect(between))
        .filter((G) => !G.isEmpty && level(G) >= schedule.level);
      return { round: t, hypotheses: sortedRows(chosen.map(leastSoa)) };
    }
    parts = parts.flatMap((P) => (steady.includes(P) ? split(P, next, w) : [P]));
  }
}
