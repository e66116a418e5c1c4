/** Levels, the two summaries of an irreducible class, and decompositions (section 6). */

import { type LabelClass, remembered } from "./label-class.js";
import { at } from "./lists.js";
import type { Pair, Row } from "./rows.js";

/** The labels at x that keep the dimension, in increasing order. There are at most two. */
const topLabels = (G: LabelClass, x: number): bigint[] =>
  G.labelsAt(x).filter((k) => G.restrict(x, k).dim === G.dim);

const contestedPoints = (G: LabelClass): number[] =>
  G.points.filter((x) => G.labelsAt(x).length > 1);

function cost(G: LabelClass, x: number): number {
  const levels = topLabels(G, x).map((k) => level(G.restrict(x, k)));
  return levels.length === 0 ? 0 : 1 + Math.max(...levels);
}

/** How many questions "what is f(x)?" can always be answered without lowering the dimension. */
export const level: (G: LabelClass) => number = remembered((G) =>
  G.dim <= 0 ? Infinity : Math.min(...contestedPoints(G).map((x) => cost(G, x))),
);

export const isIrreducible = (G: LabelClass): boolean => level(G) >= 1;

/** The least contested point whose cost is the level, for dim G ≥ 1. */
export function reducingPoint(G: LabelClass): number {
  const cheapest = contestedPoints(G).filter((x) => cost(G, x) === level(G));
  return at(cheapest, 0);
}

/** At each point, the top label whose restriction has the higher level; of equals, the smaller. */
export function soa(G: LabelClass): Row {
  return G.points.map((x) => {
    const levelAt = (k: bigint): number => level(G.restrict(x, k));
    return topLabels(G, x).reduce((best, k) => (levelAt(k) > levelAt(best) ? k : best));
  });
}

/** At each point, the smaller top label. */
export const leastSoa = remembered((G): Row => G.points.map((x) => at(topLabels(G, x), 0)));

/** The level that a class of each dimension must reach. */
export type Need = (dimension: number) => bigint;

export interface Leaf {
  readonly path: readonly Pair[];
  readonly cell: LabelClass;
}

/** Splits G at reducing points until every piece has the level that its dimension needs. */
export function decompose(G: LabelClass, need: Need): Leaf[] {
  if (G.isEmpty) return [];
  if (G.dim === 0 || level(G) >= need(G.dim)) return [{ path: [], cell: G }];
  const x = reducingPoint(G);
  return G.labelsAt(x).flatMap((k) =>
    decompose(G.restrict(x, k), need).map(({ path, cell }) => ({ path: [[x, k], ...path], cell })),
  );
}
