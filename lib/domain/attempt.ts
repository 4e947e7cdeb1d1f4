import { z } from 'zod';
import type { DatasetVersion } from './dataset.ts';
import { failureSchema } from './failure.ts';
import { countSchema, timeSchema } from './fields.ts';
import type { PackedPrompts } from './prompt.ts';
import type { CurvePoint, EvaluationResult, ScoredPrediction } from './results.ts';
import type { PlannedScorer } from './scoring.ts';
import type { EvaluationSettings, TrainingSettings } from './spec.ts';

export const attemptSchema = z
  .object({
    id: z.string(),
    number: z.int(),
    status: z.enum(['running', 'succeeded', 'failed', 'lost', 'interrupted', 'cancelled']),
    trains: z
      .boolean()
      .describe('False for an attempt that only evaluates stored weights, or scores predictions'),
    workerId: z.string(),
    host: z.string(),
    device: z.string().nullable(),
    engine: z.string().nullable().describe('What computed, with its version'),
    resumedFromStep: z.int().nullable(),
    error: failureSchema.nullable(),
    startedAt: timeSchema,
    endedAt: timeSchema.nullable(),
  })
  .meta({ id: 'Attempt' });

export const trainingSummarySchema = z.object({
  examples: countSchema,
  steps: countSchema,
  secondsPerStep: z
    .number()
    .nullable()
    .describe('Measured by the attempt that finished it, if that ran a step'),
  rowCounts: z.record(z.string(), z.number()).describe("What became of the dataset's rows"),
  prompted: z
    .literal(true)
    .optional()
    .describe('Its model is given a prompt, which is kept with each prediction'),
  keptEpoch: countSchema.optional().describe('With keepBest or patience: the epoch that the weights are of'),
  stoppedAfterEpoch: countSchema.optional().describe('The last one trained, where patience ran out'),
});

export const slotSchema = z.object({
  device: z.string().describe('cpu, or such as cuda:0 NVIDIA H100'),
  memoryBytes: z.number().describe("The slot's share of its device's memory"),
  freeBytes: z.number().describe('What of that share others leave free'),
});

export const artifactFileSchema = z.object({ name: z.string(), bytes: countSchema, sha256: z.string() });

/** The file of a checkpoint that holds the run's losses and curve so far. */
export const HISTORY_FILE = 'history.json';

export type TrainingSummary = z.infer<typeof trainingSummarySchema>;
export type SlotInfo = z.infer<typeof slotSchema>;
export type ArtifactFile = z.infer<typeof artifactFileSchema>;

export interface Assignment {
  attemptId: string;
  trainingKey: string;
  settings: TrainingSettings;
  data: DatasetVersion;
  modelRevision: string | null;
  /** Where the job is that of a metric's model. */
  scorer?: PlannedScorer | null;
  /** How many pieces each batch is split into. */
  parts: number;
  /** Since the job last got further: the attempts that failed, and those that lost their worker. */
  failures: number;
  losses: number;
}

export interface PendingEvaluation {
  id: number;
  settings: EvaluationSettings;
  data: DatasetVersion;
  validationData: DatasetVersion | null;
}

export type Scored = { result: EvaluationResult; predictions: ScoredPrediction[] };
export type ScoredEvaluation = Scored & { seconds: number; prompts?: PackedPrompts };

export interface LogEntry {
  at: Date;
  level: 'info' | 'warn' | 'error';
  message: string;
}

export interface LossEntry {
  step: number;
  loss: number;
}

export interface Provenance {
  device: string;
  engine: string | null;
  modelRevision: string;
  trains: boolean;
  resumedFromStep: number | null;
}

/** All that an attempt records, of one that ran outside any store. */
export interface Replay {
  provenance: Provenance;
  /** Null where it was given its weights. */
  summary: TrainingSummary | null;
  losses: LossEntry[];
  curve: CurvePoint[];
  scored: Scored;
}

/** On one device. */
export const MOST_SLOTS = 64;
