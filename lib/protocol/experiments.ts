import { z } from 'zod';
import { curveBasisSchema } from '../domain/curves.ts';
import { timeSchema } from '../domain/fields.ts';
import { curvePointSchema } from '../domain/results.ts';
import { MODEL_METRIC_NAMES } from '../metrics/model-metrics.ts';
import { pageQuerySchema } from './common.ts';

export const curvesSchema = z
  .object({
    loss: z.array(z.object({ step: z.int(), loss: z.number().nullable() })),
    scores: z.array(curvePointSchema),
    basis: curveBasisSchema.nullable().describe('What the scores are scores of; null while there are none'),
    keptEpoch: z.int().optional().describe('With keepBest or patience: the epoch that the weights are of'),
  })
  .meta({ id: 'Curves' });

export const logLineSchema = z
  .object({ id: z.int(), attempt: z.int(), at: timeSchema, level: z.string(), message: z.string() })
  .meta({ id: 'LogLine' });

const rowNumber = z.int().min(0).max(2_147_483_647);

export const logQuerySchema = pageQuerySchema.extend({
  attempt: rowNumber.optional().describe('The number of one attempt'),
  metric: z
    .enum(MODEL_METRIC_NAMES)
    .optional()
    .describe("The log of this metric's scoring, in place of the training's"),
  after: rowNumber.optional().describe('Only lines with a greater id, to follow a growing log'),
});

export type Curves = z.infer<typeof curvesSchema>;
export type LogLine = z.infer<typeof logLineSchema>;
export type LogQuery = z.output<typeof logQuerySchema>;
