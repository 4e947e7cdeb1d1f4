import { z } from 'zod';
import { AUTOMATIC_NAMES } from '../metrics/descriptions.ts';
import { gainSchema } from './types.ts';

const metricSchema = z.string();

export const contrastQuerySchema = z.strictObject({
  metric: metricSchema
    .default('sentenceBleu')
    .describe(
      `What sentences are ranked and groups are scored by: ${AUTOMATIC_NAMES.join(', ')}, or a rating's name`,
    ),
  top: z.int().min(0).max(200).default(10).describe('How many wins, losses and ties to list'),
});

const wordsSchema = z.array(z.object({ text: z.string(), in: z.enum(['both', 'baseline', 'system']) }));

const sideSchema = z.object({ hypothesis: z.string(), score: z.number() });

const sentenceSchema = z.object({
  row: z.int().describe('Of the test split, from 1'),
  index: z.int().describe('The same, from 0'),
  question: z.string(),
  answer: z.string(),
  references: z.array(z.string()).describe("The system's"),
  baseline: sideSchema.extend({
    references: z.array(z.string()).optional().describe("Where they are not the system's"),
  }),
  system: sideSchema,
  gain: z.number(),
  words: wordsSchema.describe('Runs of words, in order; join them with spaces'),
});

const pairSchema = z.object({ baseline: z.number(), system: z.number(), gain: z.number() });

const groupsSchema = z.array(pairSchema.extend({ name: z.string(), rows: z.int() }));

const ownScoreSchema = z.object({ label: z.string(), score: z.number() }).nullable();

export const contrastSchema = z.object({
  version: z.literal(1),
  metric: metricSchema,
  rows: z.int(),
  overall: z.array(
    pairSchema.extend({
      metric: metricSchema,
      label: z.string(),
      signature: z.string().describe("The system's"),
      better: z.enum(['higher', 'lower']),
      rows: z.int().optional().describe('Of a rating: the rows that both have rated, which alone count'),
      test: gainSchema.shape.test,
      significant: z.boolean().describe('The corrected p is below 0.05'),
    }),
  ),
  leftOut: z
    .array(
      z.object({
        metric: metricSchema,
        reason: z.string(),
        baseline: ownScoreSchema,
        system: ownScoreSchema,
      }),
    )
    .describe('The metrics that cannot be compared'),
  differingReferences: z.int().describe('Rows that the two are scored on against different references'),
  counts: z
    .object({ wins: z.int(), losses: z.int(), ties: z.int() })
    .describe('Of the rows that have the metric on both sides'),
  wins: z.array(sentenceSchema).describe('Where the system is furthest ahead; in TER that is furthest below'),
  losses: z.array(sentenceSchema),
  differingTies: z.int().describe('How many of the ties have different outputs'),
  ties: z.array(sentenceSchema).describe('The first of those, in test order'),
  byAnswerLength: groupsSchema,
  byQuestionType: groupsSchema,
  warnings: z.array(z.string()),
});

export type Contrast = z.infer<typeof contrastSchema>;
export type ContrastQuery = z.input<typeof contrastQuerySchema>;
export type WordDifferences = z.infer<typeof wordsSchema>;
