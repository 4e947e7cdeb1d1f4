import { z } from 'zod';
import { attemptSchema, trainingSummarySchema } from './attempt.ts';
import { datasetVersionSchema } from './dataset.ts';
import { failureSchema } from './failure.ts';
import { progressSchema } from './progress.ts';
import { resultSchema } from './results.ts';
import { scoringSchema } from './scoring.ts';
import { specSchema } from './spec.ts';
import { statusSchema } from './status.ts';

const { shape: result } = resultSchema;

export const experimentSchema = z
  .object({
    id: z.string(),
    sweepId: z.string(),
    status: statusSchema,
    spec: specSchema,
    scores: result.scores.nullable(),
    warnings: result.warnings.unwrap().describe('Why the predictions behind the scores look mistaken'),
    rows: result.rows.nullable(),
    leakedQuestions: result.leakedQuestions.nullable(),
    diagnostics: result.diagnostics.nullable(),
    subsets: result.subsets.nullable(),
    validation: result.validation,
    training: trainingSummarySchema.nullable(),
    progress: progressSchema.nullable(),
    waitingReason: z.string().nullable(),
    attempts: z.array(attemptSchema).describe('Those of its training, which other experiments may share'),
    error: failureSchema.nullable(),
    scorings: z.array(scoringSchema).describe('The work on each of its `metrics`, which follows its own'),
    provenance: z.object({
      trainingKey: z.string(),
      evaluationKey: z.string(),
      trainData: datasetVersionSchema,
      validationData: datasetVersionSchema.optional().describe('Where a validation split is scored'),
      testData: datasetVersionSchema,
      modelRevision: z.string().nullable(),
      engineVersion: z.int(),
      codeVersion: z.string().nullable(),
      device: z.string().nullable(),
      engine: z.string().nullable(),
      endpoint: result.endpoint,
      imported: z.boolean().describe('The result came in an archive, and was not computed here'),
    }),
  })
  .meta({ id: 'Experiment' });

export type Experiment = z.infer<typeof experimentSchema>;
