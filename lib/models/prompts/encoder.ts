// It also runs in a browser.
import type { ModelInput, TrainingExample } from '../../domain/example.ts';
import { type MarkedText, spell } from '../../domain/marked-text.ts';
import type { LaidOutPrompting } from '../../domain/prompt.ts';
import { InvalidInputError } from '../../platform/errors.ts';
import { whole } from '../../platform/numbers.ts';
import { type Alphabet, StandIns } from '../pretrained/stand-ins.ts';
import { MAX_TOKENS, TextEncoder, type TextFormat } from '../pretrained/text-encoder.ts';
import type { Pair } from '../seq2seq/objective.ts';
import { messagesFor } from './messages.ts';
import { fromPlainText, toPlainText } from './plain-text.ts';

const QUOTED_CHARACTERS = 80;
const ANY_TEXT: Alphabet = { rewrite: (text) => text, canWrite: () => true };

/** `excess` is what `excessOf` said. */
export function tooLong(row: string, { question }: ModelInput, excess: string): string {
  const quoted = question.length > QUOTED_CHARACTERS ? `${question.slice(0, QUOTED_CHARACTERS)}…` : question;
  return `the prompt of ${row} (${JSON.stringify(quoted)}) ${excess}`;
}

/** For a model that is given a prompt. Nothing is cut, since a prompt that has lost a part asks for something else. */
export class PromptEncoder extends TextEncoder {
  constructor(
    format: TextFormat,
    private readonly prompting: LaidOutPrompting,
  ) {
    super(format);
  }

  /** The whole prompt, which `sources` encodes. */
  textFor(input: ModelInput): string {
    const contents = this.contentsFor(input);
    return this.prompting.layout.frame.map((piece, at) => piece + (contents[at] ?? '')).join('');
  }

  override sources(inputs: readonly ModelInput[]): number[][] {
    return inputs.map((input, at) => this.fitting(input, at, { source: this.source(input) }).source);
  }

  override pairs(examples: readonly TrainingExample[]): Pair[] {
    return examples.map((example, at) => this.fitting(example, at, this.pair(example)));
  }

  /** Why a prompt, or an example's with its sentence, is too long for the model. Null where it fits. */
  excessOf(input: ModelInput | TrainingExample): string | null {
    return this.excess('target' in input ? this.pair(input) : { source: this.source(input) });
  }

  protected override templateOf(input: ModelInput, ids: readonly number[]): MarkedText {
    return fromPlainText(input, spell(this.checkpoint.tokenizer.decode(ids)));
  }

  /** A model that goes on from its prompt has tokens for bytes, and is given every word as it is. */
  protected override standIns(input: ModelInput): StandIns {
    return this.prompting.layout.reply ? new StandIns(input, ANY_TEXT) : super.standIns(input);
  }

  private contentsFor(input: ModelInput): string[] {
    const contents = messagesFor(this.prompting, input).map(({ content }) => content);
    return [...contents.slice(0, -1), spell(this.standIns(input).putIn(contents.slice(-1)))];
  }

  private source(input: ModelInput): number[] {
    const { frame, reply } = this.prompting.layout;
    const ids = this.checkpoint.tokenizer.encodeFramed(frame, this.contentsFor(input));
    return reply ? ids : this.enclosed(ids);
  }

  private pair(example: TrainingExample): { source: number[]; target: number[] } {
    const { tokenizer } = this.checkpoint;
    const { frame, reply } = this.prompting.layout;
    const source = this.source(example);
    const sentence = toPlainText(example, this.standIns(example).putIn(example.target));
    if (!reply) return { source, target: this.enclosed(tokenizer.encode([sentence])) };
    // After its prompt, since some tokenizers put a space before a text that stands alone.
    const said = reply.lead + sentence;
    const both = tokenizer.encodeFramed(frame, [...this.contentsFor(example), said]);
    const goesOn = source.every((id, at) => both[at] === id);
    return {
      source,
      target: [...(goesOn ? both.slice(source.length) : tokenizer.encode([said])), reply.end],
    };
  }

  /** As an encoder-decoder takes a text. */
  private enclosed(ids: readonly number[]): number[] {
    const { opening, end } = this.checkpoint.blueprint.tokens;
    return [...(opening === undefined ? [] : [opening]), ...ids, end];
  }

  private excess({ source, target }: Pick<Pair, 'source'> & Partial<Pair>): string | null {
    const { maxLength } = this.checkpoint.blueprint;
    const has = `has ${whole(source.length)} tokens`;
    const both = target ? `${has} and its sentence ${whole(target.length)}` : has;
    if (this.prompting.layout.reply) {
      const fits = source.length + (target?.length ?? 1) <= maxLength;
      return fits
        ? null
        : `${both}, and the model takes ${whole(maxLength)} for a prompt and its output together`;
    }
    const limit = Math.min(MAX_TOKENS, maxLength);
    const fits = Math.max(source.length, target?.length ?? 0) <= limit;
    return fits ? null : `${both}, and the model takes ${whole(limit)}`;
  }

  private fitting<Ids extends Pick<Pair, 'source'>>(input: ModelInput, at: number, ids: Ids): Ids {
    const excess = this.excess(ids);
    if (excess) throw new InvalidInputError(tooLong(`input ${at + 1}`, input, excess));
    return ids;
  }
}
