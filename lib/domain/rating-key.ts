import { z } from 'zod';
import { ratingNameSchema } from './ratings.ts';

export const KEY_FORMAT = 'verbalab-rating-key';

const itemSchema = z.object({
  id: z.string(),
  /** Of the test split, from 1. */
  row: z.int().min(1),
  question: z.string(),
  /** As the sheet shows it. */
  output: z.string(),
  /** All that wrote it. */
  experiments: z.array(z.string()).min(1),
});

/** What a blind sheet keeps from its raters: whose output each item is. */
export const ratingKeySchema = z.object({
  format: z.literal(KEY_FORMAT),
  version: z.literal(1),
  names: z.array(ratingNameSchema).min(1),
  scale: z.tuple([z.number(), z.number()]),
  seed: z.int(),
  /** The outputs are shown in lower case. */
  lowered: z.boolean(),
  items: z.array(itemSchema).min(1),
});

export type RatingKey = z.infer<typeof ratingKeySchema>;
export type SheetItem = z.infer<typeof itemSchema>;
