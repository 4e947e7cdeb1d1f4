import type { Graph, Tensor } from './graph.ts';
import * as op from './ops.ts';
import { Variable } from './variable.ts';

const BETA1 = 0.9;
const BETA2 = 0.999;
const EPSILON = 1e-8;

/** Each step first takes `rate` times the learning rate off these weights, as a share of themselves. */
export interface WeightDecay {
  rate: number;
  weights: ReadonlySet<Variable>;
}

/** PyTorch's `clip_grad_norm_` and `AdamW`, applied in place. */
export class Adam {
  readonly firstMoments: Variable[];
  readonly secondMoments: Variable[];
  private readonly stepSize: Tensor;
  private readonly epsilon: Tensor;
  private readonly clipNorm: Tensor;
  private readonly decay: (WeightDecay & { share: Tensor }) | undefined;

  constructor(
    private readonly graph: Graph,
    private readonly weights: readonly Variable[],
    decay?: WeightDecay,
  ) {
    this.firstMoments = weights.map(({ shape }) => new Variable(graph, shape));
    this.secondMoments = weights.map(({ shape }) => new Variable(graph, shape));
    this.stepSize = graph.input('float32', []);
    this.epsilon = graph.input('float32', []);
    this.clipNorm = graph.input('float32', []);
    this.decay = decay && { ...decay, share: graph.input('float32', []) };
  }

  /** Builds one update. Fetching the result runs it and gives the gradient's norm before clipping. */
  update(gradients: readonly Tensor[]): Tensor {
    const { graph, decay } = this;
    const norm = op.sqrt(op.multiply(op.sum(op.stack(gradients.map(op.halfSumOfSquares)), [0]), 2));
    // Every update waits for this factor, and so for all reads of the weights.
    const clipping = op.minimum(op.divide(this.clipNorm, op.add(norm, 1e-6)), 1);
    const share = decay && op.after([clipping], decay.share);
    const updates = this.weights.map((weight, index) => {
      const state = {
        weight,
        firstMoment: this.firstMoments[index]!,
        secondMoment: this.secondMoments[index]!,
      };
      // The op corrects no bias: `feeds` has done that, in double precision.
      const inputs = [op.multiply(gradients[index]!, clipping), this.stepSize, this.epsilon];
      if (decay?.weights.has(weight)) inputs.push(op.multiply(weight.value, share!));
      return graph.add('adam', inputs, { ...state, beta1: BETA1, beta2: BETA2 });
    });
    return op.after(updates, norm);
  }

  /** `step` counts from 0. A `clipNorm` of 0 turns clipping off. */
  feeds(step: number, learningRate: number, clipNorm: number): [Tensor, number][] {
    const secondCorrection = Math.sqrt(1 - BETA2 ** (step + 1));
    const feeds: [Tensor, number][] = [
      [this.stepSize, (learningRate * secondCorrection) / (1 - BETA1 ** (step + 1))],
      [this.epsilon, EPSILON * secondCorrection],
      [this.clipNorm, clipNorm || Infinity],
    ];
    if (this.decay) feeds.push([this.decay.share, -learningRate * this.decay.rate]);
    return feeds;
  }
}
