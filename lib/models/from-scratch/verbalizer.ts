import { join } from 'node:path';
import type { ModelInput, ModelOutput, TrainingExample } from '../../domain/example.ts';
import type { DecodingSettings } from '../../domain/spec.ts';
import type { Backend } from '../../engine/backend.ts';
import type { Weights } from '../../engine/parameters.ts';
import { InvalidInputError } from '../../platform/errors.ts';
import { readManifest, writeManifest } from '../checkpoints/manifest.ts';
import { readSafetensors } from '../checkpoints/safetensors.ts';
import type { OpenOptions, Training, Verbalizer } from '../family.ts';
import { type Design, type Ids, type Lexicon, MAX_WORDS, type WordNetwork } from './design.ts';
import { NewWeights } from './new-weights.ts';
import { Vocabulary } from './vocabulary.ts';
import type { WordVectors } from './word-vectors.ts';
import { lacksWords } from './words.ts';

const WEIGHTS = 'model.safetensors';

type Lexicons<Side extends string> = Record<Side | 'target', Lexicon>;

function bySide<Side extends string, T>(sides: readonly Side[], value: (side: Side) => T): Record<Side, T> {
  return Object.fromEntries(sides.map((side) => [side, value(side)])) as Record<Side, T>;
}

/** Its network exists only once there is a vocabulary: from the training examples, or from a saved folder. */
export class WordVerbalizer<Side extends string> implements Verbalizer {
  private readonly allSides: readonly (Side | 'target')[];
  private built: { lexicons: Lexicons<Side>; network: WordNetwork<Side> } | undefined;

  private constructor(
    private readonly design: Design<Side>,
    readonly backend: Backend,
    private readonly options: OpenOptions,
    private readonly wordVectors?: WordVectors,
  ) {
    this.allSides = [...design.sides, 'target'];
  }

  static async open<Side extends string>(
    design: Design<Side>,
    options: OpenOptions,
    wordVectors?: WordVectors,
  ): Promise<WordVerbalizer<Side>> {
    const verbalizer = new WordVerbalizer(design, await options.backend(), options, wordVectors);
    if (options.weightsFolder) await verbalizer.load(options.weightsFolder);
    return verbalizer;
  }

  get network(): WordNetwork<Side> {
    return this.trained.network;
  }

  startTraining(examples: readonly TrainingExample[]): Training {
    const { design, allSides } = this;
    const rows = this.wordsOf(examples);
    const lexicons = bySide(allSides, (side): Lexicon => {
      const sequences = rows.map((row) => row[side]);
      const longest = sequences.reduce((most, { length }) => Math.max(most, length + 1), 0);
      return { vocabulary: Vocabulary.of(sequences, design.minCount), longest: Math.min(longest, MAX_WORDS) };
    });
    const sizes = allSides.map((side) => `${lexicons[side].vocabulary.size} ${side} words`);
    this.options.report(`the vocabulary has ${sizes.join(', ')}`);
    this.build(lexicons, this.vectorsFor(lexicons));
    return this.network.startTraining(this.encode(rows, allSides, MAX_WORDS));
  }

  meanLoss(examples: readonly TrainingExample[], parts: number): number {
    return this.network.meanLoss(this.encode(this.wordsOf(examples), this.allSides, MAX_WORDS), parts);
  }

  decode(
    inputs: readonly ModelInput[],
    settings: DecodingSettings,
    onProgress?: (done: number) => void,
  ): ModelOutput[] {
    const { design } = this;
    const { network, lexicons } = this.trained;
    const rows = inputs.map((input) => design.read(input));
    const encoded = this.encode(rows, design.sides, network.inputLimit ?? MAX_WORDS);
    const side = design.sides[0]!;
    const isKnown = (word: string): boolean => lexicons[side].vocabulary.has(word);
    return network.generate(encoded, settings, onProgress).map(({ ids, stopReason }, index) => {
      const input = inputs[index]!;
      const template = design.write(lexicons.target.vocabulary.decode(ids), input);
      return { template, stopReason, damaged: lacksWords(input, rows[index]![side], template, isKnown) };
    });
  }

  canWrite(_reference: string, example: TrainingExample): boolean {
    const { vocabulary } = this.trained.lexicons.target;
    return this.design.readTarget(example).every((word) => vocabulary.has(word));
  }

  async save(folder: string): Promise<void> {
    const { lexicons, network } = this.trained;
    const sides = bySide(this.allSides, (side) => ({
      longest: lexicons[side].longest,
      words: lexicons[side].vocabulary.words,
    }));
    await writeManifest(folder, { system: this.options.model, sides });
    await network.model.saveWeights(join(folder, WEIGHTS));
  }

  private get trained(): NonNullable<typeof this.built> {
    if (this.built) return this.built;
    throw new InvalidInputError(`${this.options.model} has no vocabulary before it is trained`);
  }

  private wordsOf(examples: readonly TrainingExample[]): Record<Side | 'target', string[]>[] {
    return examples.map((example) => ({
      ...this.design.read(example),
      target: this.design.readTarget(example),
    }));
  }

  private vectorsFor(lexicons: Lexicons<Side>): ReadonlyMap<string, Float32Array> {
    if (!this.wordVectors) return new Map();
    const words = this.design.sides.flatMap((side) => lexicons[side].vocabulary.words);
    const distinct = [...new Set(words.map((word) => word.trim()))];
    const vectors = this.wordVectors(distinct);
    this.options.report(`${vectors.size} of ${distinct.length} input words start from a word vector`);
    return vectors;
  }

  private async load(folder: string): Promise<void> {
    const { sides } = await readManifest(folder);
    const lexicons = bySide(this.allSides, (side): Lexicon => {
      const { longest, words } = (sides as Record<string, { longest: number; words: string[] }>)[side]!;
      return { longest, vocabulary: new Vocabulary(words) };
    });
    this.build(lexicons, new Map(), await readSafetensors([join(folder, WEIGHTS)]));
  }

  private build(lexicons: Lexicons<Side>, vectors: ReadonlyMap<string, Float32Array>, saved?: Weights): void {
    const { recipe } = this.options;
    const weights = new NewWeights(recipe.seed, saved);
    const network = this.design.build({ backend: this.backend, recipe, weights, lexicons, vectors });
    this.built = { lexicons, network };
  }

  private encode<Read extends Side | 'target'>(
    rows: readonly Record<Read, string[]>[],
    sides: readonly Read[],
    limit: number,
  ): Ids<Read>[] {
    const { lexicons } = this.trained;
    const tooLong = rows.filter((row) => sides.some((side) => row[side].length >= limit)).length;
    if (tooLong > 0) this.options.report(`${tooLong} of ${rows.length} rows are cut to ${limit} words`);
    return rows.map((row) =>
      bySide(sides, (side) => lexicons[side].vocabulary.encode(row[side].slice(0, limit - 1))),
    );
  }
}
