/** Private mechanisms, each a function of a tape (section 5). `base` stands for e^ε. */

import { below, bernoulli, choice, coprimeChoice } from "./coins.js";
import { max, min } from "./integers.js";
import { at, range } from "./lists.js";
import { ONE, type Rational } from "./rational.js";
import type { Tape } from "./tape.js";

/** Past this many scores times their spread, the specification leaves the use of the tape open. */
const LARGEST_FIXED_CHOICE = 65_536n;

export function randomisedResponse(
  tape: Tape,
  base: Rational,
  categories: number,
  answer: number,
): number {
  const weights = range(categories).map((category) => (category === answer ? base : ONE));
  return choice(tape, weights);
}

/** The value plus noise z of weight base^−|z|, clamped to those bounds that are not null. */
export function geometric(
  tape: Tape,
  base: Rational,
  value: bigint,
  low: bigint | null,
  high: bigint | null,
): bigint {
  const q = ONE.over(base);
  const sign = BigInt(choice(tape, [q, ONE.minus(q), q]) - 1);
  const bound = sign > 0n ? high : low;
  let y = value + sign;
  if (sign !== 0n) {
    while ((bound === null || sign * y < sign * bound) && bernoulli(tape, q)) y += sign;
  }
  if (low !== null && y < low) return low;
  return high !== null && y > high ? high : y;
}

/** choice([base^s for each score s]). */
export function choiceOfPowers(tape: Tape, base: Rational, scores: readonly bigint[]): number {
  const [least, most] = [scores.reduce(min), scores.reduce(max)];
  // The least and the most give powers of the denominator and numerator alone, which are coprime.
  const weights = scores.map((s) => base.numerator ** (s - least) * base.denominator ** (most - s));
  return coprimeChoice(tape, weights);
}

/** An index, with probability proportional to base^score. */
export function exponential(tape: Tape, base: Rational, scores: readonly bigint[]): number {
  const [count, most] = [BigInt(scores.length), scores.reduce(max)];
  if (count * (most - scores.reduce(min)) <= LARGEST_FIXED_CHOICE) {
    return choiceOfPowers(tape, base, scores);
  }
  // The weights are too long to write: keep a uniform index with probability base^(score − most).
  const q = ONE.over(base);
  for (;;) {
    const index = Number(below(tape, count));
    let gap = most - at(scores, index);
    while (gap > 0n && bernoulli(tape, q)) gap--;
    if (gap === 0n) return index;
  }
}
