// Krippendorff's alpha, which allows any number of raters and any pattern of missing ratings.
import { levelsOf, ranksOf } from './ranks.ts';
import { variance } from './summary.ts';

export interface Agreement {
  /** Those that two raters or more have rated. No other says anything about agreement. */
  units: number;
  /** Null where those units all have the same rating, and alpha is not defined. */
  interval: number | null;
  ordinal: number | null;
}

/** The mean squared difference of two values is twice their variance, so no table of coincidences is needed. */
function intervalAlpha(units: readonly (readonly number[])[]): number {
  const all = units.flat();
  const within = units.reduce((sum, unit) => sum + unit.length * variance(unit), 0) / all.length;
  return 1 - within / variance(all);
}

/** A unit is the ratings that one thing got. */
export function agreementOf(allUnits: readonly (readonly number[])[]): Agreement {
  const units = allUnits.filter((unit) => unit.length > 1);
  const levels = levelsOf(Float64Array.from(units.flat()));
  if (!levels.includes(1)) return { units: units.length, interval: null, ordinal: null };
  // The ordinal distance of two values is the difference of their mean ranks.
  const ranks = ranksOf(levels);
  let at = 0;
  const ranked = units.map((unit) => unit.map(() => ranks[at++]!));
  return { units: units.length, interval: intervalAlpha(units), ordinal: intervalAlpha(ranked) };
}
