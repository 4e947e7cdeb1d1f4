// A metric that needs a model is scored by a worker, from stored predictions. The model is a _scorer_, and its
// work on one evaluation a _scoring_.
import { z } from 'zod';
import type { ScoredExample } from '../metrics/metric.ts';
import type { ModelMetricName } from '../metrics/model-metrics.ts';
import { attemptSchema } from './attempt.ts';
import { failureSchema } from './failure.ts';
import { countSchema } from './fields.ts';
import { progressSchema } from './progress.ts';
import type { AddedSettings } from './spec.ts';
import { type Status, statusSchema } from './status.ts';

export const scoringSchema = z
  .object({
    metric: z.string(),
    status: statusSchema.describe('It is queued also while the predictions are yet to be made'),
    progress: progressSchema.nullable(),
    waitingReason: z.string().nullable(),
    error: failureSchema.nullable(),
    key: z.string().describe("Of the metric's model on this test set"),
    attempts: z.array(attemptSchema).describe('Those that worked on it, which other experiments may share'),
  })
  .meta({ id: 'Scoring' });

export const scoringFailureSchema = z.object({
  metric: z.string(),
  error: failureSchema,
  experiments: countSchema.describe('How many it befell'),
  experimentId: z.string().describe('The first of them'),
});

export type Scoring = z.infer<typeof scoringSchema>;
export type ScoringFailure = z.infer<typeof scoringFailureSchema>;

export interface PlannedScorer {
  metric: ModelMetricName;
  /** As the first cell that asked for it gave them. */
  settings: AddedSettings;
  /** That of its scores. Null, as are the next two, where only a worker can reach the model. */
  signature: string | null;
  revision: string | null;
  parameters: number | null;
}

export interface PendingScoring {
  evaluationId: number;
  examples: ScoredExample[];
}

export interface ScoredRows {
  signature: string;
  /** One for each example. */
  rows: number[][];
  seconds: number;
}

type Counts = Record<Status, number>;

/** A sweep's experiments and their added scores together, by status. */
export function allWorkOf({ progress, scorings }: { progress: Counts; scorings?: Counts }): Counts {
  const counts = { ...progress };
  for (const status of statusSchema.options) counts[status] += scorings?.[status] ?? 0;
  return counts;
}
