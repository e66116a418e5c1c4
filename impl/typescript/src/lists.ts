export type Comparison<T> = (a: T, b: T) => number;

/** The entry at an index that the caller knows to be in range. */
export function at<T>(list: readonly T[], index: number): T {
  const entry = list[index];
  if (entry === undefined) throw new RangeError(`No entry ${index} in a list of ${list.length}`);
  return entry;
}

/** 0, 1, …, length − 1. */
export const range = (length: number): number[] => Array.from({ length }, (_, index) => index);

/** Orders lists by their first difference. A prefix comes before what it begins. */
export function lexicographic<T>(compare: Comparison<T>): Comparison<readonly T[]> {
  return (left, right) => {
    for (let i = 0; i < Math.min(left.length, right.length); i++) {
      const order = compare(at(left, i), at(right, i));
      if (order !== 0) return order;
    }
    return left.length - right.length;
  };
}

/** The entries in increasing order, with no repeats. */
export function sortedSet<T>(entries: readonly T[], compare: Comparison<T>): T[] {
  const sorted = entries.toSorted(compare);
  return sorted.filter((entry, i) => i === 0 || compare(at(sorted, i - 1), entry) !== 0);
}
