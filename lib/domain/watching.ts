// What `keepBest` and `patience` make of a curve.
import { definitionOf } from '../metrics/scores.ts';
import type { CurvePoint } from './results.ts';
import type { Spec } from './spec.ts';

type Watch = Pick<Spec, 'keepBest' | 'patience'>;

/** What counts as a gain. Null for a run that takes no decision from its curve. */
export function watchedBy({ keepBest, patience }: Watch): Spec['keepBest'] {
  return keepBest ?? (patience ? 'loss' : null);
}

/** Null for a run with no curve. */
export function epochsBetweenPoints(settings: Watch & Pick<Spec, 'evalEvery'>): number | null {
  return settings.evalEvery ?? (watchedBy(settings) ? 1 : null);
}

/** The earliest among equals. */
export function bestOf(points: readonly CurvePoint[], settings: Watch): CurvePoint | undefined {
  const watched = watchedBy(settings)!;
  const merit = ({ loss, scores }: CurvePoint): number => {
    if (watched === 'loss') return -loss!;
    return scores[watched]!.score * (definitionOf(watched).better === 'lower' ? -1 : 1);
  };
  return points.reduce((best, point) => (merit(point) > merit(best!) ? point : best), points[0]);
}

export function isOutOfPatience(points: readonly CurvePoint[], settings: Watch): boolean {
  if (!settings.patience || points.length === 0) return false;
  return points.length - 1 - points.indexOf(bestOf(points, settings)!) >= settings.patience;
}
