import { z } from 'zod';
import { type PredictionFlags, flagsSchema, predictionSchema } from '../domain/results.ts';
import { label } from '../platform/validation.ts';
import { pageQuerySchema } from './common.ts';

const flagFilters = Object.fromEntries(
  flagsSchema.keyof().options.map((name) => [name, z.boolean().optional()]),
) as Record<keyof PredictionFlags, z.ZodOptional<z.ZodBoolean>>;

export const predictionQuerySchema = pageQuerySchema.extend({
  sort: z.enum(['index', 'best', 'worst']).default('index').describe('best and worst go by sentence BLEU'),
  search: label(200).optional().describe('Text in the question, the answer or the hypothesis'),
  stopReason: predictionSchema.shape.stopReason.optional(),
  ...flagFilters,
});

export type PredictionFilter = Omit<PredictionQuery, 'limit' | 'cursor'>;
export type PredictionQuery = z.output<typeof predictionQuerySchema>;
