import { z } from 'zod';
import type { Parameters } from '../../engine/parameters.ts';
import type { ModelDefaults } from '../../domain/spec.ts';
import type { Layers, SequenceRules, SpecialTokens } from '../seq2seq/architecture.ts';

export const SIZE = z.int().positive();
export const TOKEN_ID = z.int().nonnegative();
export const RATE = z.number().min(0).lt(1);

export const END_IDS = z.union([TOKEN_ID.transform((id) => [id]), z.array(TOKEN_ID).min(1)], {
  error: 'must name the token that ends an output',
});

/** For an option of which one value is implemented. */
export const only = (value: string | number | boolean): z.ZodType =>
  z
    .literal(value, {
      error: ({ input }) => `${JSON.stringify(input)} is not implemented, only ${JSON.stringify(value)}`,
    })
    .nullish();

export const DECODER_DEFAULTS: ModelDefaults = {
  epochs: 3,
  batchSize: 16,
  learningRate: 1e-4,
  warmupSteps: 0,
  clipNorm: 1,
};

export function decoderTokens(config: {
  bos_token_id?: number | null;
  eos_token_id: number[];
}): SpecialTokens {
  const [end, ...stops] = config.eos_token_id;
  return { start: config.bos_token_id ?? end!, end: end!, stops, forcesEnd: false };
}

export type { Layers };

/** All that the rest needs to know of one checkpoint, worked out from its config.json. */
export interface Blueprint extends SequenceRules {
  /** It has no encoder: a source is a prompt, which the output continues. */
  decoderOnly?: boolean;
  width: number;
  /** The matrices only, which is within a percent of the whole. */
  parameters: number;
  /** The tensor of the token embeddings, and whether the config calls the output matrix a copy of it. */
  embeddings: string;
  tied: boolean;
  sourcePrefix: string;
  /** The config's rates of dropout, all of which a recipe's replaces. */
  dropoutKeys: readonly string[];
  /** For transformers, which loads the trained folder. */
  exported: { className: string; padId: number; specialTokens: Record<string, string> };
  define(parameters: Parameters): Layers;
}

export interface KnownModel {
  id: string;
  /** A pinned model is planned without the hub, and is the same for every lab. Others follow their main branch. */
  pinned?: { commit: string; parameters: number };
}

/** A family whose models come as checkpoints. Their config.json says which family they are of. */
export interface PretrainedFamily {
  modelType: string;
  /** For messages. */
  titles: string[];
  shortNames: Record<string, KnownModel>;
  /** Tells the family by a model's name, where its config.json is out of reach. */
  namePattern?: RegExp;
  defaults: ModelDefaults;
  blueprint: z.ZodType<Blueprint>;
}
