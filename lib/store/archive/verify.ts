import { z } from 'zod';
import { unpackRows } from '../../datasets/pack.ts';
import { unpackColumns } from '../../datasets/pack-columns.ts';
import { splitStatistics } from '../../datasets/statistics.ts';
import type { Scored } from '../../domain/attempt.ts';
import { type ColumnStatistics, rowSchema, type SplitStatistics } from '../../domain/dataset.ts';
import { RATING_LIMITS, raterSchema, ratingNameSchema, ratingValuesSchema } from '../../domain/ratings.ts';
import { completeSpec } from '../../domain/spec.ts';
import { scorePredictions } from '../../evaluation/score-outputs.ts';
import { MODEL_METRIC_NAMES } from '../../metrics/model-metrics.ts';
import { unpackPrompt } from '../../models/prompts/given.ts';
import { messageOf } from '../../platform/errors.ts';
import { label } from '../../platform/validation.ts';
import type { ColumnsPart, DatasetPart, EvaluationPart } from './parts.ts';
import { damaged } from './read.ts';

/** Another processor may round a logarithm otherwise. */
const TOLERANCE = 1e-9;

/** Throws unless these are the rows that the hash names. Their statistics are counted, not taken on trust. */
export function verifyDataset({ hash, pieces }: DatasetPart): SplitStatistics {
  try {
    const rows = unpackRows(Buffer.concat(pieces), hash);
    const odd = rows.findIndex((row) => !rowSchema.safeParse(row).success);
    if (odd >= 0) throw new Error(`line ${odd + 1} is not a row`);
    return splitStatistics(rows);
  } catch (error) {
    throw damaged(`the dataset with the hash ${hash} cannot be read: ${messageOf(error)}`);
  }
}

export function verifyColumns({ hash, pieces }: ColumnsPart): Promise<ColumnStatistics> {
  return unpackColumns(Buffer.concat(pieces), hash).catch((error: unknown) => {
    throw damaged(`the columns with the hash ${hash} cannot be read: ${messageOf(error)}`);
  });
}

interface Difference {
  path: string[];
  archived: unknown;
  computed: unknown;
}

const hasFields = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null;

/** A field that only one side has is passed over: it is a metric that the other's release lacks. */
function firstDifference(archived: unknown, computed: unknown): Difference | null {
  if (hasFields(archived) && hasFields(computed) && archived.length === computed.length) {
    for (const name of Object.keys(computed)) {
      const difference = name in archived && firstDifference(archived[name], computed[name]);
      if (difference) return { ...difference, path: [name, ...difference.path] };
    }
    return null;
  }
  const isClose =
    typeof archived === 'number' &&
    typeof computed === 'number' &&
    Math.abs(archived - computed) <= TOLERANCE;
  return isClose || archived === computed ? null : { path: [], archived, computed };
}

function scoreAgain({ key, settings, predictions }: EvaluationPart): Scored {
  try {
    return scorePredictions(predictions, completeSpec(settings).chrfWordOrder);
  } catch (error) {
    throw damaged(`the evaluation ${key} cannot be scored: ${messageOf(error)}`);
  }
}

/** Throws unless the predictions give the result, and each one its own statistics. */
export function verifyEvaluation(evaluation: EvaluationPart): void {
  const { key, result, predictions } = evaluation;
  if (!result) return;
  const scored = scoreAgain(evaluation);
  // An archive holds no predictions for the validation rows.
  const { validation: _unscored, ...expected } = scored.result;
  const difference = firstDifference(
    { predictions, result },
    { predictions: scored.predictions, result: expected },
  );
  if (!difference) return;
  const { path, archived, computed } = difference;
  throw damaged(
    `the evaluation ${key} has ${JSON.stringify(archived)} at /${path.join('/')}, ` +
      `where scoring its predictions again gives ${JSON.stringify(computed)}`,
  );
}

export function verifyPrompts({ key, prompts }: EvaluationPart): void {
  for (const row of prompts?.rows ?? []) {
    try {
      unpackPrompt(prompts!.start, row);
    } catch {
      throw damaged(`the evaluation ${key} has a prompt for row ${row[0] + 1} that cannot be read`);
    }
  }
}

function distinct<Item extends z.ZodType>(
  item: Item,
  keyOf: (one: z.output<Item>) => string,
): z.ZodArray<Item> {
  return z
    .array(item)
    .refine((items) => new Set(items.map(keyOf)).size === items.length, 'one is there twice');
}

/** Holds them to what the API and the workers could have stored. Their numbers are taken on trust. */
export function verifyAdded({ key, predictions, scores, ratings }: EvaluationPart): void {
  if (scores.length + ratings.length === 0) return;
  const oneEach = z.length(
    predictions.length,
    `it must have ${predictions.length} rows, one for each prediction`,
  );
  const score = z.object({
    name: z.enum(MODEL_METRIC_NAMES),
    variant: label(1000).or(z.literal('')),
    rows: z.array(z.array(ratingValuesSchema.element)).check(oneEach),
  });
  const values = ratingValuesSchema
    .check(oneEach)
    .refine((all) => all.some((one) => one !== null), 'no row is rated');
  const rating = z.object({
    name: ratingNameSchema,
    owner: label(1000),
    raters: distinct(z.object({ rater: raterSchema, values }), ({ rater }) => rater).max(
      RATING_LIMITS.raters,
    ),
  });
  const { error } = z
    .object({
      scores: distinct(score, ({ name, variant }) => `${name} ${variant}`),
      ratings: distinct(rating, ({ name }) => name),
    })
    .safeParse({ scores, ratings });
  if (error)
    throw damaged(
      `the evaluation ${key}, at /${error.issues[0]!.path.join('/')}: ${error.issues[0]!.message}`,
    );
}
