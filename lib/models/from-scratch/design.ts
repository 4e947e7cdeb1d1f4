import type { ModelInput, TrainingExample } from '../../domain/example.ts';
import type { MarkedText } from '../../domain/marked-text.ts';
import type { DecodingSettings } from '../../domain/spec.ts';
import type { Backend } from '../../engine/backend.ts';
import type { OpenOptions, Training } from '../family.ts';
import type { Generated } from '../seq2seq/search.ts';
import type { Trainable } from '../training.ts';
import type { NewWeights } from './new-weights.ts';
import type { Vocabulary } from './vocabulary.ts';
import { fromWords, piecesOf, textOf, toWords } from './words.ts';

/** A longer sequence is cut to this many words, its end token included. */
export const MAX_WORDS = 256;

/** Word ids, for each of the sequences that a network reads or writes. */
export type Ids<Side extends string> = Record<Side, readonly number[]>;

/** What the training examples decide about one side. */
export interface Lexicon {
  vocabulary: Vocabulary;
  longest: number;
}

export interface BuildOptions<Side extends string> {
  backend: Backend;
  recipe: OpenOptions['recipe'];
  weights: NewWeights;
  lexicons: Record<Side | 'target', Lexicon>;
  /** Pretrained vectors of the words that have one. */
  vectors: ReadonlyMap<string, Float32Array>;
}

export interface WordNetwork<Side extends string> {
  readonly model: Pick<Trainable<unknown>, 'saveWeights'>;
  /** The longest input that it can read, where that is less than `MAX_WORDS`. */
  readonly inputLimit?: number;
  startTraining(examples: readonly Ids<Side | 'target'>[]): Training;
  meanLoss(examples: readonly Ids<Side | 'target'>[], parts: number): number;
  generate(
    inputs: readonly Ids<Side>[],
    settings: DecodingSettings,
    onProgress?: (done: number) => void,
  ): Generated[];
}

/** A family that is trained from scratch: how it turns rows into words and back, and its network. */
export interface Design<Side extends string> {
  sides: readonly Side[];
  /** A word that is rarer in training is unknown. */
  minCount: number;
  read(input: ModelInput): Record<Side, string[]>;
  readTarget(example: TrainingExample): string[];
  write(words: readonly string[], input: ModelInput): MarkedText;
  build(options: BuildOptions<Side>): WordNetwork<Side>;
}

/** A network's size, with the recipe's dropout if it has one. */
export function withDropout<Size extends { dropout: number }>(size: Size, { recipe }: OpenOptions): Size {
  return { ...size, dropout: recipe.dropout ?? size.dropout };
}

/** From `source` to `target` as they are, with the words that are seen at least twice. */
export const PLAIN_WORDS: Omit<Design<'source'>, 'build'> = {
  sides: ['source'],
  minCount: 2,
  read: ({ source }) => ({ source: toWords(piecesOf(source)) }),
  readTarget: ({ target }) => toWords(piecesOf(target)),
  write: (words) => textOf(fromWords(words)),
};
