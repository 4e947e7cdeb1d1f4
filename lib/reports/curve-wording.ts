import type { CurveBasis } from '../domain/curves.ts';
import { settingsOf } from '../domain/spec.ts';
import { definitionOf, type MetricName } from '../metrics/scores.ts';
import { counted } from '../platform/numbers.ts';

const PARTS = {
  test: 'the whole test split',
  validation: 'the whole validation split',
  heldOut: 'the questions held out of the training split',
};

function listed(settings: CurveBasis['settings']): string {
  return Object.entries(settings)
    .map(([name, value]) => `${name}=${String(value)}`)
    .join(', ');
}

/** By the curve's settings, which need not be its experiment's. */
export function curveLabel(metric: MetricName, { settings }: CurveBasis): string {
  return definitionOf(metric).label(settingsOf(settings, ['scoring']));
}

export function describeCurveBasis({ dataset, part, variant, rows, settings }: CurveBasis): string {
  const details = [rows !== null && counted(rows, 'row'), variant !== 'raw' && variant].filter(Boolean);
  const size = details.length > 0 ? ` (${details.join(', ')})` : '';
  return `Scored on ${PARTS[part]} of ${dataset}${size}, under the standard protocol: ${listed(settings)}.`;
}

/** Null where the experiment is scored as its curve is. */
export function curveWarning({ part, differences }: CurveBasis): string | null {
  if (Object.keys(differences).length === 0) return null;
  const scores = part === 'test' ? 'scores' : 'validation scores';
  return `This experiment has ${listed(differences)}, so its ${scores} need not lie on this curve.`;
}
