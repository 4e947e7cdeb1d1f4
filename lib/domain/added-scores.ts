// How scores beyond the five join a result.
import { isShown } from '../metrics/added.ts';
import type { Score, Scores } from '../metrics/scores.ts';
import { type EvaluationResult, SUBSET_NAMES, type SubsetName } from './results.ts';
import type { AddedSettings } from './spec.ts';

export interface AddedSummary {
  whole: Score;
  /** Null where no row of the subset has the score. */
  subsets: Record<SubsetName, Score | null>;
}

export interface StoredSummary {
  name: string;
  variant: string;
  summary: AddedSummary;
}

/** Changes the scores on the whole test set and on each subset alike. */
export function mapScores(
  result: EvaluationResult,
  change: (scores: Scores, subset: SubsetName | null) => Scores,
): EvaluationResult {
  const subsets = { ...result.subsets };
  for (const name of SUBSET_NAMES) {
    const { rows, scores } = subsets[name];
    subsets[name] = { rows, scores: scores && change(scores, name) };
  }
  return { ...result, scores: change(result.scores, null), subsets };
}

/** By name, those that the experiment with this spec shows, on the whole test set. */
export function shownScores(stored: readonly StoredSummary[], spec: AddedSettings): Record<string, Score> {
  return Object.fromEntries(
    stored.filter((one) => isShown(one, spec)).map(({ name, summary }) => [name, summary.whole]),
  );
}

/** An evaluation's result as the experiment with this spec shows it. */
export function withAddedScores(
  result: EvaluationResult | null,
  stored: readonly StoredSummary[] | null,
  spec: AddedSettings,
): EvaluationResult | null {
  const shown = stored?.filter((one) => isShown(one, spec));
  if (!result || !shown?.length) return result;
  return mapScores(result, (scores, subset) => {
    const all = { ...scores };
    for (const { name, summary } of shown) {
      const score = subset ? summary.subsets[subset] : summary.whole;
      if (score) all[name] = score;
    }
    return all;
  });
}
