import { z } from 'zod';
import { type SentenceStatistics, scoresSchema } from '../metrics/scores.ts';
import { usageSchema } from './endpoint.ts';
import { countSchema } from './fields.ts';

/** What is known about one prediction besides its scores. Null means that the question does not apply. */
export const flagsSchema = z.object({
  statesAnswer: z.boolean(),
  badPlaceholder: z.boolean().nullable().describe('A placeholder is missing or surplus'),
  keepsSubject: z.boolean().nullable(),
  unwritableReference: z.boolean(),
  damaged: z
    .boolean()
    .optional()
    .describe(
      'It lacks text that the vocabulary cannot write. Absent with no vocabulary, and in older results',
    ),
  empty: z.boolean().optional().describe('The endpoint wrote no sentence, and did not refuse'),
  refused: z
    .boolean()
    .optional()
    .describe('The endpoint said that it refuses, or its filter stopped the answer'),
  answerSeenInTraining: z.boolean(),
  questionSeenInTraining: z.boolean(),
});

/** The flags that only a model can tell, since its text does not show them. Each has its share among the diagnostics. */
export const OUTPUT_FLAGS = ['damaged', 'empty', 'refused'] as const;

export const DAMAGE_NOTE = "Characters are missing: the model's vocabulary cannot write them.";

export const predictionSchema = z.object({
  index: countSchema.describe("The row's position in the test set, from 0"),
  question: z.string(),
  answer: z.string(),
  template: z.string().describe("The model's own output"),
  hypothesis: z.string().describe('The text as scored'),
  references: z.array(z.string()),
  stopReason: z.enum(['end', 'length']),
  sentenceBleu: z.number(),
  flags: flagsSchema,
});

export const SUBSET_NAMES = ['seenAnswers', 'unseenAnswers', 'unleaked'] as const;

export function isBuiltInSubset(name: string): name is SubsetName {
  return SUBSET_NAMES.includes(name as SubsetName);
}

export const IN_SUBSET: Record<SubsetName, (flags: PredictionFlags) => boolean> = {
  seenAnswers: (flags) => flags.answerSeenInTraining,
  unseenAnswers: (flags) => !flags.answerSeenInTraining,
  unleaked: (flags) => !flags.questionSeenInTraining,
};

const share = z.number().min(0).max(1);

export const resultSchema = z.object({
  scores: scoresSchema,
  warnings: z.array(z.string()).optional().describe('Why the predictions look mistaken'),
  endpoint: usageSchema.optional(),
  rows: countSchema.describe('The test rows scored'),
  leakedQuestions: countSchema.describe('Test rows whose question also occurs in the rows trained on'),
  diagnostics: z.object({
    truncated: share,
    statesAnswer: share,
    badPlaceholder: share.nullable(),
    keepsSubject: share.nullable(),
    unwritableReference: share,
    damaged: share.optional(),
    empty: share.optional(),
    refused: share.optional(),
  }),
  subsets: z.record(z.enum(SUBSET_NAMES), z.object({ rows: countSchema, scores: scoresSchema.nullable() })),
  validation: scoresSchema
    .nullable()
    .describe('On the validation split, or on the held-out training questions'),
});

export const curvePointSchema = z.object({
  epoch: z.int(),
  step: z.int(),
  split: z.enum(['validation', 'test']),
  scores: scoresSchema,
  loss: z.number().optional().describe('On the same rows, where keepBest or patience watches it'),
});

export type PredictionFlags = z.infer<typeof flagsSchema>;
export type OutputFlags = Pick<PredictionFlags, (typeof OUTPUT_FLAGS)[number]>;
export type Prediction = z.infer<typeof predictionSchema>;
export type ScoredPrediction = Prediction & { statistics: SentenceStatistics };
export type SubsetName = (typeof SUBSET_NAMES)[number];
export type EvaluationResult = z.infer<typeof resultSchema>;
export type Diagnostics = EvaluationResult['diagnostics'];
export type CurvePoint = z.infer<typeof curvePointSchema>;
