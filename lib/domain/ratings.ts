// A rating is a name, such as `fluency`, under which raters give numbers to one evaluation's predictions.
import { z } from 'zod';
import { METRIC_NAMES } from '../metrics/scores.ts';
import { MODEL_METRIC_NAMES } from '../metrics/model-metrics.ts';
import { firstFaults, label } from '../platform/validation.ts';
import { flagsSchema, predictionSchema, resultSchema, SUBSET_NAMES } from './results.ts';
import { ALL_SETTING_NAMES } from './spec.ts';

/** Squares and sums of anything within `size` are exact enough, and finite. */
export const RATING_LIMITS = { bytes: 50_000_000, size: 1e9, raters: 100, names: 50 } as const;

/** For ratings that do not say who gave them. Writing such again therefore replaces them. */
export const UNNAMED_RATER = 'unnamed';

const words = (text: string): string[] => text.trim().split(/\s+/);

/** A rating's name heads a column beside these, or is given where one of them could be. */
const TAKEN_NAMES: [meaning: string, names: string[]][] = [
  ['a metric', [...METRIC_NAMES, ...MODEL_METRIC_NAMES, 'sacreBleu', 'loss']],
  ['a setting', ALL_SETTING_NAMES],
  ['a sort order', words('submitted index best worst all')],
  [
    'a column',
    [
      ...[resultSchema, resultSchema.shape.diagnostics, predictionSchema, flagsSchema].flatMap(({ shape }) =>
        Object.keys(shape),
      ),
      ...SUBSET_NAMES,
      ...words(`
        id status sweep sweepId tags owner trainHash validationHash testHash modelRevision engineVersion
        evaluationKey imported submittedAt finishedAt contradicted row item output reference rater`),
    ],
  ],
  ['a part of every JavaScript object', [...Object.getOwnPropertyNames(Object.prototype), 'toJSON', 'then']],
];

const MEANINGS = new Map(
  TAKEN_NAMES.toReversed().flatMap(([meaning, names]) => names.map((name) => [name.toLowerCase(), meaning])),
);

const LONGEST_NAME = 40;

export const ratingNameSchema = z
  .string()
  .regex(/^[A-Za-z][\w-]*$/, 'must start with a letter, and hold only A to Z, digits, - and _')
  .max(LONGEST_NAME)
  .superRefine((name, context) => {
    const meaning = MEANINGS.get(name.toLowerCase());
    if (meaning) context.addIssue(`${JSON.stringify(name)} is the name of ${meaning}; choose another`);
  });

export function withSuffix(name: string, suffix: string): string {
  return name.slice(0, LONGEST_NAME - suffix.length) + suffix;
}

export const raterSchema = label(100).regex(/^\S(.*\S)?$/, 'must not start or end with a space');

export const ratingValuesSchema = z
  .array(z.number().min(-RATING_LIMITS.size).max(RATING_LIMITS.size).nullable())
  .check(firstFaults())
  .describe('One for each prediction, in test order. Null where it is not rated');

export type RatingValues = z.infer<typeof ratingValuesSchema>;

/** For each prediction, the numbers that it was given. */
export function unitsOf(raters: readonly { values: RatingValues }[]): number[][] {
  return (raters[0]?.values ?? []).map((_, at) => raters.flatMap(({ values }) => values[at] ?? []));
}
