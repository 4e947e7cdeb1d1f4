import type { ScoredPrediction } from '../domain/results.ts';
import { InvalidInputError } from '../platform/errors.ts';
import { counted, whole } from '../platform/numbers.ts';

export interface Pair {
  /** In test order, from 0. */
  place: number;
  baseline: ScoredPrediction;
  system: ScoredPrediction;
}

export function referencesDiffer({ baseline, system }: Pair): boolean {
  return baseline.references.join('\n') !== system.references.join('\n');
}

/** Where one was tested on only the first of the other's rows, those are the pairs. */
export function pairUp(
  baseline: readonly ScoredPrediction[],
  system: readonly ScoredPrediction[],
): { pairs: Pair[]; warnings: string[] } {
  if (baseline.length === 0 || system.length === 0) {
    throw new InvalidInputError('both experiments need predictions before they can be compared');
  }
  const pairs = baseline
    .slice(0, system.length)
    .map((one, at) => ({ place: at, baseline: one, system: system[at]! }));
  const odd = pairs.find((pair) => pair.baseline.question !== pair.system.question);
  if (baseline.length === system.length) {
    if (!odd) return { pairs, warnings: [] };
    const row = Math.min(odd.baseline.index, odd.system.index) + 1;
    throw new InvalidInputError(`the experiments were tested on different questions, from row ${row}`);
  }
  if (odd) {
    throw new InvalidInputError(
      `the experiments were tested on different rows: ${baseline.length} and ${system.length} of them`,
    );
  }
  const longer = baseline.length > system.length ? 'baseline' : 'system';
  const warning =
    `Only the ${counted(pairs.length, 'row')} that both were tested on can be compared, so the ${longer}'s ` +
    `scores here are not its own, which are of ${whole(Math.max(baseline.length, system.length))} rows.`;
  return { pairs, warnings: [warning] };
}
