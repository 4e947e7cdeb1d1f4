import { z } from 'zod';
import type { MaskingExample } from '../datasets/example.ts';
import type { DatasetStatistics, DatasetVersion } from '../domain/dataset.ts';
import type { EvaluationResult, SubsetName, ScoredPrediction } from '../domain/results.ts';
import type { Spec } from '../domain/spec.ts';
import type { Status } from '../domain/status.ts';
import type { Scores } from '../metrics/scores.ts';
import type { Comparison } from '../metrics/significance.ts';

export type HashedVersion = DatasetVersion & { hash: string };

/** What the names in a spec stood for when it was planned. */
export interface Origin {
  /** Only its training split is the experiment's own, and of `test` only the test split. */
  train: HashedVersion;
  test: HashedVersion;
  /** The hash of the dataset's own validation split, where that is scored. */
  validation: string | null;
  modelRevision: string | null;
  engineVersion: number;
}

/** Test rows, by their `index`. */
export interface ChosenRows {
  indexes: number[];
  digest: string;
}

export interface SubsetScores {
  rows: number;
  scores: Scores | null;
}

export interface ReportExperiment {
  id: string;
  status: Status;
  spec: Spec;
  /** Names the stored predictions, so that a comparison is shared between sweeps. */
  evaluationKey: string;
  result: EvaluationResult | null;
  /** The result came in an archive. */
  imported: boolean;
  origin: Origin;
  /** The spec as it was submitted, where `spec` has labels in place of names. */
  written?: Spec;
  /** By `column=value`, those that the table was asked for. */
  columnSubsets?: Record<string, SubsetScores & ChosenRows>;
  /** The JSON of its `Rated`, where it has ratings. */
  rated?: string;
}

export interface ComparedRun {
  evaluationKey: string;
  seed: number;
  /** An evaluation that is deleted and run again keeps its key, but on a GPU not its predictions. */
  scores: number[];
  /** Of the score that the request names. */
  digest?: string;
}

export interface ComparisonRequest {
  /** Equal keys have equal outcomes, for good. */
  key: string;
  subset: SubsetName | ChosenRows | null;
  /** A score beyond the five, which is then tested alone. */
  added?: string;
  /** Without any, the outcome is the system's own score with its interval. */
  baseline: ComparedRun[];
  system: ComparedRun[];
}

/** By score. */
export type Tests = Partial<Comparison>;

/** One outcome for each request, in order. Null means that the runs cannot be paired. */
export type Compare = (requests: readonly ComparisonRequest[]) => Promise<(Tests | null | 'pending')[]>;

export interface DescribedDataset {
  name: string;
  statistics: DatasetStatistics;
  examples: MaskingExample[];
}

export interface TableSource {
  experiments: readonly ReportExperiment[];
  compare: Compare;
  /** Called only by the tables about data, because it may have to download it. */
  describe: (version: DatasetVersion) => Promise<DescribedDataset>;
}

export type ComparedPrediction = Pick<ScoredPrediction, 'index' | 'flags' | 'statistics'>;

/** By evaluation key: the predictions in test order, or their JSON text. */
export type ComparedPredictions = Record<string, readonly ComparedPrediction[] | string>;

const range = z.tuple([z.number(), z.number()]);

/** What a page needs to show the figures behind a cell. */
const behind = {
  experiments: z.array(z.string()),
  values: z
    .array(z.number().nullable())
    .optional()
    .describe("Each experiment's own score in this metric and subset"),
  metric: z.string().optional(),
  subset: z.string().nullable().optional().describe('Null for the whole test set'),
};

export const gainSchema = z.object({
  kind: z.literal('gain'),
  value: z.number().describe('In points; a gain in TER is negative'),
  test: z
    .object({
      interval: range.describe('95%, for this gain alone'),
      simultaneousInterval: range.describe('95% for all gains of the table at once (Bonferroni)'),
      p: z.number().describe('Corrected for the number of gains in the table (Holm)'),
      uncorrectedP: z.number(),
      coversSeeds: z.boolean().describe('False where a side has one seed'),
      pairsSeeds: z.boolean().optional().describe('False where the sides have different seeds'),
    })
    .nullable()
    .describe('Null while the test is pending, and where the sides cannot be paired'),
  rows: z
    .int()
    .optional()
    .describe('Of a rating: the rows rated on both sides, of which alone it is the gain'),
  ...behind,
});

const cellSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('empty') }),
  z.object({ kind: z.literal('text'), text: z.string() }),
  z.object({
    kind: z.literal('number'),
    value: z.number(),
    style: z
      .enum(['count', 'score', 'difference', 'share', 'relative'])
      .describe('A share and a relative gain are in percent'),
    published: z.boolean().describe('Printed in the paper, not measured here'),
    experiments: z.array(z.string()).optional().describe('Those that it was measured on'),
    interval: range.optional().describe('95%'),
    metric: z.string().optional().describe('The score on whose scale it is'),
  }),
  z.object({
    kind: z.literal('score'),
    value: z.number().nullable().describe('Mean or median over the seeds that have a score'),
    sd: z.number().nullable(),
    n: z.int().describe('Seeds that have a score'),
    of: z.int().describe('Seeds asked for'),
    missing: z.record(z.string(), z.int()).describe('The other seeds, counted by the reason'),
    interval: range
      .optional()
      .describe(
        '95%, over sentences and seeds. Of a score beyond the five, and of the one that ranks a leaderboard',
      ),
    rows: z.int().optional().describe('Of a rating: the rows rated, added up over the seeds'),
    ...behind,
  }),
  gainSchema,
]);

const partSchema = z.object({
  title: z.string(),
  labels: z.array(z.string()).describe('Headings of the columns that name a row'),
  columns: z.array(z.string()),
  rows: z.array(z.object({ labels: z.array(z.string()), cells: z.array(cellSchema) })),
});

const panelSchema = z.object({
  title: z.string(),
  series: z.array(
    z.object({
      name: z.string(),
      points: z.array(z.object({ x: z.number(), y: z.number(), sd: z.number().nullable() })),
    }),
  ),
});

export const tableSchema = z.object({
  version: z.literal(1),
  name: z.string(),
  title: z.string(),
  parts: z.array(partSchema),
  warnings: z.array(z.string()).describe('What could mislead a reader of the figures'),
  notes: z.array(z.string()),
  pendingTests: z.int().describe('Gains whose test is still being computed; ask again for them'),
  figure: z
    .object({
      xLabel: z.string(),
      yLabel: z.string(),
      panels: z.array(panelSchema),
      warnings: z
        .array(z.string())
        .optional()
        .describe("Those of the table's warnings that go under the drawing"),
    })
    .optional(),
});

export type Table = z.infer<typeof tableSchema>;
export type Part = z.infer<typeof partSchema>;
export type Row = Part['rows'][number];
export type Cell = z.infer<typeof cellSchema>;
export type CellOf<Kind extends Cell['kind']> = Extract<Cell, { kind: Kind }>;
export type Figure = NonNullable<Table['figure']>;
export type Panel = z.infer<typeof panelSchema>;

/** What is particular to one table. */
export type Content = Pick<Table, 'title' | 'parts' | 'figure'> & Partial<Pick<Table, 'notes' | 'warnings'>>;
