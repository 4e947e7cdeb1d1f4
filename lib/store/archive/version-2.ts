/**
 * Version 2 adds a validation split, a result's warnings, and further lines for a dataset, because one line cannot
 * hold the largest. An archive that needs none of them is still written as version 1, which every release reads.
 */
import { z } from 'zod';
import * as first from './version-1.ts';

/** More bytes of the dataset before it, in base64. */
const piece = z.object({ type: z.literal('piece'), content: z.string() });

const data = first.data.extend({ validation: z.string().optional() });

const training = first.training.extend({ data });

const evaluation = first.evaluation.extend({
  data,
  validationData: data.optional(),
  result: first.evaluation.shape.result
    .unwrap()
    .extend({ warnings: z.array(z.string()).optional() })
    .nullable(),
});

export const newRecords = [training, evaluation, piece] as const;
