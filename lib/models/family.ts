import type { MainSplit, OptionalField } from '../domain/dataset.ts';
import type { ModelInput, ModelOutput, TrainingExample } from '../domain/example.ts';
import type { Prompt, PromptSettings } from '../domain/prompt.ts';
import type { DecodingSettings, Recipe, Spec, ModelDefaults, Objection } from '../domain/spec.ts';
import type { Backend, MemoryNeed, Pending } from '../engine/backend.ts';
import type { RemoteOptions } from './endpoint/remote.ts';

export interface StepResult {
  /** Mean over the batch's target tokens. Not finite when the run has diverged. */
  loss: number;
  gradientNorm: number;
  tokens: number;
}

export interface Training {
  readonly stepsPerEpoch: number;
  /**
   * Starts step `index`, counted from 0 over all epochs. The next may be started before it is done. Batch and dropout
   * follow from the seed and `index` alone. `parts` above 1 accumulates the batch's gradient in that many pieces.
   */
  step(index: number, parts: number): Pending<StepResult>;
  /** Each compiles one of the programs that the steps need, the largest first. None where nothing is compiled. */
  programs(parts: number): (() => MemoryNeed)[];
  /** Writes the weights and the optimizer's state into an existing, empty folder. */
  saveCheckpoint(folder: string): Promise<void>;
  loadCheckpoint(folder: string): Promise<void>;
  /** Writes the weights alone, as one safetensors file. */
  saveWeights(file: string): Promise<void>;
  /** Puts back what `saveWeights` wrote. The optimizer's state stays as it is. */
  loadWeights(file: string): Promise<void>;
}

/** A model in memory. Only a trainer process opens one. */
export interface Verbalizer {
  /** Null for a model that needs no engine. */
  readonly backend: Pick<Backend, 'engine' | 'device'> | null;
  /** Null for a model that learns nothing. */
  startTraining(examples: readonly TrainingExample[]): Training | null;
  /**
   * Over the examples' target tokens, with no dropout, smoothing or update, in batches that are split into `parts`.
   * It needs `measuresLoss`, and a training that has started.
   */
  meanLoss?(examples: readonly TrainingExample[], parts: number): number;
  decode(
    inputs: readonly ModelInput[],
    settings: DecodingSettings,
    onProgress?: (done: number) => void,
  ): ModelOutput[] | Promise<ModelOutput[]>;
  /**
   * False when the vocabulary has no way to write some of a reference. `example` is its row, with the reference
   * as the target, for a model whose vocabulary relies on placeholders.
   */
  canWrite(reference: string, example: TrainingExample): boolean;
  /** All that the model is given for an input. Only a prompted model has this. */
  promptFor?: (input: ModelInput) => Prompt;
  /** Why an input's prompt, or an example's with its sentence, is too long for the model. Null where it fits. */
  excessOf?: (input: ModelInput | TrainingExample) => string | null;
  /** Writes all that `weightsFolder` needs into an existing, empty folder. */
  save(folder: string): Promise<void>;
}

export interface OpenOptions {
  model: string;
  revision: string;
  recipe: Recipe & Partial<PromptSettings> & { wordVectors?: string | null; measuresLoss?: boolean };
  /** Those that shots are drawn from. Stored weights bring their own shots. */
  examples?: readonly TrainingExample[];
  /** Opens what `save` wrote, in place of the pretrained model. */
  weightsFolder?: string;
  /** Sets the engine up and loads it, which may take long. */
  backend: () => Promise<Backend>;
  /** Lines about downloads and first-time set-up. */
  report: (message: string) => void;
  /** For a model that is served elsewhere. */
  remote?: RemoteOptions;
}

export interface ModelIdentity {
  /** The same for a short name and the hub id that it stands for. */
  canonicalName: string;
  /** Null when the model cannot be reached from here. */
  revision: string | null;
  /** For memory estimates; null when unknown. */
  parameters: number | null;
  defaults: ModelDefaults;
  /** For whoever submits it. */
  warning?: string;
}

/** For each split of a cell, the optional fields that at least one of its rows has. */
export type RowFields = Record<MainSplit, ReadonlySet<OptionalField>> & {
  validation?: ReadonlySet<OptionalField>;
};

/** A kind of `model`. The API imports these, so an engine may be loaded only inside `open`. */
export interface ModelFamily {
  /** The short names that it answers to, for messages. */
  readonly names: readonly string[];
  accepts(model: string): boolean;
  /**
   * Throws `InvalidInputError` for a model that does not exist or may not be used. With `report` it waits for a
   * busy hub, and says why one is out of reach.
   */
  identify(model: string, report?: OpenOptions['report']): Promise<ModelIdentity>;
  /** Asked at submission, for each cell. */
  objections?(spec: Spec, fields: RowFields): Objection[];
  /**
   * For a family that reads `wordVectors`: its revision when it starts from that file, which follows the file's
   * content. Throws `InvalidInputError` for a file that may not or cannot be used.
   */
  revisionWith?(wordVectors: string): Promise<string>;
  open(options: OpenOptions): Promise<Verbalizer>;
}

/** The defaults of a model that learns nothing. */
export const NO_TRAINING: ModelDefaults = {
  epochs: 0,
  batchSize: 32,
  learningRate: 1e-4,
  warmupSteps: 0,
  clipNorm: 0,
};
