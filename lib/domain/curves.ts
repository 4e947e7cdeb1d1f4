import { z } from 'zod';
import type { DatasetVersion } from './dataset.ts';
import { countSchema } from './fields.ts';
import { type SettingName, type Spec, settingsOf, specSchema } from './spec.ts';

/** A curve belongs to a training, which evaluations of any settings share. So it takes the defaults. */
export const CURVE_SETTINGS = settingsOf({ protocol: 'standard' }, ['decoding', 'scoring']);

export const curveBasisSchema = z
  .object({
    dataset: z.string(),
    part: z
      .enum(['validation', 'heldOut', 'test'])
      .describe('A whole split, or the held-out training questions'),
    variant: specSchema.shape.testVariant,
    rows: countSchema.nullable().describe('The rows scored; null where the server does not have the dataset'),
    settings: specSchema.partial().describe('Of decoding and scoring'),
    differences: specSchema
      .partial()
      .describe("The experiment's settings that keep its own scores on that part from being the curve's"),
  })
  .meta({ id: 'CurveBasis' });

export type CurveBasis = z.infer<typeof curveBasisSchema>;

/** The test split comes last, so that it stays untouched where it can. */
export function curvePartOf(
  { validationFraction }: Pick<Spec, 'validationFraction'>,
  data: DatasetVersion,
): CurveBasis['part'] {
  if (data.validation) return 'validation';
  return validationFraction > 0 ? 'heldOut' : 'test';
}

export function curveBasisOf(spec: Spec, part: CurveBasis['part'], rows: number | null): CurveBasis {
  const ofRows = part === 'test' && { testDataset: spec.dataset, testVariant: 'raw', testLimit: null };
  const differences = Object.entries({ ...ofRows, ...CURVE_SETTINGS }).flatMap(([name, value]) => {
    const own = spec[name as SettingName];
    return own === value ? [] : [[name, own]];
  });
  return {
    dataset: spec.dataset,
    part,
    variant: part === 'test' ? 'raw' : spec.trainVariant,
    rows,
    settings: CURVE_SETTINGS,
    differences: Object.fromEntries(differences) as CurveBasis['differences'],
  };
}
