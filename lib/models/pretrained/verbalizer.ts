import type { ModelInput, ModelOutput, TrainingExample } from '../../domain/example.ts';
import type { DecodingSettings, Recipe } from '../../domain/spec.ts';
import type { Backend } from '../../engine/backend.ts';
import type { Training, Verbalizer } from '../family.ts';
import { Network } from '../seq2seq/network.ts';
import type { Checkpoint } from './checkpoint.ts';
import { saveFolder } from './saved-folder.ts';
import { TextEncoder } from './text-encoder.ts';

export class PretrainedVerbalizer implements Verbalizer {
  readonly network: Network;
  readonly encoder: TextEncoder;

  constructor(
    readonly backend: Backend,
    readonly checkpoint: Checkpoint,
    recipe: Recipe,
    report?: (message: string) => void,
  ) {
    const { blueprint, weights, rows, tokenizer } = checkpoint;
    const { tokens, maxLength } = blueprint;
    this.encoder = new TextEncoder(checkpoint, report);
    this.network = new Network(backend, {
      weights,
      define: (parameters) => ({ tokens, maxLength, ...blueprint.define(parameters) }),
      vocabulary: { rows, tokens: tokenizer.size },
      recipe,
    });
  }

  startTraining(examples: readonly TrainingExample[]): Training {
    return this.network.startTraining(this.encoder.pairs(examples));
  }

  meanLoss(examples: readonly TrainingExample[], parts: number): number {
    return this.network.model.meanLoss(this.encoder.pairs(examples), parts);
  }

  decode(
    inputs: readonly ModelInput[],
    settings: DecodingSettings,
    onProgress?: (done: number) => void,
  ): ModelOutput[] {
    return this.network
      .generate(this.encoder.sources(inputs), settings, onProgress)
      .map(({ ids, stopReason }, at) => ({ ...this.encoder.read(inputs[at]!, ids), stopReason }));
  }

  canWrite(reference: string, example: TrainingExample): boolean {
    return this.encoder.canWrite(reference, example);
  }

  save(folder: string): Promise<void> {
    return saveFolder(folder, this.checkpoint, this.network);
  }
}
