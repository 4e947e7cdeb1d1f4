// Llama (Touvron et al. 2023): a causal pre-norm Transformer with rotary positions, grouped keys and a gated SiLU.
import { gatedSilu } from '../../../engine/activations.ts';
import type { Tensor } from '../../../engine/graph.ts';
import { add, embed, rmsNorm } from '../../../engine/layers.ts';
import type { Parameters } from '../../../engine/parameters.ts';
import { rotary } from '../../../engine/rotary.ts';
import { join, reshape } from '../../../engine/shaping.ts';
import type { View } from '../../../engine/view.ts';
import type { DecoderOnly } from '../../seq2seq/architecture.ts';
import type { LlamaConfig, Variant } from './config.ts';
import { frequenciesOf } from './rope.ts';

export function llama(config: LlamaConfig, variant: Variant, parameters: Parameters): DecoderOnly {
  const heads = {
    count: config.num_attention_heads,
    width: config.head_dim,
    groups: config.num_key_value_heads,
  };
  // Queries and keys each take the root of the scores' scale as they are turned, where it costs nothing.
  const gain = heads.width ** -0.25;
  const attention = { scale: 1, dropoutRate: config.attention_dropout ?? 0 };
  const frequencies = frequenciesOf(config.rope_parameters, heads.width);
  const embeddings = (): Tensor => parameters.get('model.embed_tokens.weight');
  const norm = (x: Tensor, name: string): Tensor =>
    rmsNorm(x, parameters.get(`${name}.weight`), config.rms_norm_eps);

  function queriesAndKeys(x: Tensor, module: string): Tensor {
    const options = { bias: config.attention_bias };
    if (!variant.normalizesHeads)
      return parameters.project(x, [`${module}.q_proj`, `${module}.k_proj`], options);
    const parts = ['q', 'k'].map((part) => {
      const projected = parameters.project(x, [`${module}.${part}_proj`], options);
      return reshape(norm(reshape(projected, [-1, heads.width]), `${module}.${part}_norm`), projected.shape);
    });
    return join(parts, 1);
  }

  function selfAttention(x: Tensor, view: View, turn: (x: Tensor) => Tensor, module: string): Tensor {
    const bias = config.attention_bias;
    const projected = join(
      [turn(queriesAndKeys(x, module)), parameters.project(x, [`${module}.v_proj`], { bias })],
      1,
    );
    const attended = view.selfAttention(projected, attention);
    return parameters.project(attended, [`${module}.o_proj`], { bias: bias && !variant.plainOutput });
  }

  function feedForward(x: Tensor, module: string): Tensor {
    const dense = (input: Tensor, name: string): Tensor =>
      parameters.project(input, [`${module}.${name}_proj`], { bias: config.mlp_bias });
    return dense(gatedSilu(dense(x, 'gate'), dense(x, 'up')), 'down');
  }

  function decode(view: View): Tensor {
    const turn = rotary(view.positions, frequencies, gain);
    let x = embed(embeddings(), view.ids);
    for (let index = 0; index < config.num_hidden_layers; index++) {
      const layer = `model.layers.${index}`;
      x = add(x, selfAttention(norm(x, `${layer}.input_layernorm`), view, turn, `${layer}.self_attn`));
      x = add(x, feedForward(norm(x, `${layer}.post_attention_layernorm`), `${layer}.mlp`));
    }
    return norm(x, 'model.norm');
  }

  const ownHead = !config.tie_word_embeddings || parameters.has('lm_head.weight');
  return {
    heads,
    layers: config.num_hidden_layers,
    decode,
    output: () => ({ weight: ownHead ? parameters.get('lm_head.weight') : embeddings() }),
  };
}
