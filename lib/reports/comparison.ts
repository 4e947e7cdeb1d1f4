import { createHash } from 'node:crypto';
import { IN_SUBSET } from '../domain/results.ts';
import { compareRuns, COMPARISON_VERSION, type Comparison, type Run } from '../metrics/significance.ts';
import type { ComparedPrediction, ComparedPredictions, ComparedRun, ComparisonRequest } from './types.ts';

export function comparisonRequest(
  baseline: ComparedRun[],
  system: ComparedRun[],
  subset: ComparisonRequest['subset'],
): ComparisonRequest {
  // An evaluation's key covers its seed. Sorting lets sweeps that list their seeds differently share a test.
  const sides = [baseline, system].map((side) =>
    side.map((run) => [run.evaluationKey, ...run.scores].join()).sort(),
  );
  const rows = typeof subset === 'string' ? subset : (subset?.digest ?? null);
  const key = createHash('sha256')
    .update(JSON.stringify([COMPARISON_VERSION, rows, sides]))
    .digest('hex');
  return { key, subset, baseline, system };
}

function isAmong(subset: ComparisonRequest['subset']): (prediction: ComparedPrediction) => boolean {
  if (subset === null) return () => true;
  if (typeof subset === 'string') return ({ flags }) => IN_SUBSET[subset](flags);
  const indexes = new Set(subset.indexes);
  return ({ index }) => indexes.has(index);
}

/** Null where the runs differ in their number of test rows. */
export function computeComparison(
  { subset, baseline, system }: ComparisonRequest,
  predictions: ComparedPredictions,
): Comparison | null {
  const counts = isAmong(subset);
  const load = ({ evaluationKey, seed }: ComparedRun): Run => {
    const stored = predictions[evaluationKey];
    const rows = typeof stored === 'string' ? (JSON.parse(stored) as ComparedPrediction[]) : stored;
    // An outcome is kept for good, so predictions that were deleted meanwhile must not give one.
    if (!rows?.length) throw new Error(`the predictions of evaluation ${evaluationKey} are missing`);
    return {
      seed,
      sentences: rows.map((row) => (counts(row) ? row.statistics : null)),
    };
  };
  const [before, after] = [baseline.map(load), system.map(load)];
  const lengths = new Set([...before, ...after].map((run) => run.sentences.length));
  return lengths.size === 1 ? compareRuns(before, after) : null;
}
