/** What a worker and its trainer process say to each other. A trainer touches neither database nor queue. */
import type {
  TrainingSummary,
  Assignment,
  PendingEvaluation,
  ScoredEvaluation,
  LogEntry,
  LossEntry,
  Provenance,
} from '../../domain/attempt.ts';
import type { AnswerCalls } from '../../domain/endpoint.ts';
import type { Failure } from '../../domain/failure.ts';
import type { Progress } from '../../domain/progress.ts';
import type { CurvePoint } from '../../domain/results.ts';
import type { PendingScoring, ScoredRows } from '../../domain/scoring.ts';
import type { TrainingSettings } from '../../domain/spec.ts';
import type { MemoryNeed } from '../../engine/backend.ts';
import type { DeviceKind, EngineName } from '../../engine/runtime/engines.ts';
import type { Sentence, VerbalizeOrder } from '../models.ts';

export interface AttemptOrder extends Assignment {
  engine: EngineName;
  device: DeviceKind;
  /** The slot's share of that device. */
  memoryBytes: number;
  checkpointSeconds: number;
  retrySeconds: number;
}

export interface ServingOrder {
  settings: TrainingSettings;
  modelRevision: string;
  weightsFolder: string;
  engine: EngineName;
}

/** What a worker may ask of a trainer. */
export interface TrainerCalls {
  runAttempt(order: AttemptOrder): Promise<'finished' | 'interrupted'>;
  /** The attempt writes a checkpoint after the step under way, and ends as interrupted. */
  interrupt(): Promise<void>;
  /** Throws unless a small training on the GPU gives the known results. */
  checkGpu(engine: EngineName): Promise<void>;
  loadModel(order: ServingOrder): Promise<void>;
  verbalize(request: VerbalizeOrder): Promise<Sentence[]>;
}

/** What a trainer may ask of its worker. Each write is refused unless the attempt is still the current one. */
export interface WorkerCalls extends AnswerCalls {
  readDataset(hash: string): Promise<Uint8Array>;
  /** The next one but those. Until another is taken or it is put back, it alone is to blame for a failure. */
  takeEvaluation(passedOver: number[]): Promise<PendingEvaluation | null>;
  putBackEvaluation(): Promise<void>;
  /** The newest whole one, in a local folder. */
  fetchArtifact(kind: 'weights' | 'checkpoint'): Promise<{ folder: string; step: number } | null>;
  /** Returns an empty folder to write into. One artifact is written at a time. */
  beginArtifact(kind: 'weights' | 'checkpoint', step: number): Promise<string>;
  abandonArtifact(): Promise<void>;
  commitCheckpoint(): Promise<void>;
  /** Whether a longer run would go on from this one's last checkpoint. */
  hasHeir(): Promise<boolean>;
  /** An empty folder that lasts as long as the attempt. Ask once. */
  scratchFolder(): Promise<string>;
  commitWeights(summary: TrainingSummary): Promise<void>;
  /** Also says that the fetched artifacts have been read. */
  recordProvenance(provenance: Provenance): Promise<void>;
  recordMemoryNeed(need: MemoryNeed): Promise<void>;
  recordCurvePoint(point: CurvePoint): Promise<void>;
  /** For a scorer, what `takeEvaluation` is for a training. */
  takeScoring(): Promise<PendingScoring | null>;
  /** These three return whether the attempt is over. */
  recordScoring(evaluationId: number, scored: ScoredRows): Promise<boolean>;
  recordEvaluation(id: number, scored: ScoredEvaluation): Promise<boolean>;
  failEvaluation(id: number, failure: Failure): Promise<boolean>;
}

/** The file descriptor on which a trainer shows that it runs, also in the middle of a blocking step. */
export const PULSE_DESCRIPTOR = 4;

/** What a trainer tells its worker through `notify`. */
export interface Notice {
  progress?: Progress;
  loss?: LossEntry;
  log?: Omit<LogEntry, 'at'>;
}
