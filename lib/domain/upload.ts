import { z } from 'zod';
import { countSchema } from './fields.ts';
import type { Role } from './roles.ts';

export const UPLOADED_PREFIX = 'uploaded:';

/** Predictions made elsewhere for one test split. A sweep names them as the model `uploaded:SYSTEM`. */
export const uploadedPredictionsSchema = z
  .object({
    model: z.string().describe('What a sweep calls these predictions'),
    system: z.string(),
    dataset: z.string().describe('As the upload named it, with its pin if it had one'),
    seed: z.int().nullable().describe('Null for a system that has one output, whatever the seed'),
    rows: countSchema,
    hash: z.string(),
    testHash: z.string().describe('Of the test split that they answer'),
    owner: z.string().nullable().describe('Of the system; null for one that is open to all'),
    warnings: z.array(z.string()).describe('Why the predictions look mistaken; they are scored all the same'),
  })
  .meta({ id: 'UploadedPredictions' });

export type UploadedPredictions = z.infer<typeof uploadedPredictionsSchema>;

type Named = Pick<UploadedPredictions, 'model' | 'dataset' | 'seed'>;

export function nameOfUpload({ model, dataset, seed }: Named): string {
  return `${model} on ${dataset}${seed === null ? '' : `, seed ${seed}`}`;
}

/** A warning as it is given among those of other systems. */
export function aboutUpload(upload: Named, warning: string): string {
  return `${nameOfUpload(upload)}: ${warning}`;
}

/** A name that is open to all takes uploads from anyone, but what nobody owns is only an admin's to delete. */
export const roleToDelete = (owner: string | null): Role => (owner === null ? 'admin' : 'write');

export function isUploaded(model: string): boolean {
  return model.startsWith(UPLOADED_PREFIX);
}
