import { z } from 'zod';
import { countSchema, timeSchema } from '../domain/fields.ts';
import { raterSchema, ratingValuesSchema, UNNAMED_RATER } from '../domain/ratings.ts';

const better = z.enum(['higher', 'lower']);

export const ratingOptionsSchema = z.strictObject({
  rater: raterSchema.optional().describe(`Who or what gave these numbers. The default is ${UNNAMED_RATER}`),
  better: better.optional().describe('Left out, it stays as it is; at first, higher'),
  modelLabelled: z
    .boolean()
    .optional()
    .describe('A model gave them, not people. Left out, it stays as it is'),
});

export const ratingBodySchema = ratingOptionsSchema.extend({ values: ratingValuesSchema });

const alpha = z.number().nullable();

const ofRaterSchema = z.object({
  rater: z.string(),
  rows: countSchema.describe('Those that this rater has rated'),
  mean: z.number(),
  lowest: z.number(),
  highest: z.number(),
  imported: z.boolean().describe('They came in an archive'),
  updatedAt: timeSchema,
});

export const ratingSchema = z
  .object({
    name: z.string(),
    owner: z.string(),
    better,
    modelLabelled: z.boolean(),
    rows: countSchema.describe('Those that anyone has rated'),
    mean: z.number().describe("Over those rows, of each row's mean over its raters"),
    interval: z.tuple([z.number(), z.number()]).nullable().describe('95%. Null unless the rows differ'),
    agreement: z
      .object({ units: countSchema.describe('Rows with several raters'), interval: alpha, ordinal: alpha })
      .describe("Krippendorff's alpha over this experiment's rows alone. Null where it is not defined"),
    raters: z.array(ofRaterSchema),
  })
  .meta({ id: 'Rating' });

export const ratingWithValuesSchema = ratingSchema
  .extend({ raters: z.array(ofRaterSchema.extend({ values: ratingValuesSchema })) })
  .meta({ id: 'RatingWithValues' });

export const storedRatingSchema = ratingSchema
  .extend({ warnings: z.array(z.string()) })
  .meta({ id: 'StoredRating' });

export type RatingOptions = z.infer<typeof ratingOptionsSchema>;
export type RatingBody = z.infer<typeof ratingBodySchema>;
export type Rating = z.infer<typeof ratingSchema>;
export type RatingWithValues = z.infer<typeof ratingWithValuesSchema>;
export type StoredRating = z.infer<typeof storedRatingSchema>;
