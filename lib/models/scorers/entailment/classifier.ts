// BART with the head that classifies a pair of sentences, as transformers' BartForSequenceClassification.
import type { Backend } from '../../../engine/backend.ts';
import { Dropout } from '../../../engine/dropout.ts';
import { Graph, type Tensor } from '../../../engine/graph.ts';
import { linear } from '../../../engine/layers.ts';
import * as op from '../../../engine/ops.ts';
import { PackedTargetView, PackedView } from '../../../engine/packed-view.ts';
import { padded, type Values } from '../../../engine/shape.ts';
import { bart } from '../../families/bart/bart.ts';
import type { BartConfig } from '../../families/bart/config.ts';
import { Frozen } from '../../pretrained/frozen.ts';
import { ParametersWithFedWords, type RowWeights } from '../fed-words.ts';

export class BartClassifier {
  readonly graph = new Graph();
  private readonly parameters: ParametersWithFedWords;
  private readonly frozen: Frozen;
  private readonly target: PackedTargetView;
  /** Only the last token of each sequence. */
  private readonly ends: PackedTargetView;
  private readonly lastTokens: Tensor;
  private readonly output: Tensor;

  constructor(
    backend: Backend,
    private readonly config: BartConfig,
    weights: RowWeights,
  ) {
    const { graph } = this;
    const parameters = (this.parameters = new ParametersWithFedWords(graph, weights, 'model.shared.weight'));
    const layers = bart(config, parameters);
    const source = new PackedView(graph, layers.heads, new Dropout(null));
    const memory = layers.encode(source);
    this.target = new PackedTargetView(graph, source, memory);
    this.ends = new PackedTargetView(graph, source, memory);
    this.lastTokens = graph.input('int32', [-1]);
    const hidden = layers.decode(this.target, { rows: this.lastTokens, view: this.ends });
    const dense = (x: Tensor, name: string): Tensor =>
      linear(
        x,
        parameters.get(`classification_head.${name}.weight`),
        parameters.get(`classification_head.${name}.bias`),
      );
    this.output = op.softmax(dense(op.tanh(dense(hidden, 'dense')), 'out_proj'));
    this.frozen = new Frozen(backend, parameters, source);
  }

  /** [sequences, labels]. Each sequence closes with the end token, where its class is read. */
  probabilities(sequences: readonly { ids: readonly number[] }[]): Values {
    const { target, ends } = this;
    const start = this.config.decoder_start_token_id;
    const words = this.parameters.wordsOf([start, ...sequences.flatMap(({ ids }) => ids)]);
    return this.frozen.call(
      sequences.map(({ ids }) => ({ ids: ids.map(words.idOf) })),
      (batch, packing, room) => {
        // The decoder reads the source again, one place later, so both have one layout.
        const shifted = batch.map(({ ids }) => [words.idOf(start), ...ids.slice(0, -1)]);
        let end = 0;
        const lastTokens = batch.map(({ ids }) => (end += ids.length) - 1);
        const count = room.size('sequences', batch.length);
        const slotOfToken = Int32Array.from(lastTokens, (token) => packing.slotOfToken[token]!);
        const ofEnds = { ...packing, tokens: count, slotOfToken };
        return {
          feeds: [
            ...target.feeds(shifted, packing),
            ...target.sourceFeeds(packing, packing),
            ...ends.feeds([], ofEnds),
            ...ends.sourceFeeds(ofEnds, packing),
            words.feed(packing.tokens + 1),
            [this.lastTokens, padded(lastTokens, count)],
          ],
          realShare: batch.length / count,
        };
      },
      this.output,
    );
  }
}
