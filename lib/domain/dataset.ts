import { z } from 'zod';
import { countSchema } from './fields.ts';

export const SPLITS = ['train', 'validation', 'test'] as const;

/** Those that a sweep needs, and that every built-in set has. */
export const MAIN_SPLITS = ['train', 'test'] as const;

export const splitSchema = z.enum(SPLITS);

/** One question as its file gives it, in its own case. */
export const rowSchema = z
  .object({
    question: z.string(),
    answer: z.string().describe('Empty where the row gives none'),
    references: z.array(z.string()),
    bracketed: z.boolean().optional().describe('Its sentences mark the answer with brackets'),
    subject: z.string().optional(),
    relation: z.string().optional(),
    query: z.string().optional(),
  })
  .meta({ id: 'Row' });

export const numberedRowSchema = rowSchema
  .extend({
    row: z.int().min(1).describe('Its number in the split, from 1, as in predictions and downloads'),
    columns: z.record(z.string(), z.string()).describe('The columns of its file that were read as no field'),
  })
  .meta({ id: 'NumberedRow' });

export const VERSION_HASH_DIGITS = 12;

export const DATASET_NAME_CHARACTERS = 100;

const PIN = new RegExp(`@[0-9a-f]{${VERSION_HASH_DIGITS}}$`);

/** `NAME@HASH` names one version of a dataset. A dataset whose own name looks like that goes first. */
export const pinned = (name: string, version: string): string => `${name}@${version}`;

export const withoutPin = (name: string): string => name.replace(PIN, '');

/** An upload makes a new version, so an old result keeps its data. */
export const datasetVersionSchema = z
  .object({
    name: z.string(),
    origin: z.enum(['builtin', 'uploaded']),
    train: z.string().nullable().describe('The hash of the training split'),
    test: z.string().nullable().describe('The hash of the test split'),
    validation: z.string().optional().describe('The hash of the validation split, where there is one'),
  })
  .meta({ id: 'DatasetVersion' });

export type OptionalField = 'subject' | 'relation' | 'query';

/** Where rows come from, besides the built-in sets' own sources. */
export interface DataSource {
  /** Gives back the packed rows of an uploaded split, or its packed columns. */
  readStored: (hash: string) => Promise<Uint8Array>;
  /** Lines about downloads. */
  report?: (message: string) => void;
}

/** Each kind of awkward row or sentence, with what becomes of it. */
export const AWKWARD_KINDS = {
  noSentence: 'rows without a sentence: neither trained on nor scored',
  noAnswer: 'rows without an answer: not trained on, and scored with an empty answer',
  noBrackets: 'sentences without a pair of brackets: not trained on by default',
  answerAbsent: 'sentences that do not hold their answer: not trained on by default',
  answerInsideWord: 'sentences that hold their answer only inside another word: not trained on by default',
  answerRepeated: 'sentences that hold their answer more than once: one occurrence is masked',
  extraBrackets: 'sentences with nested or further brackets: the answer runs from the first [ to the last ]',
  literalPlaceholder: 'sentences that spell a placeholder, such as [answer]: ordinary text',
  listAnswer: 'rows whose answer is a list: masked as [answers]',
  answersDiffer: 'rows whose sentences bracket different answers: answerFrom picks one at test time',
  mojibake: 'rows with garbled characters: kept as they are',
  repeatedQuestion:
    'rows that share their question with another: never split between training and validation',
  subjectNotInQuestion: 'rows whose question does not hold their subject: no subject is masked',
} as const;

export type AwkwardKind = keyof typeof AWKWARD_KINDS;

export type AwkwardCounts = Record<AwkwardKind, number>;

const splitStatisticsSchema = z
  .object({
    rows: countSchema,
    distinctQuestions: countSchema,
    distinctAnswers: countSchema,
    references: countSchema,
    maskableReferences: countSchema.describe('The sentences that can be trained on'),
    rowsWithSubject: countSchema,
    rowsWithRelation: countSchema,
    rowsWithQuery: countSchema,
    meanQuestionWords: z.number(),
    meanAnswerWords: z.number(),
    meanReferenceWords: z.number(),
    awkward: z.record(z.string(), countSchema).describe('Awkward rows and sentences, by kind'),
  })
  .meta({ id: 'SplitStatistics' });

const validationLeaksSchema = z.object({
  rows: countSchema.describe('All validation rows'),
  train: countSchema.nullable().describe('Those whose question is in the training split'),
  test: countSchema.nullable().describe('Those whose question is in the test split'),
});

export const datasetStatisticsSchema = z.object({
  train: splitStatisticsSchema.nullable(),
  validation: splitStatisticsSchema.nullable(),
  test: splitStatisticsSchema.nullable(),
  leakedQuestions: countSchema.nullable().describe('Test rows whose question is in the training split'),
  validationLeaks: validationLeaksSchema.nullable(),
});

export const correctionReportSchema = z.object({
  names: z
    .array(z.object({ name: z.string(), rows: countSchema.describe('The changed rows of all splits') }))
    .describe('The most repeated in the training split first'),
  changes: z.array(
    z.object({
      split: splitSchema,
      index: countSchema,
      row: z.int().min(1).describe('Its number in the split, from 1'),
      question: z.string(),
      subject: z.string(),
      names: z.array(z.string()).describe('Those that were replaced'),
      before: z.array(z.string()),
      after: z.array(z.string()),
    }),
  ),
});

export type Split = z.infer<typeof splitSchema>;
export type MainSplit = (typeof MAIN_SPLITS)[number];
export type SplitHashes = Record<Split, string | null>;
export type Row = z.infer<typeof rowSchema>;
export type NumberedRow = z.infer<typeof numberedRowSchema>;
export type DatasetVersion = z.infer<typeof datasetVersionSchema>;
export type SplitStatistics = z.infer<typeof splitStatisticsSchema>;
export type DatasetStatistics = z.infer<typeof datasetStatisticsSchema>;
export type ValidationLeaks = z.infer<typeof validationLeaksSchema>;
export type CorrectionReport = z.infer<typeof correctionReportSchema>;

/** Of a split's kept columns. */
export interface ColumnStatistics {
  rows: number;
  names: string[];
}

export interface Leaks {
  /** Test rows whose question is in the training split. */
  leaked: number;
  testRows: number;
  /** Test rows whose id is in the training split, for built-in sets that share their ids. */
  sharedIds?: number;
}
