import { z } from 'zod';
import type { Parameters } from '../../engine/parameters.ts';
import type { ModelDefaults } from '../../domain/spec.ts';
import type { Layers, SequenceRules } from '../seq2seq/architecture.ts';

export const SIZE = z.int().positive();
export const TOKEN_ID = z.int().nonnegative();
export const RATE = z.number().min(0).lt(1);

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
