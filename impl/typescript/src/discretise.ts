/** Real values in [−1, 1] as K labels (section 3). */

import { min } from "./integers.js";
import { ONE, Rational, TWO } from "./rational.js";

/** K = ⌈2/eta⌉. */
export const labelCount = (eta: Rational): bigint => TWO.over(eta).ceil();

/** min(K, 1 + ⌊(y + 1) K / 2⌋). */
export const labelOf = (y: Rational, K: bigint): bigint =>
  min(K, 1n + y.plus(ONE).times(Rational.of(K, 2n)).floor());

/** −1 + (2k − 1)/K. */
export const midpoint = (k: bigint, K: bigint): Rational => Rational.of(2n * k - 1n, K).minus(ONE);
