// BERT (Devlin et al. 2019) with its masked-word head.
import { ACTIVATIONS } from '../../../engine/activations.ts';
import type { Backend } from '../../../engine/backend.ts';
import { Graph, type Tensor } from '../../../engine/graph.ts';
import { embed, linear } from '../../../engine/layers.ts';
import * as op from '../../../engine/ops.ts';
import { Parameters } from '../../../engine/parameters.ts';
import { padded } from '../../../engine/shape.ts';
import { Frozen, type LanguageModelFiles } from '../../pretrained/frozen.ts';
import { bertConfig, type EncoderConfig } from './config.ts';
import { Encoder, withStandardNames, WORD_EMBEDDINGS } from './encoder.ts';

/** The text on both sides of a missing piece. */
export interface Gap {
  before: string;
  after: string;
}

export class Bert {
  readonly graph = new Graph();
  private readonly config: EncoderConfig;
  private readonly encoder: Encoder;
  private readonly words: Map<number, string>;
  private readonly frozen: Frozen;
  private readonly gapRows: Tensor;
  private readonly scores: Tensor;
  private readonly best: Tensor;

  constructor(
    backend: Backend,
    private readonly files: LanguageModelFiles,
  ) {
    const { graph } = this;
    this.config = bertConfig.parse(files.config);
    this.words = new Map(Object.entries(files.ids).map(([word, id]) => [id, word]));
    const parameters = new Parameters(graph, withStandardNames(files.weights, this.config));
    const encoder = (this.encoder = new Encoder(this.config, parameters));
    this.gapRows = graph.input('int32', [-1]);
    const head = 'cls.predictions';
    const hidden = ACTIVATIONS.gelu(
      encoder.dense(embed(encoder.output, this.gapRows), `${head}.transform.dense`),
    );
    const bias = parameters.get(`${head}.bias`);
    this.scores = linear(encoder.norm(hidden, `${head}.transform`), parameters.get(WORD_EMBEDDINGS), bias);
    this.best = op.topK(this.scores, 1).indices;
    this.frozen = new Frozen(backend, parameters, encoder.view);
  }

  likeliestWords(gaps: readonly Gap[]): string[] {
    return this.run(gaps, this.best).map((id) => this.words.get(id)!);
  }

  /** [gaps, vocabulary] */
  logits(gaps: readonly Gap[]): number[] {
    return this.run(gaps, this.scores);
  }

  private run(gaps: readonly Gap[], output: Tensor): number[] {
    const { tokenizer, ids } = this.files;
    const reach = Math.floor((this.config.maxLength - 3) / 2);
    const items = gaps.map(({ before, after }) => {
      const [left, right] = [
        tokenizer.encode([before]).slice(-reach),
        tokenizer.encode([after]).slice(0, reach),
      ];
      return { ids: [ids['[CLS]']!, ...left, ids['[MASK]']!, ...right, ids['[SEP]']!], gap: 1 + left.length };
    });
    return this.frozen.run(
      items,
      (batch, packing, room) => {
        let end = 0;
        const rows = batch.map(({ ids: { length }, gap }) => (end += length) - length + gap);
        const count = room.size('gaps', rows.length);
        const feeds = this.encoder.feeds(
          batch.map(({ ids: own }) => own),
          packing,
        );
        return { feeds: [...feeds, [this.gapRows, padded(rows, count)]], realShare: rows.length / count };
      },
      output,
    );
  }
}
