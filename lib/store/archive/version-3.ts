/**
 * Version 3 adds kept columns, the versions that a sweep pins, ratings, the scores of models, and results of prompts,
 * adapters and endpoints. It also names a sweep's tags and note, the mark of damaged outputs, the kept epoch and
 * validation losses, which an archive of any version may hold, since an older reader passes them over.
 */
import { z } from 'zod';
import * as first from './version-1.ts';
import * as second from './version-2.ts';

/** Raise it when a reader of the present version would misread a new file, and keep reading the old ones. */
export const NEWEST_ARCHIVE_VERSION = 3;

const text = z.string();

const [firstSweep, dataset, firstPredictions, ...unchanged] = first.otherRecords;
const [secondTraining, secondEvaluation, piece] = second.newRecords;

const sweep = firstSweep.extend({ tags: z.array(text).default([]), note: text.nullable().default(null) });

const epoch = z.int32().min(1).optional();

const training = secondTraining.extend({
  summary: secondTraining.shape.summary
    .unwrap()
    .extend({ keptEpoch: epoch, stoppedAfterEpoch: epoch, prompted: z.boolean().optional() })
    .nullable(),
  curve: z.array(secondTraining.shape.curve.element.extend({ loss: z.number().optional() })),
});

const row = firstPredictions.shape.rows.element;

const flag = z.boolean().optional();
const share = z.number().min(0).max(1).optional();
const count = z.int().min(0);

const predictions = firstPredictions.extend({
  rows: z.array(row.extend({ flags: row.shape.flags.extend({ damaged: flag, empty: flag, refused: flag }) })),
});

const result = secondEvaluation.shape.result.unwrap();

const evaluation = secondEvaluation.extend({
  result: result
    .extend({
      diagnostics: result.shape.diagnostics.extend({ damaged: share, empty: share, refused: share }),
      endpoint: z
        .looseObject({
          models: z.array(text),
          requests: count,
          promptTokens: count.nullable(),
          completionTokens: count.nullable(),
        })
        .optional(),
    })
    .nullable(),
});

/** The packed columns, in base64. Pieces may follow, as after a dataset. */
const columns = z.object({ type: z.literal('columns'), hash: text, content: text });

/** Under this name, the rows with this hash have those columns. */
const kept = z.object({
  type: z.literal('kept'),
  name: text,
  split: z.enum(['train', 'validation', 'test']),
  rows: text,
  columns: text,
});

/** A version that cells name as NAME@HASH, the oldest first. A result may know only the splits that it used. */
const pin = z.object({
  type: z.literal('pin'),
  name: text,
  train: text.nullable(),
  validation: text.nullable(),
  test: text.nullable(),
});

/** Of the evaluation before it. A row is its index, how much of `start` its JSON shares, and the rest of that. */
const prompts = z.object({
  type: z.literal('prompts'),
  start: text,
  rows: z.array(z.tuple([count, count, text])),
});

/** Of the evaluation before it, by a model: for each prediction, its score and then any further numbers. */
const score = z.object({
  type: z.literal('score'),
  name: text,
  variant: text,
  signature: text,
  rows: z.array(z.array(z.number()).min(1)),
});

/** Of the evaluation before it: for each prediction, each rater's number or null. Their mean is computed anew. */
const rating = z.object({
  type: z.literal('rating'),
  name: text,
  owner: text,
  better: z.enum(['higher', 'lower']),
  modelLabelled: z.boolean(),
  raters: z
    .array(z.object({ rater: text, values: z.array(z.number().nullable()), updatedAt: z.iso.datetime() }))
    .min(1),
});

export const recordSchema = z.discriminatedUnion('type', [
  sweep,
  dataset,
  predictions,
  ...unchanged,
  training,
  evaluation,
  piece,
  columns,
  kept,
  pin,
  prompts,
  score,
  rating,
]);

export type ArchiveRecord = z.infer<typeof recordSchema>;

export type RecordOf<Type extends ArchiveRecord['type']> = Extract<ArchiveRecord, { type: Type }>;
