/** Each value's place among the distinct ones, from 0. */
export function levelsOf(values: readonly number[]): number[] {
  const distinct = [...new Set(values)].sort((first, second) => first - second);
  const places = new Map(distinct.map((value, place) => [value, place]));
  return values.map((value) => places.get(value)!);
}

/** How often each level occurs. */
export function countsOf(levels: readonly number[]): Float64Array {
  const counts = new Float64Array(levels.reduce((most, level) => Math.max(most, level + 1), 0));
  for (const level of levels) counts[level]!++;
  return counts;
}

/** From 1. Ties share the mean of their ranks. */
export function ranksOf(levels: readonly number[]): number[] {
  let below = 0;
  const ranks = countsOf(levels).map((count) => (below += count) - (count - 1) / 2);
  return levels.map((level) => ranks[level]!);
}
