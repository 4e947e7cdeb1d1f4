import type { PlannedTraining } from '../domain/plan.ts';

/**
 * By key, the epochs that each of these trainings takes over from the next shorter one of its lineage. None of them
 * has been trained yet.
 */
export function inheritedEpochs(trainings: readonly PlannedTraining[]): Map<string, number> {
  const reached = new Map<string, number>();
  const inherited = new Map<string, number>();
  const shortestFirst = trainings.toSorted((a, b) => a.settings.epochs - b.settings.epochs);
  for (const { key, lineage, settings } of shortestFirst) {
    if (inherited.has(key)) continue;
    inherited.set(key, reached.get(lineage ?? key) ?? 0);
    reached.set(lineage ?? key, settings.epochs);
  }
  return inherited;
}
