// GPT-2 (Radford et al. 2019): a causal pre-norm Transformer, whose matrices are stored [inputs, outputs].
import { ACTIVATIONS } from '../../../engine/activations.ts';
import type { Tensor } from '../../../engine/graph.ts';
import { add, embed, layerNorm } from '../../../engine/layers.ts';
import type { Parameters } from '../../../engine/parameters.ts';
import type { View } from '../../../engine/view.ts';
import type { DecoderOnly } from '../../seq2seq/architecture.ts';
import type { Gpt2Config } from './config.ts';

export function gpt2(config: Gpt2Config, parameters: Parameters): DecoderOnly {
  const heads = { count: config.n_head, width: config.n_embd / config.n_head };
  const attention = { scale: heads.width ** -0.5, dropoutRate: config.attn_pdrop };
  const get = (name: string): Tensor => parameters.get(`transformer.${name}`);
  const dense = (x: Tensor, name: string): Tensor =>
    parameters.project(x, [`transformer.${name}`], { bias: true, transposed: true });
  const norm = (x: Tensor, name: string): Tensor =>
    layerNorm(x, get(`${name}.weight`), get(`${name}.bias`), config.layer_norm_epsilon);

  function decode(view: View): Tensor {
    const embedded = add(embed(get('wte.weight'), view.ids), embed(get('wpe.weight'), view.positions));
    let x = view.dropout.apply(embedded, config.embd_pdrop);
    for (let index = 0; index < config.n_layer; index++) {
      const layer = `h.${index}`;
      const attended = view.selfAttention(dense(norm(x, `${layer}.ln_1`), `${layer}.attn.c_attn`), attention);
      x = add(x, view.dropout.apply(dense(attended, `${layer}.attn.c_proj`), config.resid_pdrop));
      const hidden = ACTIVATIONS[config.activation_function](
        dense(norm(x, `${layer}.ln_2`), `${layer}.mlp.c_fc`),
      );
      x = add(x, view.dropout.apply(dense(hidden, `${layer}.mlp.c_proj`), config.resid_pdrop));
    }
    return norm(x, 'ln_f');
  }

  const ownHead = !config.tie_word_embeddings || parameters.has('lm_head.weight');
  return {
    heads,
    layers: config.n_layer,
    decode,
    output: () => ({ weight: ownHead ? parameters.get('lm_head.weight') : get('wte.weight') }),
  };
}
