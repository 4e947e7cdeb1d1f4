import type { Agreement } from '../metrics/agreement.ts';

/** As in tables. A tool's scale may run from 0 to 1, where two decimals would hide most differences. */
export const writeRated = (value: number): string => value.toFixed(3);

export function writeMean({ mean, interval }: { mean: number; interval: readonly number[] | null }): string {
  return writeRated(mean) + (interval ? ` [${interval.map(writeRated).join(', ')}]` : '');
}

export function writeAlpha({ interval, ordinal }: Agreement): string {
  if (interval === null || ordinal === null) return 'not defined (all ratings are equal)';
  return `${ordinal.toFixed(2)} (ordinal) and ${interval.toFixed(2)} (interval)`;
}
