/** The filter: the summaries of those owners that lie near a row g (section 8). */

import { assignOwners, needOf } from "./cells.js";
import { abs } from "./integers.js";
import { decompose, leastSoa, type Need } from "./irreducibility.js";
import type { LabelClass } from "./label-class.js";
import { at, range } from "./lists.js";
import { type Row, sortedRows } from "./rows.js";

export interface FilterSettings {
  readonly chi: bigint;
  readonly lbar: bigint;
  /** Runs no more rounds than this. With null, runs all dim F + 1. */
  readonly rounds: number | null;
  /** The first round's τ. With null, it is 6 + chi. */
  readonly radius: bigint | null;
}

export class Filter {
  private readonly owners: ReadonlyMap<LabelClass, LabelClass>;

  constructor(
    private readonly F: LabelClass,
    private readonly settings: FilterSettings,
  ) {
    this.owners = assignOwners(F, settings.lbar);
  }

  /** The outputs of all the rounds, sorted. */
  near(g: Row): Row[] {
    const { chi, lbar, rounds, radius } = this.settings;
    const d = this.F.dim;
    const outputs = range(Math.min(d + 1, rounds ?? Infinity)).flatMap((j) => {
      const tau = (radius ?? 6n + chi) + BigInt(j) * (4n + 2n * chi);
      return this.round(g, needOf(this.F, lbar, d - j), tau);
    });
    return sortedRows(outputs);
  }

  private round(g: Row, need: Need, tau: bigint): Row[] {
    const isClose = (x: number, label: bigint): boolean => abs(label - at(g, x)) <= tau - 1n;
    const outputs: Row[] = [];
    // A loop over a Set also visits what is added meanwhile, and so walks each class once.
    const walked = new Set([this.F]);
    for (const G of walked) {
      for (const { path, cell } of decompose(G, need)) {
        if (!path.every(([x, k]) => isClose(x, k))) continue;
        const far = leastSoa(cell).findIndex((label, x) => abs(label - at(g, x)) > tau);
        if (far >= 0) {
          for (const y of cell.labelsAt(far)) {
            if (isClose(far, y)) walked.add(cell.restrict(far, y));
          }
          continue;
        }
        const owner = this.owners.get(cell);
        if (owner !== undefined && leastSoa(owner).every((label, x) => isClose(x, label))) {
          outputs.push(leastSoa(owner));
        }
      }
    }
    return outputs;
  }
}
