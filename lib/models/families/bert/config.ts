// What is read of an encoder's config.json, with transformers' defaults.
import { z } from 'zod';
import { SIZE, TOKEN_ID } from '../../pretrained/blueprint.ts';

const ACTIVATION = z.enum(['gelu', 'gelu_new', 'relu']).default('gelu');

export type EncoderSize = Record<'vocabulary' | 'width' | 'layers' | 'feedForward', number>;

/** BERT and its relatives differ only in this. */
export interface EncoderConfig extends EncoderSize {
  /** What a checkpoint with a head puts before the names of the encoder's tensors. */
  stem: 'bert' | 'roberta' | 'distilbert';
  heads: number;
  activation: z.output<typeof ACTIVATION>;
  normEpsilon: number;
  /** The longest sequence that it has positions for. */
  maxLength: number;
  /** RoBERTa's positions start after this id, and pass over its token. */
  paddingId?: number;
}

const bertKeys = z.object({
  vocab_size: SIZE,
  hidden_size: SIZE,
  num_attention_heads: SIZE,
  num_hidden_layers: SIZE,
  intermediate_size: SIZE,
  hidden_act: ACTIVATION,
  layer_norm_eps: z.number().positive().default(1e-12),
  max_position_embeddings: SIZE.default(512),
  position_embedding_type: z.literal('absolute').nullish(),
  is_decoder: z.literal(false).optional(),
});

const fromBertKeys = (config: z.output<typeof bertKeys>): EncoderConfig => ({
  stem: 'bert',
  vocabulary: config.vocab_size,
  width: config.hidden_size,
  heads: config.num_attention_heads,
  layers: config.num_hidden_layers,
  feedForward: config.intermediate_size,
  activation: config.hidden_act,
  normEpsilon: config.layer_norm_eps,
  maxLength: config.max_position_embeddings,
});

export const bertConfig = bertKeys.transform(fromBertKeys);

const robertaConfig = bertKeys
  .extend({ pad_token_id: TOKEN_ID.default(1) })
  .transform((config): EncoderConfig => ({
    ...fromBertKeys(config),
    stem: 'roberta',
    maxLength: config.max_position_embeddings - config.pad_token_id - 1,
    paddingId: config.pad_token_id,
  }));

const distilBertConfig = z
  .object({
    vocab_size: SIZE,
    dim: SIZE,
    n_heads: SIZE,
    n_layers: SIZE,
    hidden_dim: SIZE,
    activation: ACTIVATION,
    max_position_embeddings: SIZE.default(512),
  })
  .transform((config): EncoderConfig => ({
    stem: 'distilbert',
    vocabulary: config.vocab_size,
    width: config.dim,
    heads: config.n_heads,
    layers: config.n_layers,
    feedForward: config.hidden_dim,
    activation: config.activation,
    normEpsilon: 1e-12,
    maxLength: config.max_position_embeddings,
  }));

export const ENCODERS: readonly { modelType: string; title: string; config: z.ZodType<EncoderConfig> }[] = [
  { modelType: 'bert', title: 'BERT', config: bertConfig },
  { modelType: 'roberta', title: 'RoBERTa', config: robertaConfig },
  { modelType: 'xlm-roberta', title: 'XLM-R', config: robertaConfig },
  { modelType: 'distilbert', title: 'DistilBERT', config: distilBertConfig },
];

/** The matrices only. */
export const parametersOf = ({ vocabulary, width, layers, feedForward }: EncoderSize): number =>
  vocabulary * width + layers * (4 * width * width + 2 * width * feedForward);
