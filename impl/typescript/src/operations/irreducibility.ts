/** The arguments and results of section 6. */

import * as decode from "../decode.js";
import { demand } from "../errors.js";
import { decompose, isIrreducible, level, soa } from "../irreducibility.js";
import { LabelClass } from "../label-class.js";
import { at } from "../lists.js";
import type { Operation } from "./operation.js";

export const irreducibility: Record<string, Operation> = {
  level(arg) {
    const found = level(LabelClass.of(arg("class", decode.labelClass)));
    return found === Infinity ? "inf" : found;
  },

  soa(arg) {
    const G = LabelClass.of(arg("class", decode.nonempty(decode.labelClass)));
    demand(isIrreducible(G), "The class has the level 0, but must be irreducible.");
    return soa(G);
  },

  decompose(arg) {
    const F = LabelClass.of(arg("class", decode.labelClass));
    const levels = arg("levels", decode.listOf(decode.integerFrom(0n)));
    demand(levels.length >= F.dim, `levels has ${levels.length} entries, but needs ${F.dim}.`);
    return decompose(F, (q) => at(levels, F.dim - q)).map((leaf) => leaf.path);
  },
};
