// BART (Lewis et al. 2020): the original Transformer with GELU, learned positions and normalized embeddings.
import { ACTIVATIONS } from '../../../engine/activations.ts';
import type { Tensor } from '../../../engine/graph.ts';
import { add, embed, layerNorm, scale } from '../../../engine/layers.ts';
import * as op from '../../../engine/ops.ts';
import type { Parameters } from '../../../engine/parameters.ts';
import type { TargetView, View } from '../../../engine/view.ts';
import type { EncoderDecoder } from '../../seq2seq/architecture.ts';
import type { BartConfig } from './config.ts';

/** The first two rows of the position tables are never used. */
const POSITION_OFFSET = 2;
const NORM_EPSILON = 1e-5;

/** The tokens whose results are read, and a view of only those. */
interface ReadTokens {
  rows: Tensor;
  view: TargetView;
}

interface BartLayers extends EncoderDecoder {
  /** With `read`, the last layer takes no more of the other tokens than their keys and values. */
  decode(view: TargetView, read?: ReadTokens): Tensor;
}

export function bart(config: BartConfig, parameters: Parameters): BartLayers {
  const heads = {
    count: config.encoder_attention_heads,
    width: config.d_model / config.encoder_attention_heads,
  };
  const attention = { scale: heads.width ** -0.5, dropoutRate: config.attention_dropout };
  const get = (kind: 'weight' | 'bias', name: string): Tensor => parameters.get(`model.${name}.${kind}`);
  const dense = (x: Tensor, ...names: string[]): Tensor =>
    parameters.project(
      x,
      names.map((name) => `model.${name}`),
      { bias: true },
    );
  const norm = (x: Tensor, name: string): Tensor =>
    layerNorm(x, get('weight', name), get('bias', name), NORM_EPSILON);

  function embeddings(view: View, stack: string): Tensor {
    const tokens = embed(get('weight', 'shared'), view.ids);
    const positions = embed(
      get('weight', `${stack}.embed_positions`),
      op.add(view.positions, POSITION_OFFSET),
    );
    const sum = add(scale(tokens, config.scale_embedding ? Math.sqrt(config.d_model) : 1), positions);
    return view.dropout.apply(norm(sum, `${stack}.layernorm_embedding`), config.dropout);
  }

  /** Added to its input, then normalized. */
  function residual(x: Tensor, change: Tensor, view: View, normName: string): Tensor {
    return norm(add(x, view.dropout.apply(change, config.dropout)), normName);
  }

  function selfAttention(x: Tensor, view: View, layer: string, rows?: Tensor): Tensor {
    const name = `${layer}.self_attn`;
    const kept = (all: Tensor): Tensor => (rows ? embed(all, rows) : all);
    const attended = view.selfAttention(
      dense(x, `${name}.q_proj`, `${name}.k_proj`, `${name}.v_proj`),
      attention,
    );
    return residual(kept(x), dense(kept(attended), `${name}.out_proj`), view, `${name}_layer_norm`);
  }

  function crossAttention(x: Tensor, view: TargetView, index: number): Tensor {
    const name = `decoder.layers.${index}.encoder_attn`;
    const attended = view.crossAttention(dense(x, `${name}.q_proj`), index, attention);
    return residual(x, dense(attended, `${name}.out_proj`), view, `${name}_layer_norm`);
  }

  function feedForward(x: Tensor, view: View, layer: string): Tensor {
    const hidden = ACTIVATIONS[config.activation_function](dense(x, `${layer}.fc1`));
    const change = dense(view.dropout.apply(hidden, config.activation_dropout), `${layer}.fc2`);
    return residual(x, change, view, `${layer}.final_layer_norm`);
  }

  function encode(view: View): Tensor[] {
    let x = embeddings(view, 'encoder');
    for (let index = 0; index < config.encoder_layers; index++) {
      x = selfAttention(x, view, `encoder.layers.${index}`);
      x = feedForward(x, view, `encoder.layers.${index}`);
    }
    return Array.from({ length: config.decoder_layers }, (_, index) => {
      const name = `decoder.layers.${index}.encoder_attn`;
      return dense(x, `${name}.k_proj`, `${name}.v_proj`);
    });
  }

  function decode(view: TargetView, read?: ReadTokens): Tensor {
    let x = embeddings(view, 'decoder');
    for (let index = 0; index < config.decoder_layers; index++) {
      const only = index === config.decoder_layers - 1 ? read : undefined;
      x = selfAttention(x, view, `decoder.layers.${index}`, only?.rows);
      x = crossAttention(x, only?.view ?? view, index);
      x = feedForward(x, view, `decoder.layers.${index}`);
    }
    return x;
  }

  return {
    heads,
    encode,
    decode,
    output: () => ({
      weight: parameters.has('lm_head.weight') ? parameters.get('lm_head.weight') : get('weight', 'shared'),
      bias: parameters.has('final_logits_bias')
        ? op.reshape(parameters.frozen('final_logits_bias'), [-1])
        : undefined,
    }),
  };
}
