import type { Status } from '../domain/status.ts';
import { hasMoreScores, withScoresOf } from './added-scores.ts';
import { groupBy, varyingIn } from './conditions.ts';
import type { ReportExperiment } from './types.ts';

const PROGRESS: readonly Status[] = ['cancelled', 'failed', 'queued', 'running', 'succeeded'];

export function isFurther(one: ReportExperiment, other: ReportExperiment): boolean {
  return one.status !== other.status && PROGRESS.indexOf(one.status) > PROGRESS.indexOf(other.status);
}

/**
 * A result stays with the sweep that had it first, unless a later one has more scores of it. One that was computed
 * anew, as for a validation split, wins.
 */
function supersedes(later: ReportExperiment, earlier: ReportExperiment): boolean {
  if (later.status !== earlier.status) return isFurther(later, earlier);
  return later.evaluationKey !== earlier.evaluationKey || hasMoreScores(later, earlier);
}

/** Experiments of several sweeps with equal settings count once, or a seed would pass for two. */
export function withoutRepeats(experiments: readonly ReportExperiment[]): {
  experiments: ReportExperiment[];
  /** Finished results that a newer one took the place of. */
  superseded: number;
} {
  let superseded = 0;
  const kept = groupBy(experiments, varyingIn(experiments)).map((same) => {
    if (same.length === 1) return same[0];
    const results = new Set(same.filter(({ result }) => result).map(({ evaluationKey }) => evaluationKey));
    superseded += Math.max(0, results.size - 1);
    const chosen = same.reduce((best, later) => (supersedes(later, best) ? later : best));
    return same.reduce(withScoresOf, chosen);
  });
  return { experiments: kept, superseded };
}
