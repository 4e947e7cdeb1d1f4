// Even a valid body within its limit can take seconds to read.
import { readNumberLines } from '../../../lib/datasets/readers/rating-cells.ts';
import { ratingValuesSchema } from '../../../lib/domain/ratings.ts';
import type { SweepLabels } from '../../../lib/domain/sweep.ts';
import { checkSweep, type CheckedSweep } from '../../../lib/planning/check.ts';
import { parseJsonText, readJsonSweep, readSweepFile } from '../../../lib/planning/sweep-file.ts';
import { decodeText } from '../../../lib/platform/text.ts';
import { validate } from '../../../lib/platform/validation.ts';
import { verbalizeRequestSchema, type VerbalizeRequest } from '../../../lib/protocol/models.ts';
import { type RatingBody, ratingBodySchema } from '../../../lib/protocol/ratings.ts';
import {
  type MetricsRequest,
  metricsRequestSchema,
  sweepChangesSchema,
} from '../../../lib/protocol/sweeps.ts';
import { outcomeOf, type Outcome } from './refusals.ts';

type Body = [bytes: Uint8Array, encoding?: string];

const readJson = (...body: Body): unknown => parseJsonText(decodeText(...body));

function readRating(...body: Body): RatingBody {
  const text = decodeText(...body);
  const given = /^\s*[[{]/.test(text) ? parseJsonText(text) : readNumberLines(text);
  return Array.isArray(given)
    ? { values: validate(ratingValuesSchema, given) }
    : validate(ratingBodySchema, given);
}

export const parsers = {
  rating: readRating,
  yamlSweep: (...body: Body): CheckedSweep => checkSweep(readSweepFile(...body)),
  jsonSweep: (...body: Body): CheckedSweep => checkSweep(readJsonSweep(...body)),
  sweepChanges: (...body: Body): Partial<SweepLabels> => validate(sweepChangesSchema, readJson(...body)),
  metrics: (...body: Body): MetricsRequest => validate(metricsRequestSchema, readJson(...body)),
  verbalize: (...body: Body): VerbalizeRequest => validate(verbalizeRequestSchema, readJson(...body)),
};

export type Parsers = typeof parsers;

export function parseBody([name, ...body]: [keyof Parsers, ...Body]): Promise<Outcome> {
  return outcomeOf(() => parsers[name](...body));
}
