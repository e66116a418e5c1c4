/** The arguments and results of section 3. */

import * as decode from "../decode.js";
import { labelCount, labelOf, midpoint } from "../discretise.js";
import { ONE } from "../rational.js";
import { Sfat } from "../sfat.js";
import { shatters } from "../shatters.js";
import type { Argument, Operation } from "./operation.js";

const unitValue = decode.where(decode.rational, "in [-1, 1]", (y) => y.abs().atMost(ONE));

const binaryTree = decode.where(
  decode.listOf(decode.pairOf(decode.point, decode.rational)),
  "a list of 2^d - 1 nodes",
  (nodes) => (nodes.length & (nodes.length + 1)) === 0,
);

const sfatOf = (arg: Argument): Sfat =>
  new Sfat(arg("class", decode.rationalClass), arg("alpha", decode.positive));

export const shattering: Record<string, Operation> = {
  discretise(arg) {
    const K = labelCount(arg("eta", decode.positive));
    const labels = arg("values", decode.listOf(unitValue)).map((y) => labelOf(y, K));
    return { K, labels, midpoints: labels.map((k) => midpoint(k, K)) };
  },

  shatters(arg) {
    const rows = arg("class", decode.rationalClass);
    const tree = arg("tree", binaryTree);
    decode.demandInDomain(rows, tree);
    return shatters(rows, arg("alpha", decode.positive), tree);
  },

  sfat: (arg) => sfatOf(arg).of(),

  certificate: (arg) => sfatOf(arg).certificate(),
};
