// The layers of Vaswani et al. (2017): post-norm, ReLU, and embeddings scaled by the root of their width.
import type { AttentionSettings } from '../../engine/attention.ts';
import type { Dropout } from '../../engine/dropout.ts';
import type { Tensor } from '../../engine/graph.ts';
import { add, embed, layerNorm, linear, scale } from '../../engine/layers.ts';
import type { Parameters } from '../../engine/parameters.ts';
import { withOnes } from '../../engine/shaping.ts';
import type { TargetView, View } from '../../engine/view.ts';
import type { Architecture, EncoderDecoder } from '../seq2seq/architecture.ts';
import { MAX_WORDS } from './design.ts';
import {
  constant,
  type Declare,
  declarer,
  glorot,
  type Initializer,
  type NewWeights,
} from './new-weights.ts';
import { TOKENS } from './vocabulary.ts';

export interface TransformerSize {
  width: number;
  heads: number;
  layers: number;
  feedForward: number;
  dropout: number;
  positions: 'learned' | 'sinusoidal';
}

const NORM_EPSILON = 1e-5;

const sinusoids: Initializer = ([rows, width]) =>
  new Float32Array(rows! * width!).map((_, cell) => {
    const column = cell % width!;
    const angle = Math.floor(cell / width!) / 10_000 ** ((column - (column % 2)) / width!);
    return column % 2 === 0 ? Math.sin(angle) : Math.cos(angle);
  });

export class TransformerLayers {
  readonly declare: Declare;
  private readonly attention: AttentionSettings;

  constructor(
    private readonly size: TransformerSize,
    private readonly parameters: Parameters,
    private readonly weights: NewWeights,
  ) {
    this.declare = declarer(parameters, weights);
    this.attention = { scale: (size.width / size.heads) ** -0.5, dropoutRate: size.dropout };
  }

  /** Several names give their projections side by side, in one product. */
  dense(x: Tensor, names: string[], inputs = this.size.width, outputs = this.size.width): Tensor {
    const { parameters, weights } = this;
    const matrices = names.map((name) => weights.declare(`${name}.weight`, [outputs, inputs], glorot));
    const biases = names.map((name) => weights.declare(`${name}.bias`, [outputs], constant(0)));
    return linear(x, parameters.get(...matrices), parameters.get(...biases));
  }

  /** [tokens, width] */
  encoder(view: View, stack: string, words: number, initializer = glorot): Tensor {
    let x = this.embeddings(view, stack, words, initializer);
    for (let index = 0; index < this.size.layers; index++)
      x = this.encoderLayer(x, view, `${stack}.${index}`);
    return x;
  }

  encoderLayer(x: Tensor, view: View, layer: string): Tensor {
    return this.feedForward(this.selfAttention(x, view, layer), view.dropout, layer);
  }

  /** A decoder over `words` words, which attends to what `encode` gives. */
  architecture(words: number, encode: (source: View) => Tensor): Architecture<EncoderDecoder> {
    const { width, heads } = this.size;
    const layers = Array.from({ length: this.size.layers }, (_, index) => `decoder.${index}`);
    return {
      heads: { count: heads, width: width / heads },
      tokens: TOKENS,
      maxLength: MAX_WORDS,
      encode: (source) => {
        const encoded = encode(source);
        return layers.map((layer) => this.dense(encoded, [`${layer}.cross.key`, `${layer}.cross.value`]));
      },
      decode: (view) => {
        let x = this.embeddings(view, 'decoder', words, glorot);
        for (const [index, layer] of layers.entries()) {
          x = this.crossAttention(this.selfAttention(x, view, layer), view, layer, index);
          x = this.feedForward(x, view.dropout, layer);
        }
        return withOnes(x);
      },
      output: () => ({ weight: this.declare('output.weight', [words, width + 1], glorot) }),
    };
  }

  private embeddings(view: View, stack: string, words: number, initializer: Initializer): Tensor {
    const { width, dropout } = this.size;
    const tokens = embed(this.declare(`${stack}.words`, [words, width], initializer), view.ids);
    const positions =
      this.size.positions === 'learned'
        ? this.declare(`${stack}.positions`, [MAX_WORDS, width], glorot)
        : this.parameters.frozen(this.weights.declare('positions', [MAX_WORDS, width], sinusoids));
    return view.dropout.apply(
      add(scale(tokens, Math.sqrt(width)), embed(positions, view.positions)),
      dropout,
    );
  }

  private selfAttention(x: Tensor, view: View, layer: string): Tensor {
    const name = `${layer}.self`;
    const projected = this.dense(x, [`${name}.query`, `${name}.key`, `${name}.value`]);
    const attended = view.selfAttention(projected, this.attention);
    return this.residual(x, this.dense(attended, [`${name}.out`]), view.dropout, name);
  }

  private crossAttention(x: Tensor, view: TargetView, layer: string, index: number): Tensor {
    const name = `${layer}.cross`;
    const attended = view.crossAttention(this.dense(x, [`${name}.query`]), index, this.attention);
    return this.residual(x, this.dense(attended, [`${name}.out`]), view.dropout, name);
  }

  private feedForward(x: Tensor, dropout: Dropout, layer: string): Tensor {
    const { width, feedForward } = this.size;
    const name = `${layer}.feed_forward`;
    const hidden = dropout.afterRelu(this.dense(x, [`${name}.in`], width, feedForward), this.size.dropout);
    return this.residual(x, this.dense(hidden, [`${name}.out`], feedForward), dropout, name);
  }

  private residual(x: Tensor, change: Tensor, dropout: Dropout, name: string): Tensor {
    const norm = (part: string, value: number): Tensor =>
      this.declare(`${name}.norm.${part}`, [this.size.width], constant(value));
    const sum = add(x, dropout.apply(change, this.size.dropout));
    return layerNorm(sum, norm('weight', 1), norm('bias', 0), NORM_EPSILON);
  }
}
