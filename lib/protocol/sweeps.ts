import { z } from 'zod';
import { countSchema, timeSchema } from '../domain/fields.ts';
import { outlookSchema } from '../domain/progress.ts';
import { scoringFailureSchema } from '../domain/scoring.ts';
import { specSchema } from '../domain/spec.ts';
import { statusSchema } from '../domain/status.ts';
import { sweepCountsSchema, sweepLabelsSchema, tagSchema } from '../domain/sweep.ts';
import { pageQuerySchema } from './common.ts';

export const sweepSummarySchema = z
  .object({
    id: z.string(),
    name: z.string(),
    tags: z.array(z.string()),
    note: z.string().nullable(),
    status: statusSchema,
    counts: sweepCountsSchema,
    progress: z.record(statusSchema, countSchema).describe('Experiments by status'),
    scorings: z
      .record(statusSchema, countSchema)
      .optional()
      .describe("The scores that its cells' `metrics` ask for, by status, where there are any"),
    owner: z.string(),
    priority: z.int(),
    warnings: z.array(z.string()),
    createdAt: timeSchema,
    finishedAt: timeSchema.nullable(),
  })
  .meta({ id: 'SweepSummary' });

export const sweepStateSchema = sweepSummarySchema
  .extend({
    definition: z.unknown().describe('The sweep as it was submitted'),
    ...outlookSchema.shape,
    waitingReason: z.string().nullable().describe('Why no worker takes some of its jobs'),
    scoringFailures: z.array(scoringFailureSchema).optional().describe('Why scores failed, where any did'),
    lastEventId: z.string().describe('Events after this one are newer than this answer'),
  })
  .meta({ id: 'Sweep' });

const importedDatasetSchema = z.object({
  name: z.string(),
  outcome: z
    .enum(['registered', 'present', 'taken'])
    .describe('The name was free, had these very rows, or has other rows and keeps them'),
});

export const importedSweepSchema = sweepStateSchema
  .extend({
    datasets: z.array(importedDatasetSchema).describe('The uploaded datasets that came with it'),
    notes: z
      .array(z.string())
      .optional()
      .describe('What became of ratings and scores that could not simply be added'),
    merged: z
      .boolean()
      .optional()
      .describe('The sweep was here already, and has only gained ratings or scores'),
  })
  .meta({ id: 'ImportedSweep' });

export const dryRunSchema = z
  .object({
    id: z.null(),
    name: z.string(),
    status: z.literal('planned'),
    counts: sweepCountsSchema,
    warnings: z.array(z.string()),
    secondsLeft: z.number().nullable(),
    requests: countSchema.optional().describe('The most that it would send to endpoints, retries apart'),
    unfinishedSweepId: z
      .string()
      .nullable()
      .describe('An unfinished sweep of the caller with these very cells'),
    cells: z.array(
      z.object({
        spec: specSchema,
        trainingKey: z.string(),
        evaluationKey: z.string(),
        reused: z.boolean().describe('Its training exists already'),
        finished: z.boolean().describe('Its scores exist already'),
        inheritedEpochs: countSchema.describe('Those that its training takes over from a shorter one'),
      }),
    ),
  })
  .meta({ id: 'DryRun' });

export const statusQuerySchema = pageQuerySchema.extend({ status: statusSchema.optional() });

export const sweepQuerySchema = statusQuerySchema.extend({
  tag: tagSchema.optional().describe('Only sweeps with this tag'),
});

export const sweepChangesSchema = sweepLabelsSchema
  .partial()
  .meta({ id: 'SweepChanges', description: 'What is given takes the place of what was there' });

export const metricsRequestSchema = specSchema
  .pick({ bertScoreModel: true, bertScoreLayer: true })
  .partial()
  .extend({ metrics: specSchema.shape.metrics.min(1) })
  .meta({ id: 'MetricsRequest' });

export type MetricsRequest = z.infer<typeof metricsRequestSchema>;
export type SweepQuery = z.output<typeof sweepQuerySchema>;
export type SweepSummary = z.infer<typeof sweepSummarySchema>;
export type SweepState = z.infer<typeof sweepStateSchema>;
export type DryRun = z.infer<typeof dryRunSchema>;
export type StatusQuery = z.output<typeof statusQuerySchema>;
export type ImportedDataset = z.infer<typeof importedDatasetSchema>;
export type ImportedSweep = z.infer<typeof importedSweepSchema>;
