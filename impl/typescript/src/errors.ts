/** A request that the specification calls invalid, or that is too large for this port. */
export class InvalidRequest extends Error {}

export function demand(condition: boolean, complaint: string): asserts condition {
  if (!condition) throw new InvalidRequest(complaint);
}
