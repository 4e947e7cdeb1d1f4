import type { ModelInput, ModelOutput, TrainingExample } from '../../domain/example.ts';
import type { LaidOutPrompting } from '../../domain/prompt.ts';
import type { DecodingSettings, Recipe } from '../../domain/spec.ts';
import type { Backend } from '../../engine/backend.ts';
import type { Training, Verbalizer } from '../family.ts';
import { PromptEncoder } from '../prompts/encoder.ts';
import { savePrompting } from '../prompts/stored.ts';
import { Network } from '../seq2seq/network.ts';
import type { Checkpoint } from './checkpoint.ts';
import { saveFolder } from './saved-folder.ts';
import { TextEncoder } from './text-encoder.ts';

export class PretrainedVerbalizer implements Verbalizer {
  readonly network: Network;
  readonly encoder: TextEncoder;
  readonly promptFor: Verbalizer['promptFor'];
  readonly excessOf: Verbalizer['excessOf'];
  /** The ids that end an output, beyond the model's own end token. */
  private stops: number[] | undefined;

  constructor(
    readonly backend: Backend,
    readonly checkpoint: Checkpoint,
    recipe: Recipe,
    report?: (message: string) => void,
    private readonly prompting: LaidOutPrompting | null = null,
  ) {
    const { blueprint, weights, rows, tokenizer } = checkpoint;
    const { tokens, maxLength } = blueprint;
    const prompted = prompting ? new PromptEncoder(checkpoint, prompting) : undefined;
    this.encoder = prompted ?? new TextEncoder(checkpoint, report);
    this.promptFor = prompted && ((input) => ({ text: prompted.textFor(input) }));
    this.excessOf = prompted && ((input) => prompted.excessOf(input));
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
    const { blueprint, tokenizer } = this.checkpoint;
    if (blueprint.decoderOnly) this.stops ??= tokenizer.stopIds();
    return this.network
      .generate(this.encoder.sources(inputs), { ...settings, stops: this.stops }, onProgress)
      .map(({ ids, stopReason }, at) => ({ ...this.encoder.read(inputs[at]!, ids), stopReason }));
  }

  canWrite(reference: string, example: TrainingExample): boolean {
    return this.encoder.canWrite(reference, example);
  }

  async save(folder: string): Promise<void> {
    await saveFolder(folder, this.checkpoint, this.network);
    if (this.prompting) await savePrompting(folder, this.prompting);
  }
}
