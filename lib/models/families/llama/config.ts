// What is read of a config.json, with transformers' defaults. Its decoding settings are never inherited.
import { z } from 'zod';
import { END_IDS, only, RATE, SIZE, TOKEN_ID } from '../../pretrained/blueprint.ts';
import { ropeParameters, withRopeParameters } from './rope.ts';

const common = z.object({
  hidden_size: SIZE,
  intermediate_size: SIZE,
  num_hidden_layers: SIZE,
  num_attention_heads: SIZE,
  num_key_value_heads: SIZE.nullish(),
  head_dim: SIZE.nullish(),
  vocab_size: SIZE,
  max_position_embeddings: SIZE,
  hidden_act: only('silu'),
  rms_norm_eps: z.number().positive().default(1e-6),
  attention_dropout: RATE.nullish(),
  attention_bias: z.boolean().default(false),
  mlp_bias: z.boolean().default(false),
  rope_parameters: ropeParameters,
  rope_interleaved: only(false),
  use_sliding_window: only(false),
  layer_types: z.array(only('full_attention')).nullish(),
  tie_word_embeddings: z.boolean().default(false),
  bos_token_id: TOKEN_ID.nullish(),
  eos_token_id: END_IDS,
});

/** How a member of the family departs from Llama. */
export interface Variant {
  className: string;
  /** What its config means where it is silent. */
  defaults: Record<string, unknown>;
  /** What holds whatever its config says. */
  fixed?: Record<string, unknown>;
  /** Its attention's output has no bias, though the projections before it have. */
  plainOutput?: boolean;
  /** It normalizes each head's queries and keys. */
  normalizesHeads?: boolean;
}

const sized = common
  .transform((config) => ({
    ...config,
    num_key_value_heads: config.num_key_value_heads ?? config.num_attention_heads,
    head_dim: config.head_dim ?? Math.floor(config.hidden_size / config.num_attention_heads),
  }))
  .refine((config) => config.num_attention_heads % config.num_key_value_heads === 0, {
    path: ['num_key_value_heads'],
    error: 'must divide num_attention_heads',
  })
  .refine((config) => config.head_dim > 0 && config.head_dim % 2 === 0, {
    path: ['head_dim'],
    error: 'must be even',
  });

export type LlamaConfig = z.infer<typeof sized>;

export function llamaConfig({ defaults, fixed }: Variant): z.ZodType<LlamaConfig> {
  return z.preprocess((json: object) => withRopeParameters({ ...defaults, ...json, ...fixed }), sized);
}
