import { createHash } from 'node:crypto';
import { IN_SUBSET } from '../domain/results.ts';
import type { AddedRow } from '../metrics/added.ts';
import { compareMeans, compareRuns, COMPARISON_VERSION, type Run } from '../metrics/significance.ts';
import type {
  ComparedPrediction,
  ComparedPredictions,
  ComparedRun,
  ComparisonRequest,
  Tests,
} from './types.ts';

export function comparisonRequest(
  baseline: ComparedRun[],
  system: ComparedRun[],
  subset: ComparisonRequest['subset'],
  added?: string,
): ComparisonRequest {
  // An evaluation's key covers its seed. Sorting lets sweeps that list their seeds differently share a test.
  const sides = [baseline, system].map((side) =>
    side
      .map((run) => [run.evaluationKey, ...run.scores, ...(added ? [added, run.digest] : [])].join())
      .sort(),
  );
  const rows = typeof subset === 'string' ? subset : (subset?.digest ?? null);
  const key = createHash('sha256')
    .update(JSON.stringify([COMPARISON_VERSION, rows, sides]))
    .digest('hex');
  return { key, subset, baseline, system, ...(added && { added }) };
}

function isAmong(subset: ComparisonRequest['subset']): (prediction: ComparedPrediction) => boolean {
  if (subset === null) return () => true;
  if (typeof subset === 'string') return ({ flags }) => IN_SUBSET[subset](flags);
  const indexes = new Set(subset.indexes);
  return ({ index }) => indexes.has(index);
}

/** Null where the runs differ in their number of test rows. `addedRows` are by digest. */
export function computeComparison(
  { subset, added, baseline, system }: ComparisonRequest,
  predictions: ComparedPredictions,
  addedRows: Record<string, readonly AddedRow[]> = {},
): Tests | null {
  const counts = isAmong(subset);
  const load = <Value>(
    { evaluationKey, seed }: ComparedRun,
    valueOf: (row: ComparedPrediction, place: number) => Value | null,
  ): Run<Value> => {
    const stored = predictions[evaluationKey];
    const rows = typeof stored === 'string' ? (JSON.parse(stored) as ComparedPrediction[]) : stored;
    // An outcome is kept for good, so predictions that were deleted meanwhile must not give one.
    if (!rows?.length) throw new Error(`the predictions of evaluation ${evaluationKey} are missing`);
    return { seed, sentences: rows.map((row, place) => (counts(row) ? valueOf(row, place) : null)) };
  };
  const sides = <Value>(runOf: (run: ComparedRun) => Run<Value>): [Run<Value>[], Run<Value>[]] | null => {
    const [before, after] = [baseline.map(runOf), system.map(runOf)];
    const lengths = new Set([...before, ...after].map((run) => run.sentences.length));
    return lengths.size === 1 ? [before, after] : null;
  };
  if (!added) {
    const runs = sides((run) => load(run, ({ statistics }) => statistics));
    return runs && compareRuns(...runs);
  }
  // A gain is of the rows that all its runs have; a score's own interval is of all that its mean is of.
  const paired = baseline.length > 0 ? [...baseline, ...system] : [];
  const isPaired = (place: number): boolean => paired.every(({ digest }) => addedRows[digest!]![place]);
  const runs = sides((run) =>
    load(run, (_, place) => (isPaired(place) ? (addedRows[run.digest!]![place]?.[0] ?? null) : null)),
  );
  return runs && { [added]: compareMeans(...runs) };
}
