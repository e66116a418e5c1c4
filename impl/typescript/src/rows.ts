/** Rows of labels, their order (section 2) and their error on examples (section 7). */

import { abs, compare, sum } from "./integers.js";
import { at, lexicographic, sortedSet } from "./lists.js";
import { Rational } from "./rational.js";

export type Row = readonly bigint[];
export type Pair = readonly [point: number, label: bigint];

export const compareRows = lexicographic(compare);

export const sortedRows = (rows: readonly Row[]): Row[] => sortedSet(rows, compareRows);

/** Σ |f(x) − y| over the examples (x, y). */
export const totalError = (f: Row, examples: readonly Pair[]): bigint =>
  sum(examples.map(([x, y]) => abs(at(f, x) - y)));

export const meanError = (f: Row, examples: readonly Pair[]): Rational =>
  Rational.of(totalError(f, examples), BigInt(examples.length));
