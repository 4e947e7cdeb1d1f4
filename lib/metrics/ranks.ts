// A jackknife ranks the same values many times over, so they are sorted once, into levels.

/** Each value's place among the distinct ones, from 0. */
export function levelsOf(values: Float64Array): Float64Array {
  const distinct = Float64Array.from(new Set(values)).sort();
  const places = new Map(Array.from(distinct, (value, place) => [value, place]));
  return values.map((value) => places.get(value)!);
}

/** How often each level occurs. */
export function countsOf(levels: Float64Array): Float64Array {
  let highest = -1;
  for (let at = 0; at < levels.length; at++) highest = Math.max(highest, levels[at]!);
  const counts = new Float64Array(highest + 1);
  for (let at = 0; at < levels.length; at++) counts[levels[at]!]!++;
  return counts;
}

/** From 1. Ties share the mean of their ranks. */
export function ranksOf(levels: Float64Array): Float64Array {
  let below = 0;
  const ofLevel = countsOf(levels).map((count) => (below += count) - (count - 1) / 2);
  const ranks = new Float64Array(levels.length);
  for (let at = 0; at < levels.length; at++) ranks[at] = ofLevel[levels[at]!]!;
  return ranks;
}
