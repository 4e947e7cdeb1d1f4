import { z } from 'zod';
import { experimentSchema } from '../domain/experiment.ts';
import { countSchema } from '../domain/fields.ts';
import { SETTING_NAMES, specSchema } from '../domain/spec.ts';
import { type Status, statusSchema } from '../domain/status.ts';
import { type Choices, oneOrMany } from '../domain/sweep.ts';
import { AUTOMATIC_NAMES } from '../metrics/descriptions.ts';
import { label } from '../platform/validation.ts';

/** A result must have one of the values of each parameter that is given. */
export type ResultFilter = Choices & {
  sweep?: string | string[];
  tag?: string | string[];
  status?: Status | Status[];
};

export const FILTER_NAMES = ['sweep', 'tag', 'status', ...SETTING_NAMES] as const;

export const resultFilterSchema = z.strictObject({
  sweep: oneOrMany(label(200)).describe('The id or the name of a sweep'),
  tag: oneOrMany(label(50)).describe('A tag of a sweep'),
  status: oneOrMany(statusSchema),
  ...Object.fromEntries(SETTING_NAMES.map((name) => [name, oneOrMany(specSchema.shape[name])])),
}) as unknown as z.ZodObject<{
  [Name in keyof ResultFilter]-?: z.ZodOptional<z.ZodType<ResultFilter[Name]>>;
}>;

/** A rating's name is one too. */
export const RESULT_ORDERS = ['submitted', ...AUTOMATIC_NAMES];

export const resultQuerySchema = resultFilterSchema.extend({
  sort: label(100)
    .default('submitted')
    .describe(`The newest sweep first, or the best score: ${RESULT_ORDERS.join(', ')}, or a rating's name`),
  reverse: z.boolean().default(false).describe('Results without the score stay last'),
});

export const RESULT_FORMATS = ['json', 'csv'] as const;

export const foundExperimentSchema = experimentSchema
  .extend({
    sweeps: z
      .array(z.object({ id: z.string(), name: z.string() }))
      .describe('The sweeps, of those asked for, that have this result'),
  })
  .meta({ id: 'FoundExperiment' });

export const resultRowSchema = z
  .record(z.string(), z.union([z.string(), z.number(), z.boolean(), z.null()]))
  .meta({ id: 'ResultRow' });

export const resultChoicesSchema = z
  .record(
    z.enum(FILTER_NAMES),
    z.array(z.object({ value: z.string(), label: z.string(), results: countSchema })),
  )
  .describe('For each filter, the values that find a result together with the other filters')
  .meta({ id: 'ResultChoices' });

export type FilterName = (typeof FILTER_NAMES)[number];
export type ResultQuery = z.output<typeof resultQuerySchema>;
export type ResultFormat = (typeof RESULT_FORMATS)[number];
export type FoundExperiment = z.infer<typeof foundExperimentSchema>;
export type ResultRow = z.infer<typeof resultRowSchema>;
export type ResultChoices = z.infer<typeof resultChoicesSchema>;
