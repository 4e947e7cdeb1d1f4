// Which of two experiments' scores measure the same thing.
import {
  describeScore,
  isCounted,
  isRating,
  measureOf,
  type ScoreName,
  scoreNamesIn,
} from '../metrics/descriptions.ts';
import type { Score, Scores } from '../metrics/scores.ts';
import type { Contrast } from './contrast-schema.ts';

export function labelOf(metric: ScoreName, score: Score): string {
  return describeScore(metric, score, { chrfWordOrder: Number(/\bnw:(\d+)/.exec(score.signature)?.[1] ?? 0) })
    .label;
}

/** Ratings of one name are compared whoever gave them, with a warning. */
export function isComparable(metric: ScoreName, baseline?: Score, system?: Score): boolean {
  if (!baseline || !system) return false;
  return isRating(metric) || measureOf(baseline) === measureOf(system);
}

function reasonFor(metric: ScoreName, before?: Score, after?: Score): string {
  if (!before || !after) return `the ${before ? 'system' : 'baseline'} was not scored by ${metric}`;
  if (isRating(metric)) return 'no row is rated on both sides';
  return isCounted(metric)
    ? 'these are different measures, as the two differ in chrfWordOrder'
    : `these are different measures, with the signatures ${before.signature} and ${after.signature}`;
}

/** The scores that either has, but for those that are `compared`. */
export function leftOutOf(
  baseline: Scores,
  system: Scores,
  compared: readonly ScoreName[],
): Contrast['leftOut'] {
  return scoreNamesIn([baseline, system]).flatMap((metric) => {
    const [before, after] = [baseline[metric], system[metric]];
    if (compared.includes(metric) || (!before && !after)) return [];
    const own = (score?: Score): Contrast['leftOut'][number]['system'] =>
      score ? { label: labelOf(metric, score), score: score.score } : null;
    return { metric, reason: reasonFor(metric, before, after), baseline: own(before), system: own(after) };
  });
}

export function ratingWarnings(baseline: Scores, system: Scores, compared: readonly ScoreName[]): string[] {
  return compared.filter(isRating).flatMap((name) => {
    const [before, after] = [baseline[name]!, system[name]!];
    return [
      before.signature !== after.signature &&
        `The ratings called ${name} have different signatures (${before.signature}; ${after.signature}), so a gain may come from the raters or their scale.`,
      (before.rating?.modelLabelled || after.rating?.modelLabelled) &&
        `${name} is model-labelled, and not by people.`,
    ].filter((warning) => typeof warning === 'string');
  });
}
