import type { LaidOutPrompting } from '../domain/prompt.ts';
import type { DecodingSettings, TextSettings } from '../domain/spec.ts';
import type { SpecialTokens } from '../models/seq2seq/architecture.ts';

export const DESCRIPTION_FILE = 'verbalizer.json';
/** The second is for a model with a prompt, which a reader of the first would leave out in silence. */
export const DESCRIPTION_VERSIONS = { plain: 1, prompted: 2 };

/** What an exported folder needs beside its graphs and its tokenizer. */
export interface Description extends TextSettings, DecodingSettings {
  formatVersion: number;
  sourcePrefix: string;
  tokens: SpecialTokens;
  /** The positions that the model has, where they are limited. */
  maxLength: number | null;
  /** The output layer's later rows stand for no token. */
  tokenCount: number;
  /** The only tokens that it may write, under `outputVocabulary: training`. */
  outputIds: number[] | null;
  prompting?: LaidOutPrompting;
}
