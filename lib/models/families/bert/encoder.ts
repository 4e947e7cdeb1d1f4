// The encoder of BERT (Devlin et al. 2019), which is also that of RoBERTa, XLM-R and DistilBERT.
import { ACTIVATIONS } from '../../../engine/activations.ts';
import { Dropout } from '../../../engine/dropout.ts';
import type { Tensor } from '../../../engine/graph.ts';
import { add, embed, layerNorm, linear } from '../../../engine/layers.ts';
import { PackedView } from '../../../engine/packed-view.ts';
import type { Packing } from '../../../engine/packing.ts';
import type { Parameters } from '../../../engine/parameters.ts';
import { type HostTensor, padded } from '../../../engine/shape.ts';
import type { StoredWeights } from '../../checkpoints/safetensors.ts';
import type { EncoderConfig } from './config.ts';

type Renaming = readonly (readonly [RegExp, string])[];

/** As TensorFlow named them, where BERT's first checkpoints come from. */
const OLD_NAMES: Renaming = [
  [/LayerNorm\.weight$/, 'LayerNorm.gamma'],
  [/LayerNorm\.bias$/, 'LayerNorm.beta'],
];

const DISTILBERT_NAMES: Renaming = [
  [/^encoder/, 'transformer'],
  [/self\.([qkv])\w+/, '$1_lin'],
  [/attention\.output\.dense/, 'attention.out_lin'],
  [/attention\.output\.LayerNorm/, 'sa_layer_norm'],
  [/intermediate\.dense/, 'ffn.lin1'],
  [/output\.dense/, 'ffn.lin2'],
  [/output\.LayerNorm/, 'output_layer_norm'],
];

const renamed = (name: string, renaming: Renaming): string =>
  renaming.reduce((text, [pattern, replacement]) => text.replace(pattern, replacement), name);

/** Under the names of a BERT that is saved without a head. */
export function withStandardNames(
  stored: StoredWeights,
  { stem }: EncoderConfig,
): Omit<StoredWeights, 'names'> {
  const find = (name: string): string => {
    const own = stem === 'distilbert' ? renamed(name, DISTILBERT_NAMES) : name;
    const candidates = [own, renamed(own, OLD_NAMES)].flatMap((bare) => [bare, `${stem}.${bare}`]);
    return candidates.find((candidate) => stored.shape(candidate)) ?? own;
  };
  return {
    shape: (name) => stored.shape(find(name)),
    read: (name) => stored.read(find(name)),
    readRow: (name, row) => stored.readRow(find(name), row),
  };
}

export const WORD_EMBEDDINGS = 'embeddings.word_embeddings.weight';

/** It takes weights under the standard names, and reads those of its first `config.layers` layers alone. */
export class Encoder {
  readonly view: PackedView;
  /** [tokens, width] */
  readonly output: Tensor;
  private readonly positions: Tensor;

  constructor(
    private readonly config: EncoderConfig,
    private readonly parameters: Parameters,
  ) {
    const { graph } = parameters;
    const heads = { count: config.heads, width: config.width / config.heads };
    const view = (this.view = new PackedView(graph, heads, new Dropout(null)));
    this.positions = graph.input('int32', [-1]);
    const attention = { scale: heads.width ** -0.5, dropoutRate: 0 };
    const table = (kind: string): Tensor => this.get('weight', `embeddings.${kind}_embeddings`);
    const residual = (x: Tensor, change: Tensor, name: string): Tensor =>
      this.norm(add(x, this.dense(change, `${name}.dense`)), name);

    let x = add(embed(parameters.get(WORD_EMBEDDINGS), view.ids), embed(table('position'), this.positions));
    if (config.stem !== 'distilbert') x = add(x, embed(table('token_type'), graph.int([0])));
    x = this.norm(x, 'embeddings');
    for (let index = 0; index < config.layers; index++) {
      const layer = `encoder.layer.${index}`;
      const projections = ['query', 'key', 'value'].map((part) => `${layer}.attention.self.${part}`);
      x = residual(
        x,
        view.selfAttention(this.dense(x, ...projections), attention),
        `${layer}.attention.output`,
      );
      const hidden = ACTIVATIONS[config.activation](this.dense(x, `${layer}.intermediate.dense`));
      x = residual(x, hidden, `${layer}.output`);
    }
    this.output = x;
  }

  dense(x: Tensor, ...names: string[]): Tensor {
    return linear(x, this.get('weight', ...names), this.get('bias', ...names));
  }

  norm(x: Tensor, name: string): Tensor {
    const own = `${name}.LayerNorm`;
    return layerNorm(x, this.get('weight', own), this.get('bias', own), this.config.normEpsilon);
  }

  /** Besides those of its view. */
  feeds(sequences: readonly (readonly number[])[], { tokens }: Packing): [Tensor, HostTensor][] {
    const { paddingId = -1 } = this.config;
    const positions = sequences.flatMap((ids) => {
      let last = paddingId;
      return ids.map((id) => (id === paddingId ? paddingId : ++last));
    });
    return [[this.positions, padded(positions, tokens)]];
  }

  private get(kind: 'weight' | 'bias', ...names: string[]): Tensor {
    return this.parameters.get(...names.map((name) => `${name}.${kind}`));
  }
}
