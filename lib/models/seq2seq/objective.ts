import { Dropout } from '../../engine/dropout.ts';
import type { Graph, Tensor } from '../../engine/graph.ts';
import { crossEntropy, Labels, logits } from '../../engine/loss.ts';
import type { Room } from '../../engine/room.ts';
import { integers } from '../../engine/shape.ts';
import type { Feeder, Objective, Regularizers } from '../objective.ts';
import type { Architecture } from './architecture.ts';
import type { OutputClasses } from './output-classes.ts';
import { endToEnd, type Pair, type PairReader, sideBySide } from './pairs.ts';

export type { Pair };

/** The cross entropy of each target token, given its source and the tokens before it. */
export class TeacherForcing implements Objective<Pair> {
  readonly loss: Tensor;
  /** [target tokens, classes]; a training step does not compute these. */
  readonly logits: Tensor;
  private readonly reader: PairReader;
  private readonly seed: Tensor;
  private readonly labels: Labels;

  constructor(
    graph: Graph,
    architecture: Architecture,
    private readonly classes: OutputClasses,
    { drops, smoothing }: Regularizers,
  ) {
    this.seed = graph.input('int32', [2]);
    this.labels = new Labels(graph);
    const dropout = new Dropout(drops ? this.seed : null);
    this.reader =
      'encode' in architecture
        ? sideBySide(graph, architecture, dropout)
        : endToEnd(graph, architecture, dropout);
    const output = classes.restrict(architecture.output());
    this.logits = logits(this.reader.hidden, output);
    this.loss = crossEntropy(this.reader.hidden, output, this.labels, smoothing);
  }

  /** Outside the training set, a token may be none of the output classes. Then it is not counted. */
  tokens({ target }: Pair): number {
    return target.filter((id) => this.classes.classOf(id) !== undefined).length;
  }

  layOut(pairs: readonly Pair[], room: Room): Feeder {
    const { labels, feeds } = this.reader.layOut(pairs, room);
    return (share, seed) => {
      const classes = pairs.flatMap((pair) => pair.target).map((id) => this.classes.classOf(id));
      return [
        ...feeds(),
        ...this.classes.feeds(),
        ...this.labels.feeds(classes, share, labels),
        [this.seed, integers(seed)],
      ];
    };
  }
}
