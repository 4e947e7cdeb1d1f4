import type { ModelInput, ModelOutput, TrainingExample } from '../../domain/example.ts';
import type { MarkedText } from '../../domain/marked-text.ts';
import type { Pair } from '../seq2seq/objective.ts';
import { StandIns } from './stand-ins.ts';
import type { MarkedTokenizer } from './tokenizer.ts';

/** What T5 was pretrained on. A longer source or target is cut to it, and keeps its end token. */
export const MAX_TOKENS = 512;

/** The part of a checkpoint that concerns text. */
export interface TextFormat {
  tokenizer: MarkedTokenizer;
  blueprint: { sourcePrefix: string; tokens: { opening?: number; end: number }; maxLength: number };
}

/** Turns examples into the ids that a model family expects, and its ids into a template. */
export class TextEncoder {
  constructor(
    protected readonly checkpoint: TextFormat,
    private readonly report: (message: string) => void = () => {},
  ) {}

  sources(inputs: readonly ModelInput[]): number[][] {
    const { sourcePrefix } = this.checkpoint.blueprint;
    const texts = inputs.map((input) => [sourcePrefix, ...this.standIns(input).putIn(input.source)]);
    return this.encode(texts, 'sources');
  }

  pairs(examples: readonly TrainingExample[]): Pair[] {
    const texts = examples.map((example) => this.standIns(example).putIn(example.target));
    const targets = this.encode(texts, 'targets');
    return this.sources(examples).map((source, index) => ({ source, target: targets[index]! }));
  }

  read(input: ModelInput, ids: readonly number[]): Required<Pick<ModelOutput, 'template' | 'damaged'>> {
    const { tokenizer } = this.checkpoint;
    const standIns = this.standIns(input);
    const template = standIns.takeOut(this.templateOf(input, ids));
    return { template, damaged: tokenizer.hasUnknown(ids) || standIns.isLostIn(template) };
  }

  canWrite(reference: string, input: ModelInput): boolean {
    const [carried] = this.standIns(input).putIn([reference]) as string[];
    return this.checkpoint.tokenizer.canWrite(carried!);
  }

  protected templateOf(_input: ModelInput, ids: readonly number[]): MarkedText {
    return this.checkpoint.tokenizer.decode(ids);
  }

  protected standIns(input: ModelInput): StandIns {
    return new StandIns(input, this.checkpoint.tokenizer);
  }

  private encode(texts: readonly MarkedText[], kind: string): number[][] {
    const { blueprint, tokenizer } = this.checkpoint;
    const { opening, end } = blueprint.tokens;
    const limit = Math.min(MAX_TOKENS, blueprint.maxLength);
    const whole = texts.map((text) => [
      ...(opening === undefined ? [] : [opening]),
      ...tokenizer.encode(text),
    ]);
    const tooLong = whole.filter(({ length }) => length >= limit).length;
    if (tooLong > 0) this.report(`${tooLong} of ${texts.length} ${kind} are cut to ${limit} tokens`);
    return whole.map((ids) => [...ids.slice(0, limit - 1), end]);
  }
}
