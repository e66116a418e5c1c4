/** The arguments and results of sections 7 to 9. */

import * as decode from "../decode.js";
import { demand } from "../errors.js";
import { Filter } from "../filter.js";
import { LabelClass } from "../label-class.js";
import { reduceTreeReg } from "../reduce-tree-reg.js";
import { type Plan, RegLearn } from "../reg-learn.js";
import type { Pair } from "../rows.js";
import { type Argument, type Operation, sampler } from "./operation.js";
import { readSelection } from "./samplers.js";

const positiveInteger = decode.integerFrom(1n);

function readProblem(arg: Argument): [LabelClass, Pair[]] {
  const rows = arg("class", decode.nonempty(decode.labelClass));
  const examples = arg("examples", decode.nonempty(decode.listOf(decode.pair)));
  decode.demandInDomain(rows, examples);
  return [LabelClass.of(rows), examples];
}

const readPlan = (arg: Argument): Plan => ({
  labels: arg("labels", decode.integerFrom(2n)),
  firstPart: arg("first_part", decode.countFrom(1n)),
  groups: arg("groups", decode.countFrom(1n)),
  noiseBase: arg("noise_base", decode.base),
  step: arg("step", decode.positive),
  level: arg("level", positiveInteger),
  slack: arg("slack", decode.nullable(decode.rational)),
  filter: {
    chi: arg("chi", positiveInteger),
    lbar: arg("lbar", positiveInteger),
    rounds: arg("rounds", decode.nullable(decode.countFrom(0n))),
    radius: arg("radius", decode.nullable(positiveInteger)),
  },
  selection: readSelection(arg, "selection_base"),
});

export const learning: Record<string, Operation> = {
  reduce_tree_reg: (arg) =>
    reduceTreeReg(...readProblem(arg), {
      threshold: arg("threshold", decode.rational),
      step: arg("step", decode.positive),
      level: arg("level", positiveInteger),
    }),

  filter(arg) {
    const F = LabelClass.of(arg("class", decode.labelClass));
    const g = arg("g", decode.rowOf(decode.integer));
    const size = F.points.length;
    demand(F.isEmpty || g.length === size, `g has ${g.length} entries, but needs ${size}.`);
    const [chi, lbar] = [arg("chi", positiveInteger), arg("lbar", positiveInteger)];
    return new Filter(F, { chi, lbar, rounds: null, radius: null }).near(g);
  },

  reg_learn: sampler((arg) => {
    const [F, examples] = readProblem(arg);
    const plan = readPlan(arg);
    for (const label of [...F.rows.flat(), ...examples.map(([, y]) => y)]) {
      demand(label <= plan.labels, `The label ${label} exceeds labels, which is ${plan.labels}.`);
    }
    const needed = plan.firstPart + plan.groups;
    demand(examples.length >= needed, `examples has ${examples.length}, but needs ${needed}.`);
    const learner = new RegLearn(F, plan);
    return (tape) => learner.run(tape, examples);
  }),
};
