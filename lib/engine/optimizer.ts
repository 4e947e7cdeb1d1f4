import { Adam, type WeightDecay } from './adam.ts';
import type { Feeds, MemoryNeed, Pending, Session } from './backend.ts';
import { gradients } from './gradients.ts';
import type { Tensor } from './graph.ts';
import { fill } from './ops.ts';
import type { Values } from './shape.ts';
import { Variable } from './variable.ts';

export interface UpdateSettings {
  /** Counted from 0. */
  step: number;
  learningRate: number;
  clipNorm: number;
}

export interface Update {
  loss: number;
  gradientNorm: number;
}

/** The training programs for any loss: a whole step in one call, or a step accumulated over several. */
export class Optimizer {
  readonly adam: Adam;
  readonly gradients: Tensor[];
  private readonly wholeStep: Tensor;
  private readonly clearMoments: Tensor;
  private readonly clearSums: Tensor;
  private readonly addToSums: Tensor;
  private readonly stepFromSums: Tensor;
  private hasMoments = false;

  constructor(
    private readonly loss: Tensor,
    weights: readonly Variable[],
    decay?: WeightDecay,
  ) {
    const { graph } = loss;
    const clear = (variables: Variable[]): Tensor =>
      graph.done(variables.map((variable) => variable.assign(fill(graph, variable.shape, 0))));
    this.adam = new Adam(graph, weights, decay);
    this.gradients = gradients(
      loss,
      weights.map(({ value }) => value),
    );
    this.wholeStep = this.adam.update(this.gradients);
    this.clearMoments = clear([...this.adam.firstMoments, ...this.adam.secondMoments]);
    // These take no memory until a step is first split.
    const sums = weights.map(({ shape }) => new Variable(graph, shape));
    this.clearSums = clear(sums);
    this.addToSums = graph.done(sums.map((sum, index) => sum.increase(this.gradients[index]!)));
    this.stepFromSums = this.adam.update(sums.map(({ value }) => value));
  }

  /** The next step starts Adam afresh. Its moments take no memory until then, so a checkpoint can load in their place. */
  reset(): void {
    this.hasMoments = false;
  }

  /** Says that the moments have been written. */
  resume(): void {
    this.hasMoments = true;
  }

  /** Each of `parts` feeds a share of the batch, and their losses add up to the batch's. */
  step(session: Session, parts: readonly Feeds[], settings: UpdateSettings): Pending<Update> {
    this.ensureMoments(session);
    const update = this.adam.feeds(settings.step, settings.learningRate, settings.clipNorm);
    const calls: Pending<Values[]>[] = [];
    if (parts.length === 1) calls.push(session.start([...parts[0]!, ...update], [this.loss, this.wholeStep]));
    else {
      calls.push(session.start([], [this.clearSums]));
      for (const part of parts) calls.push(session.start(part, [this.loss, this.addToSums]));
      calls.push(session.start(update, [this.stepFromSums]));
    }
    return {
      finished: calls.every((call) => call.finished),
      wait() {
        const results = calls.map((call) => call.wait());
        const losses = parts.length === 1 ? results : results.slice(1, -1);
        return {
          loss: losses.reduce((sum, [loss]) => sum + loss![0]!, 0),
          gradientNorm: results.at(-1)!.at(-1)![0]!,
        };
      },
    };
  }

  /** Compiles what a step takes for a batch, or a part of one, with the shapes of `feeds`. */
  prepare(session: Session, feeds: Feeds, inParts: boolean): MemoryNeed | null {
    const update = this.adam.feeds(0, 0, 0);
    if (!inParts) return session.prepare([...feeds, ...update], [this.loss, this.wholeStep]);
    const [ofPart, ofUpdate] = [
      session.prepare(feeds, [this.loss, this.addToSums]),
      session.prepare(update, [this.stepFromSums]),
    ];
    if (!ofPart || !ofUpdate) return null;
    // Only the update names all the variables, but they are held throughout.
    const { heldBytes } = ofUpdate;
    return {
      heldBytes,
      peakBytes: Math.max(ofUpdate.peakBytes, heldBytes + ofPart.peakBytes - ofPart.heldBytes),
    };
  }

  ensureMoments(session: Session): void {
    if (!this.hasMoments) session.run([], [this.clearMoments]);
    this.hasMoments = true;
  }
}
