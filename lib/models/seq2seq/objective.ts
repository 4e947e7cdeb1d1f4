import { Dropout } from '../../engine/dropout.ts';
import type { Graph, Tensor } from '../../engine/graph.ts';
import { crossEntropy, Labels, logits } from '../../engine/loss.ts';
import { PackedTargetView, PackedView } from '../../engine/packed-view.ts';
import { pack } from '../../engine/packing.ts';
import type { Room } from '../../engine/room.ts';
import { integers } from '../../engine/shape.ts';
import type { Feeder, Objective, Regularizers } from '../objective.ts';
import type { Architecture, EncoderDecoder } from './architecture.ts';
import type { OutputClasses } from './output-classes.ts';

/** Token ids. The target holds its end token and not the decoder's start token. */
export interface Pair {
  source: readonly number[];
  target: readonly number[];
}

/** The cross entropy of each target token, given its source and the tokens before it. */
export class TeacherForcing implements Objective<Pair> {
  readonly loss: Tensor;
  /** [target tokens, classes]; a training step does not compute these. */
  readonly logits: Tensor;
  private readonly source: PackedView;
  private readonly target: PackedTargetView;
  private readonly seed: Tensor;
  private readonly labels: Labels;

  constructor(
    graph: Graph,
    private readonly architecture: Architecture<EncoderDecoder>,
    private readonly classes: OutputClasses,
    { drops, smoothing }: Regularizers,
  ) {
    this.seed = graph.input('int32', [2]);
    this.labels = new Labels(graph);
    this.source = new PackedView(graph, architecture.heads, new Dropout(drops ? this.seed : null));
    this.target = new PackedTargetView(graph, this.source, architecture.encode(this.source));
    const hidden = architecture.decode(this.target);
    const output = classes.restrict(architecture.output());
    this.logits = logits(hidden, output);
    this.loss = crossEntropy(hidden, output, this.labels, smoothing);
  }

  /** Outside the training set, a token may be none of the output classes. Then it is not counted. */
  tokens({ target }: Pair): number {
    return target.filter((id) => this.classes.classOf(id) !== undefined).length;
  }

  layOut(pairs: readonly Pair[], room: Room): Feeder {
    const [source, target] = pack(
      (['source', 'target'] as const).map((side) => pairs.map((pair) => pair[side].length)),
      room,
    );
    return (share, seed) => {
      const shifted = pairs.map((pair) => [this.architecture.tokens.start, ...pair.target.slice(0, -1)]);
      const classes = pairs.flatMap((pair) => pair.target).map((id) => this.classes.classOf(id));
      return [
        ...this.source.feeds(
          pairs.map((pair) => pair.source),
          source!,
        ),
        ...this.target.feeds(shifted, target!),
        ...this.target.sourceFeeds(target!, source!),
        ...this.classes.feeds(),
        ...this.labels.feeds(classes, share, target!.tokens),
        [this.seed, integers(seed)],
      ];
    };
  }
}
