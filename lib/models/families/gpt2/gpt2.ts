// GPT-2 as a judge of whole sentences.
import type { Backend } from '../../../engine/backend.ts';
import { Dropout } from '../../../engine/dropout.ts';
import { Graph, type Tensor } from '../../../engine/graph.ts';
import { logits } from '../../../engine/loss.ts';
import * as op from '../../../engine/ops.ts';
import { PackedView } from '../../../engine/packed-view.ts';
import { Parameters } from '../../../engine/parameters.ts';
import { integers, padded } from '../../../engine/shape.ts';
import type { Blueprint } from '../../pretrained/blueprint.ts';
import { Frozen, type LanguageModelFiles } from '../../pretrained/frozen.ts';
import { withStandardNames } from '../../pretrained/weights.ts';
import { gpt2Config } from './config.ts';
import { gpt2Blueprint } from './index.ts';
import { gpt2 } from './layers.ts';
import { ancestry, prefixTrees } from './prefix-trees.ts';

export class Gpt2 {
  readonly graph = new Graph();
  private readonly blueprint: Blueprint;
  private readonly frozen: Frozen;
  private readonly inputs: Record<'depths' | 'mask' | 'labels', Tensor>;
  private readonly ofLabels: Tensor;

  constructor(
    backend: Backend,
    private readonly files: LanguageModelFiles,
  ) {
    const { graph } = this;
    const config = gpt2Config.parse(files.config);
    this.blueprint = gpt2Blueprint(config);
    const parameters = new Parameters(graph, withStandardNames(files.weights, this.blueprint));
    const layers = gpt2(config, parameters);
    const view = new PackedView(graph, layers.heads, new Dropout(null));
    const { depths, mask, labels } = (this.inputs = {
      depths: graph.input('int32', [-1]),
      mask: graph.input('float32', [-1, 1, -1, -1]),
      labels: graph.input('int32', [-1, 2]),
    });
    const hidden = layers.decode({
      ids: view.ids,
      positions: depths,
      dropout: view.dropout,
      relativeBias: view.relativeBias.bind(view),
      selfAttention: (projected, settings) => view.selfAttention(projected, settings, mask),
    });
    this.ofLabels = op.pick(op.logSoftmax(logits(hidden, layers.output())), labels);
    this.frozen = new Frozen(backend, parameters, view);
  }

  logProbabilities(sentences: readonly string[]): number[] {
    const { inputs } = this;
    const { tokens, maxLength } = this.blueprint;
    // With a space in front a word is the same token in every place, so all orders have equally many.
    const encoded = sentences.map((sentence) =>
      this.files.tokenizer.encode([` ${sentence}`]).slice(0, maxLength),
    );
    const ofTokens = this.frozen.run(
      prefixTrees(encoded, tokens.start),
      (trees, packing, room) => {
        let end = 0;
        const places = trees.flatMap(({ ids, labels }) => {
          const first = (end += ids.length) - ids.length;
          return labels.flatMap(([node, id]) => [first + node, id]);
        });
        const count = room.size('labels', places.length / 2);
        const feeds = [
          [
            inputs.depths,
            padded(
              trees.flatMap(({ depths }) => depths),
              packing.tokens,
            ),
          ],
          [inputs.mask, ancestry(trees, packing)],
          [inputs.labels, integers(padded(places, 2 * count).data, [count, 2])],
        ] as const;
        return { feeds, realShare: places.length / 2 / count };
      },
      this.ofLabels,
    );
    let end = 0;
    return encoded.map(({ length }) =>
      ofTokens.slice(end, (end += length)).reduce((sum, value) => sum + value),
    );
  }
}
