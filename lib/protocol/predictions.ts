import { z } from 'zod';
import { type PredictionFlags, flagsSchema, predictionSchema } from '../domain/results.ts';
import { SCORE_FLAG_NAMES, SCORE_FLAGS, type ScoreFlag } from '../metrics/descriptions.ts';
import { label } from '../platform/validation.ts';
import { pageQuerySchema } from './common.ts';

export const MAX_ROW = 2_147_483_647;

/** The score that each prediction is stored with, and that a list goes by unless another is named. */
export const STORED_SCORE = 'sentenceBleu';

const rowSchema = z.int().min(1).max(MAX_ROW);

const scoreFlags = Object.fromEntries(
  SCORE_FLAG_NAMES.map((flag) => [
    flag,
    z.boolean().optional().describe(`Only with the score ${SCORE_FLAGS[flag]}`),
  ]),
) as Record<ScoreFlag, z.ZodOptional<z.ZodBoolean>>;

/** As it is served. What is stored has only the `index`, and nothing that an added score gives. */
export const numberedPredictionSchema = z
  .object({
    row: rowSchema.describe('Its row of the test split, from 1'),
    ...predictionSchema.shape,
    flags: flagsSchema.extend(scoreFlags),
    scores: z
      .record(z.string(), z.number())
      .optional()
      .describe('Its own value of each score beyond the five, and of the one that the list is sorted by'),
    details: z
      .record(z.string(), z.record(z.string(), z.number()))
      .optional()
      .describe("By score, what lies behind that value, such as entailment's three probabilities"),
  })
  .meta({ id: 'Prediction' });

const flagFilters = Object.fromEntries(
  flagsSchema.keyof().options.map((name) => [name, z.boolean().optional()]),
) as Record<keyof PredictionFlags, z.ZodOptional<z.ZodBoolean>>;

export const predictionFilterSchema = z.strictObject({
  row: rowSchema.optional().describe('Only this row of the test split, from 1'),
  search: label(200)
    .optional()
    .describe('Text in the question, the answer, the hypothesis or a reference, in any case'),
  stopReason: predictionSchema.shape.stopReason.optional(),
  ...flagFilters,
  ...scoreFlags,
});

export const predictionQuerySchema = pageQuerySchema.extend({
  sort: z.enum(['index', 'best', 'worst']).default('index').describe('best and worst go by the metric'),
  metric: label(100)
    .optional()
    .describe('Any score of the experiment; sentenceBleu, if left out. Rows without it come last'),
  ...predictionFilterSchema.shape,
});

export type NumberedPrediction = z.infer<typeof numberedPredictionSchema>;
export type PredictionFilter = z.output<typeof predictionFilterSchema>;
export type PredictionQuery = z.output<typeof predictionQuerySchema>;
