// The embeddings of a vocabulary are a fifth of roberta-large and most of XLM-R, and a batch uses few of them.
import type { Graph, HostTensor, Tensor } from '../../engine/graph.ts';
import { Parameters, type Weights } from '../../engine/parameters.ts';
import { InvalidInputError } from '../../platform/errors.ts';
import type { StoredWeights } from '../checkpoints/safetensors.ts';

export type RowWeights = Weights & Pick<StoredWeights, 'readRow'>;

/** The words of one batch, under new ids from 0. */
interface BatchWords {
  idOf: (id: number) => number;
  /** `size` is at least the number of distinct words. */
  feed: (size: number) => [Tensor, HostTensor];
}

/** Parameters whose word embeddings stay in their file. Each batch is fed those that it uses. */
export class ParametersWithFedWords extends Parameters {
  private readonly words: Tensor;

  constructor(
    graph: Graph,
    private readonly stored: RowWeights,
    private readonly embeddings: string,
  ) {
    super(graph, stored);
    const shape = stored.shape(embeddings);
    if (!shape) throw new InvalidInputError(`the weights hold no tensor named ${embeddings}`);
    this.words = graph.input('float32', [-1, shape[1]!]);
  }

  override get(...names: string[]): Tensor {
    return names.join() === this.embeddings ? this.words : super.get(...names);
  }

  wordsOf(ids: readonly number[]): BatchWords {
    const places = new Map([...new Set(ids)].map((id, place) => [id, place]));
    return {
      idOf: (id) => places.get(id)!,
      feed: (size) => {
        const width = this.words.shape[1]!;
        const data = new Float32Array(size * width);
        for (const [id, place] of places) data.set(this.stored.readRow(this.embeddings, id), place * width);
        return [this.words, { shape: [size, width], data }];
      },
    };
  }
}
