import { Dropout } from '../../../engine/dropout.ts';
import type { Graph, Tensor } from '../../../engine/graph.ts';
import { add, embed } from '../../../engine/layers.ts';
import { crossEntropy, Labels } from '../../../engine/loss.ts';
import type { Room } from '../../../engine/room.ts';
import { integers, padded } from '../../../engine/shape.ts';
import { seededRandom } from '../../../platform/random.ts';
import type { Ids } from '../../from-scratch/design.ts';
import type { Feeder, Objective, Regularizers } from '../../objective.ts';
import type { Architecture, EncoderDecoder } from '../../seq2seq/architecture.ts';
import { TeacherForcing } from '../../seq2seq/objective.ts';
import type { OutputClasses } from '../../seq2seq/output-classes.ts';
import type { Encoders, Gated } from './encoders.ts';
import type { Side } from './words.ts';

export type GatedExample = Gated & Ids<'target'>;

const DRAWS = 8;

/** A row without a logical form has only its end token there. */
export const hasForm = ({ form }: Ids<'form'>): boolean => form.length > 1;

/**
 * Each example twice: with its own form, and with another row's, which the gate should reject. The second also
 * teaches the decoder to do with the question alone.
 */
export function withNegatives(examples: readonly Ids<Side | 'target'>[], seed: number): GatedExample[] {
  const random = seededRandom(seed, 'negatives');
  return examples.flatMap((example) => {
    const drawn = Array.from({ length: DRAWS }, () => examples[Math.floor(random() * examples.length)]!.form);
    const form = drawn.find((other) => other.join() !== example.form.join()) ?? example.form.slice(-1);
    return [
      { ...example, matches: hasForm(example) },
      { ...example, form, matches: false },
    ];
  });
}

/** The decoder's cross entropy plus the gate's, whose labels are never smoothed. */
export class VogueObjective implements Objective<GatedExample> {
  readonly loss: Tensor;
  private readonly encoders: Encoders;
  private readonly decoder: TeacherForcing;
  private readonly inputs: { seed: Tensor; exampleOfToken: Tensor; verdicts: Labels };

  constructor(
    graph: Graph,
    define: (dropout: Dropout) => [Encoders, Architecture<EncoderDecoder>],
    classes: OutputClasses,
    regularizers: Regularizers,
  ) {
    const inputs = (this.inputs = {
      seed: graph.input('int32', [2]),
      exampleOfToken: graph.input('int32', [-1]),
      verdicts: new Labels(graph),
    });
    const [encoders, architecture] = define(new Dropout(regularizers.drops ? inputs.seed : null));
    this.encoders = encoders;
    this.decoder = new TeacherForcing(graph, architecture, classes, regularizers);
    // Once for each target token, so that both are means over one count however a batch is split.
    const repeated = embed(encoders.gate.hidden, inputs.exampleOfToken);
    this.loss = add(this.decoder.loss, crossEntropy(repeated, encoders.gate.output, inputs.verdicts));
  }

  tokens({ target }: GatedExample): number {
    return target.length;
  }

  layOut(examples: readonly GatedExample[], room: Room): Feeder {
    const { inputs } = this;
    const { feeds, joined } = this.encoders.read(examples, room);
    const decoderFeeds = this.decoder.layOut(
      examples.map(({ target }, index) => ({ source: joined[index]!, target })),
      room,
    );
    const exampleOfToken = examples.flatMap(({ target }, index) => target.map(() => index));
    const tokens = room.size('verdicts', exampleOfToken.length);
    return (share, seed) => [
      ...feeds(),
      ...decoderFeeds(share, seed),
      [inputs.exampleOfToken, padded(exampleOfToken, tokens)],
      ...inputs.verdicts.feeds(
        exampleOfToken.map((index) => Number(examples[index]!.matches)),
        share,
        tokens,
      ),
      // Another seed than the decoder's, or the two would draw the same masks.
      [inputs.seed, integers([seed[0], seed[1] + 1])],
    ];
  }
}
