import { z } from 'zod';
import { type PredictionFlags, flagsSchema, predictionSchema } from '../domain/results.ts';
import { label } from '../platform/validation.ts';
import { pageQuerySchema } from './common.ts';

export const MAX_ROW = 2_147_483_647;

const rowSchema = z.int().min(1).max(MAX_ROW);

/** As it is served. What is stored has only the `index`. */
export const numberedPredictionSchema = z
  .object({ row: rowSchema.describe('Its row of the test split, from 1'), ...predictionSchema.shape })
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
});

export const predictionQuerySchema = pageQuerySchema.extend({
  sort: z.enum(['index', 'best', 'worst']).default('index').describe('best and worst go by sentence BLEU'),
  ...predictionFilterSchema.shape,
});

export type NumberedPrediction = z.infer<typeof numberedPredictionSchema>;
export type PredictionFilter = z.output<typeof predictionFilterSchema>;
export type PredictionQuery = z.output<typeof predictionQuerySchema>;
