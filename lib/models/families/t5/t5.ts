// T5 (Raffel et al. 2020), with the gated feed-forward layer and the separate output matrix of Flan-T5.
import { ACTIVATIONS } from '../../../engine/activations.ts';
import type { Tensor } from '../../../engine/graph.ts';
import { add, embed, multiply, rmsNorm, scale } from '../../../engine/layers.ts';
import type { Parameters } from '../../../engine/parameters.ts';
import type { TargetView, View } from '../../../engine/view.ts';
import type { Layers } from '../../pretrained/blueprint.ts';
import type { T5Config } from './config.ts';

type Stack = 'encoder' | 'decoder';

/** Near distances get a bucket each, far ones share buckets that widen logarithmically. `distance` is key − query. */
export function relativeBucket(distance: number, stack: Stack, buckets: number, reach: number): number {
  const perSide = stack === 'encoder' ? Math.floor(buckets / 2) : buckets;
  const side = stack === 'encoder' && distance > 0 ? perSide : 0;
  const size = stack === 'encoder' ? Math.abs(distance) : Math.max(0, -distance);
  const exact = Math.floor(perSide / 2);
  if (size < exact) return side + size;
  // Rounded as the 32-bit original is, which decides the distances that lie on a bucket's edge.
  const { fround, log } = Math;
  const share = fround(fround(log(fround(size / exact))) / fround(log(reach / exact)));
  return side + Math.min(perSide - 1, exact + Math.floor(fround(share * (perSide - exact))));
}

export function t5(config: T5Config, parameters: Parameters): Layers {
  const rate = config.dropout_rate;
  const attention = { scale: 1, dropoutRate: rate };
  const weight = (name: string): Tensor => parameters.get(`${name}.weight`);
  const dense = (x: Tensor, ...names: string[]): Tensor => parameters.project(x, names);
  const norm = (x: Tensor, name: string): Tensor => rmsNorm(x, weight(name), config.layer_norm_epsilon);

  function positionBias(view: View, stack: Stack): Tensor {
    const { relative_attention_num_buckets: count, relative_attention_max_distance: reach } = config;
    const buckets = Array.from({ length: 2 * reach + 1 }, (_, at) =>
      relativeBucket(at - reach, stack, count, reach),
    );
    const table = weight(`${stack}.block.0.layer.0.SelfAttention.relative_attention_bias`);
    return view.relativeBias(embed(table, parameters.graph.int(buckets)), reach);
  }

  /** Normalized before, added to its input after. */
  function sublayer(x: Tensor, view: View, layer: string, body: (normal: Tensor) => Tensor): Tensor {
    return add(x, view.dropout.apply(body(norm(x, `${layer}.layer_norm`)), rate));
  }

  function selfAttention(x: Tensor, view: View, layer: string, bias: Tensor): Tensor {
    const name = `${layer}.SelfAttention`;
    return sublayer(x, view, layer, (normal) => {
      const projected = dense(normal, `${name}.q`, `${name}.k`, `${name}.v`);
      return dense(view.selfAttention(projected, attention, bias), `${name}.o`);
    });
  }

  function crossAttention(x: Tensor, view: TargetView, block: number): Tensor {
    const layer = `decoder.block.${block}.layer.1`;
    return sublayer(x, view, layer, (normal) => {
      const queries = dense(normal, `${layer}.EncDecAttention.q`);
      return dense(view.crossAttention(queries, block, attention), `${layer}.EncDecAttention.o`);
    });
  }

  function feedForward(x: Tensor, view: View, layer: string): Tensor {
    return sublayer(x, view, layer, (normal) => {
      const up = (name: string): Tensor => dense(normal, `${layer}.DenseReluDense.${name}`);
      const hidden =
        config.feed_forward_proj === 'relu'
          ? view.dropout.afterRelu(up('wi'), rate)
          : view.dropout.apply(multiply(ACTIVATIONS.gelu_new(up('wi_0')), up('wi_1')), rate);
      return dense(hidden, `${layer}.DenseReluDense.wo`);
    });
  }

  function encode(view: View): Tensor[] {
    const bias = positionBias(view, 'encoder');
    let x = view.dropout.apply(embed(weight('shared'), view.ids), rate);
    for (let block = 0; block < config.num_layers; block++) {
      x = selfAttention(x, view, `encoder.block.${block}.layer.0`, bias);
      x = feedForward(x, view, `encoder.block.${block}.layer.1`);
    }
    const encoded = view.dropout.apply(norm(x, 'encoder.final_layer_norm'), rate);
    return Array.from({ length: config.num_decoder_layers ?? config.num_layers }, (_, block) => {
      const name = `decoder.block.${block}.layer.1.EncDecAttention`;
      return dense(encoded, `${name}.k`, `${name}.v`);
    });
  }

  function decode(view: TargetView): Tensor {
    const bias = positionBias(view, 'decoder');
    let x = view.dropout.apply(embed(weight('shared'), view.ids), rate);
    for (let block = 0; block < (config.num_decoder_layers ?? config.num_layers); block++) {
      x = selfAttention(x, view, `decoder.block.${block}.layer.0`, bias);
      x = crossAttention(x, view, block);
      x = feedForward(x, view, `decoder.block.${block}.layer.2`);
    }
    const decoded = view.dropout.apply(norm(x, 'decoder.final_layer_norm'), rate);
    return scale(
      decoded,
      (config.scale_decoder_outputs ?? config.tie_word_embeddings) ? config.d_model ** -0.5 : 1,
    );
  }

  return {
    heads: { count: config.num_heads, width: config.d_kv },
    encode,
    decode,
    output: () => ({ weight: weight(parameters.has('lm_head.weight') ? 'lm_head' : 'shared') }),
  };
}
