// Scores beyond the five: those of a model, and ratings. Each is the mean of one number for each row.
import { describeScore, isModelMetric } from './descriptions.ts';
import type { RatingFacts, Score } from './scores.ts';
import { criticalT } from './student-t.ts';
import { mean, variance } from './summary.ts';

/** The row's score first. Then any further numbers of the model that gave it. */
export type AddedRow = readonly number[] | null;

/** What holds for a score over any of its rows. */
export interface AddedFacts {
  name: string;
  /** Scores are mixed and compared only where this is the same. */
  signature: string;
  rating?: RatingFacts;
}

export interface AddedColumn extends AddedFacts {
  /** One for each prediction, in test order. Null where a row is not rated. */
  rows: readonly AddedRow[];
}

export { isModelMetric };

/** The settings by which an experiment asks for the metrics of models. */
interface Asked {
  metrics: readonly string[];
  bertScoreModel: string;
  bertScoreLayer: number | null;
}

/** The way to compute `name` that these settings ask for. */
export function variantOf(name: string, settings: Omit<Asked, 'metrics'>): string {
  return name === 'bertScore' ? `${settings.bertScoreModel}|${settings.bertScoreLayer ?? ''}` : '';
}

/** Experiments share an evaluation. Each shows all its ratings, but only the model metrics that it asks for. */
export function isShown({ name, variant }: { name: string; variant: string }, spec: Asked): boolean {
  return !isModelMetric(name) || (spec.metrics.includes(name) && variant === variantOf(name, spec));
}

function intervalOfMean(values: readonly number[]): [number, number] {
  const half = criticalT(0.05, values.length - 1) * Math.sqrt(variance(values) / values.length);
  return [mean(values) - half, mean(values) + half];
}

/** Null where none of the rows has it. */
export function scoreOfRows(
  { name, signature, rating }: AddedFacts,
  rows: readonly AddedRow[],
): Score | null {
  const values = rows.flatMap((row) => row?.[0] ?? []);
  if (values.length === 0) return null;
  const flagged = Object.entries(describeScore(name).flags ?? {}).map(([flag, holds]) => [
    flag,
    rows.filter((row) => row && holds(row)).length,
  ]);
  return {
    score: mean(values),
    signature,
    rows: values.length,
    // Rows that all agree tell nothing of the spread, and an interval of no width would claim certainty.
    ...(new Set(values).size > 1 && { interval: intervalOfMean(values) }),
    ...(flagged.length > 0 && { flagged: Object.fromEntries(flagged) }),
    ...(rating && { rating }),
  };
}

export function factsOf(name: string, { signature, rating }: Score): AddedFacts {
  return { name, signature, ...(rating && { rating }) };
}

/** The scores of the predictions at these places in test order. */
export function scoresAt(columns: readonly AddedColumn[], places: readonly number[]): Record<string, Score> {
  return Object.fromEntries(
    columns.flatMap((column) => {
      const score = scoreOfRows(
        column,
        places.map((place) => column.rows[place] ?? null),
      );
      return score ? [[column.name, score]] : [];
    }),
  );
}
