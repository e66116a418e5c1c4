/** Rational bounds on e^x. */

import { ceilDivide } from "./integers.js";
import { Rational } from "./rational.js";

interface Bounds {
  readonly low: Rational;
  readonly high: Rational;
}

/** Sums x^k/k! in whole multiples of 1/scale, once rounding down and once up. */
function taylorBounds(x: Rational, scale: bigint): Bounds {
  const { numerator, denominator } = x;
  let [low, high] = [0n, 0n];
  let [lowTerm, highTerm] = [scale, scale];
  // From k + 1 ≥ 2x on, the terms at least halve, so they sum to at most twice the first.
  for (let k = 0n; highTerm > 1n || (k + 1n) * denominator < 2n * numerator; k++) {
    low += lowTerm;
    high += highTerm;
    lowTerm = (lowTerm * numerator) / (denominator * (k + 1n));
    highTerm = ceilDivide(highTerm * numerator, denominator * (k + 1n));
  }
  return { low: Rational.of(low, scale), high: Rational.of(high + 2n * highTerm, scale) };
}

/** Narrows 1 ≤ low ≤ e^x ≤ high, for x ≥ 0, until `decide` answers. For x = 0 both are 1. */
export function narrowExp<T>(x: Rational, decide: (bounds: Bounds) => T | undefined): T {
  for (let scale = 1n << 16n; ; scale *= scale) {
    const answer = decide(taylorBounds(x, scale));
    if (answer !== undefined) return answer;
  }
}
