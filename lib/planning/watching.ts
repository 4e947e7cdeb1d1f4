import { curvePartOf } from '../domain/curves.ts';
import type { DatasetVersion } from '../domain/dataset.ts';
import { type Objection, type Spec, trainsNothing } from '../domain/spec.ts';

/** Without validation data they would choose by the test set. A cell that trains nothing has no choice to make. */
export function objectionsToWatching(spec: Spec, training: DatasetVersion): Objection[] {
  if (trainsNothing(spec) || curvePartOf(spec, training) !== 'test') return [];
  return (['keepBest', 'patience'] as const)
    .filter((setting) => spec[setting] !== null)
    .map((setting) => ({
      setting,
      message:
        `${setting} reads validation data only, and "${spec.dataset}" has no validation split; ` +
        'set validationFraction, such as 0.1, to hold out training questions',
    }));
}
