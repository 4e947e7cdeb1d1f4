import type { DatasetVersion } from './dataset.ts';
import type { PlannedScorer } from './scoring.ts';
import type { EvaluationSettings, Spec, TrainingSettings } from './spec.ts';
import type { SweepLabels } from './sweep.ts';

/** Part of every training's key. Raise it with any change that alters trained weights or decoded text. */
export const ENGINE_VERSION = 1;

export interface PlannedTraining {
  key: string;
  settings: TrainingSettings;
  data: DatasetVersion;
  /** Null where only a worker can reach the model. */
  modelRevision: string | null;
  engineVersion: number;
  /** Shared by trainings that differ only in their epochs, where each is exactly the start of the longer ones. */
  lineage?: string | null;
  /** The model's size, from which its need for memory is estimated. */
  parameters?: number | null;
}

export interface PlannedEvaluation {
  key: string;
  settings: EvaluationSettings;
  data: DatasetVersion;
  /** The dataset trained on, where its validation split is scored. Not the training's own, which other versions share. */
  validationData?: DatasetVersion;
}

export interface PlannedExperiment {
  spec: Spec;
  training: PlannedTraining;
  evaluation: PlannedEvaluation;
}

export interface Plan extends SweepLabels {
  priority: number;
  experiments: PlannedExperiment[];
  scorers?: PlannedScorer[];
  warnings: string[];
}

/** Whether a plan's warning is its count of leaked test questions, which each result then makes for itself. */
export function foretellsLeaks(warning: string): boolean {
  return /^(\d+ of \d+|until the data is downloaded, it is unknown how many) test questions of /.test(
    warning,
  );
}
