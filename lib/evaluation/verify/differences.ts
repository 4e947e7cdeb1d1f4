import type { EvaluationResult, ScoredPrediction } from '../../domain/results.ts';
import { METRIC_NAMES, type Scores } from '../../metrics/scores.ts';
import { storableText } from '../../platform/storable.ts';
import type { Difference, Gap, RowDifference } from './check.ts';

/** Another processor may round a logarithm otherwise. */
const TOLERANCE = 1e-9;

const ADDED = 'it was added by a model or by ratings, and is not worked out again';

function isSame(stored: unknown, found: unknown): boolean {
  if (Array.isArray(stored) && Array.isArray(found))
    return stored.length === found.length && stored.every((item, at) => isSame(item, found[at]));
  if (typeof stored === 'number' && typeof found === 'number') return Math.abs(found - stored) <= TOLERANCE;
  return stored === (typeof found === 'string' ? storableText(found) : found);
}

const hasFields = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export class Comparer {
  /** A result may be older or newer than a metric. */
  private readonly passedOver: string[];
  readonly gaps: Gap[];

  constructor(scores: Scores) {
    const unknown = Object.keys(scores).filter((name) => !METRIC_NAMES.some((known) => known === name));
    this.passedOver = [...unknown, ...METRIC_NAMES.filter((name) => !(name in scores))];
    this.gaps = unknown.map((name) => ({
      what: name,
      reason: scores[name as keyof Scores]?.digest ? ADDED : 'this release has no such metric',
    }));
  }

  /** Field by field, and a list as a whole. */
  values(field: string, stored: unknown = null, found: unknown = null): Difference[] {
    if (hasFields(stored) && hasFields(found)) {
      // Only among metrics, since ratings may be named as any other field is.
      const isByMetric = METRIC_NAMES.some((name) => name in found);
      return [...new Set([...Object.keys(found), ...Object.keys(stored)])]
        .filter((name) => !isByMetric || !this.passedOver.includes(name))
        .flatMap((name) => this.values(`${field}.${name}`, stored[name], found[name]));
    }
    if (isSame(stored, found)) return [];
    const areNumbers = typeof stored === 'number' && typeof found === 'number';
    return [{ field, stored, found, ...(areNumbers && { by: found - stored }) }];
  }

  results(
    stored: EvaluationResult,
    found: EvaluationResult,
    ...fields: (keyof EvaluationResult)[]
  ): Difference[] {
    return fields.flatMap((field) => this.values(field, stored[field], found[field]));
  }

  /** Of the rows that both have. */
  rows<Row extends Pick<ScoredPrediction, 'index'>>(
    stored: readonly Row[],
    found: readonly Row[],
    ...fields: (keyof Row & string)[]
  ): RowDifference[] {
    const storedAt = new Map(stored.map((one) => [one.index, one]));
    return found.flatMap((one) => {
      const twin = storedAt.get(one.index);
      const differences = twin ? fields.flatMap((field) => this.values(field, twin[field], one[field])) : [];
      return differences.map((difference) => ({ row: one.index + 1, ...difference }));
    });
  }
}
