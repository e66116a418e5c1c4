/** The three draws that every mechanism is made of (section 5). */

import { bitLength, gcd, lcm, sum } from "./integers.js";
import type { Rational } from "./rational.js";
import type { Tape } from "./tape.js";

/** Uniform on 0, …, n − 1, by rejection. */
export function below(tape: Tape, n: bigint): bigint {
  const width = bitLength(n - 1n);
  for (;;) {
    const u = tape.bits(width);
    if (u < n) return u;
  }
}

export const bernoulli = (tape: Tape, p: Rational): boolean =>
  below(tape, p.denominator) < p.numerator;

/** An index, with probability proportional to its weight. */
export function choice(tape: Tape, weights: readonly Rational[]): number {
  const scale = weights.map((weight) => weight.denominator).reduce(lcm);
  const whole = weights.map((weight) => weight.numerator * (scale / weight.denominator));
  const divisor = whole.reduce(gcd);
  const coprime = whole.map((weight) => weight / divisor);
  return coprimeChoice(tape, coprime);
}

/** `choice`, for whole weights whose greatest common divisor is already 1. */
export function coprimeChoice(tape: Tape, weights: readonly bigint[]): number {
  const u = below(tape, sum(weights));
  let running = 0n;
  return weights.findIndex((weight) => (running += weight) > u);
}
