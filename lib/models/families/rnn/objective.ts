import { Dropout } from '../../../engine/dropout.ts';
import type { Graph, Tensor } from '../../../engine/graph.ts';
import { crossEntropy, Labels } from '../../../engine/loss.ts';
import { stepOrder } from '../../../engine/recurrent.ts';
import type { Room } from '../../../engine/room.ts';
import { integers, padded } from '../../../engine/shape.ts';
import { firstRows, join, splitRows } from '../../../engine/shaping.ts';
import { TOKENS } from '../../from-scratch/vocabulary.ts';
import type { Feeder, Objective, Regularizers } from '../../objective.ts';
import type { Pair } from '../../seq2seq/objective.ts';
import type { RnnLayers } from './layers.ts';
import { SourceInputs } from './source-inputs.ts';

/** Teacher forcing, unrolled over the longest source and target of the training set. */
export class RnnObjective implements Objective<Pair> {
  readonly loss: Tensor;
  private readonly source: SourceInputs;
  private readonly inputs: { seed: Tensor; previous: Tensor; sizes: Tensor[]; labels: Labels };

  constructor(
    graph: Graph,
    define: (dropout: Dropout) => RnnLayers,
    private readonly steps: { source: number; target: number },
    { drops, smoothing }: Regularizers,
  ) {
    this.source = new SourceInputs(graph, steps.source);
    const inputs = (this.inputs = {
      seed: graph.input('int32', [2]),
      previous: graph.input('int32', [-1]),
      sizes: Array.from({ length: steps.target }, () => graph.size()),
      labels: new Labels(graph),
    });
    const layers = define(new Dropout(drops ? inputs.seed : null));
    let { state, memory } = layers.encode(this.source);
    const { embedded, gates } = layers.readTarget(inputs.previous);
    const decode = layers.decoder();
    const decoded = splitRows(gates, inputs.sizes).map((running, at) => {
      const kept = (x: Tensor): Tensor => firstRows(x, inputs.sizes[at]!);
      memory = { keys: kept(memory.keys), values: kept(memory.values), mask: kept(memory.mask) };
      const step = decode(running, kept(state), memory);
      state = step.state;
      return step;
    });
    const all = (part: 'state' | 'context'): Tensor =>
      join(
        decoded.map((step) => step[part]),
        0,
      );
    const output = layers.output({ state: all('state'), context: all('context') }, embedded);
    this.loss = crossEntropy(...output, inputs.labels, smoothing);
  }

  tokens({ target }: Pair): number {
    return target.length;
  }

  layOut(pairs: readonly Pair[], room: Room): Feeder {
    const { inputs } = this;
    const order = stepOrder(
      pairs.map(({ target }) => target.length),
      this.steps.target,
      room,
      'target',
    );
    const sourceFeeds = this.source.layOut(
      order.sorted.map((pair) => pairs[pair]!.source),
      room,
    );
    return (share, seed) => [
      ...sourceFeeds(),
      [inputs.previous, padded(order.map((pair, at) => pairs[pair]!.target[at - 1] ?? TOKENS.start))],
      ...inputs.sizes.map((size, step) => [size, order.sizes[step]!] as const),
      ...inputs.labels.feeds(
        order.map((pair, at) => pairs[pair]!.target[at]!),
        share,
      ),
      [inputs.seed, integers(seed)],
    ];
  }
}
