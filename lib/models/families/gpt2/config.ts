// What is read of a config.json, with transformers' defaults. Its decoding settings are never inherited.
import { z } from 'zod';
import { END_IDS, only, RATE, SIZE, TOKEN_ID } from '../../pretrained/blueprint.ts';

export const gpt2Config = z
  .object({
    n_embd: SIZE,
    n_head: SIZE,
    n_layer: SIZE,
    n_inner: SIZE.nullish(),
    n_positions: SIZE.default(1024),
    vocab_size: SIZE,
    activation_function: z.enum(['gelu', 'gelu_new', 'relu']).default('gelu_new'),
    layer_norm_epsilon: z.number().positive().default(1e-5),
    embd_pdrop: RATE.default(0.1),
    attn_pdrop: RATE.default(0.1),
    resid_pdrop: RATE.default(0.1),
    scale_attn_weights: only(true),
    scale_attn_by_inverse_layer_idx: only(false),
    add_cross_attention: only(false),
    tie_word_embeddings: z.boolean().default(true),
    bos_token_id: TOKEN_ID.nullable().default(50256),
    eos_token_id: END_IDS.default([50256]),
  })
  .refine((config) => config.n_embd % config.n_head === 0, { path: ['n_head'], error: 'must divide n_embd' });

export type Gpt2Config = z.infer<typeof gpt2Config>;
