// All that lies between people's text and a pretrained model's ids. It also runs in a browser.
import { sentenceOf, type Sentence } from '../../datasets/filling.ts';
import { inputFor } from '../../datasets/masking.ts';
import type { Row } from '../../domain/dataset.ts';
import type { LaidOutPrompting } from '../../domain/prompt.ts';
import type { TextSettings } from '../../domain/spec.ts';
import { PromptEncoder } from '../prompts/encoder.ts';
import { TextEncoder } from './text-encoder.ts';
import { MarkedTokenizer } from './tokenizer.ts';

export interface CodecSettings extends TextSettings {
  sourcePrefix: string;
  /** The ids that open and end a text. Only BART has the first. */
  opening?: number | null;
  end: number;
  /** The positions that the model has, where they are limited. */
  maxLength?: number | null;
  /** Of an encoder-decoder that takes a prompt. */
  prompting?: LaidOutPrompting | null;
}

export type Asked = Pick<Row, 'question' | 'answer' | 'subject'>;

export interface SentenceCodec {
  /** The whole source, with its prefix and its end token. */
  encode(asked: Asked): number[];
  /** Start, padding and end tokens are passed over. */
  decode(asked: Asked, ids: readonly number[]): Sentence;
}

export function sentenceCodec(tokenizerJson: object, settings: CodecSettings): SentenceCodec {
  const { sourcePrefix, opening, end, maxLength, prompting } = settings;
  const format = {
    tokenizer: new MarkedTokenizer(tokenizerJson, 'the model', { addsMarkers: !prompting }),
    blueprint: {
      sourcePrefix,
      tokens: { opening: opening ?? undefined, end },
      maxLength: maxLength ?? Infinity,
    },
  };
  const encoder = prompting ? new PromptEncoder(format, prompting) : new TextEncoder(format);
  return {
    encode: (asked) => encoder.sources([inputFor(asked, settings.masking, settings.case)])[0]!,
    decode(asked, ids) {
      const input = inputFor(asked, settings.masking, settings.case);
      return sentenceOf(input, encoder.read(input, ids));
    },
  };
}
