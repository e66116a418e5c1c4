/** A subset of a list of rows, as a big integer whose bit i says whether row i is in it. */
export type Members = bigint;

export function membersWhere<T>(rows: readonly T[], test: (row: T) => boolean): Members {
  return rows.reduce((members, row, i) => (test(row) ? members | (1n << BigInt(i)) : members), 0n);
}

export const everyMember = (rows: readonly unknown[]): Members => (1n << BigInt(rows.length)) - 1n;

export function listMembers<T>(rows: readonly T[], members: Members): T[] {
  return rows.filter((_, i) => ((members >> BigInt(i)) & 1n) === 1n);
}
