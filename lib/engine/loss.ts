import type { Feeds } from './backend.ts';
import { differentiable, type Graph, type Tensor } from './graph.ts';
import * as op from './ops.ts';
import { integers } from './shape.ts';

export interface OutputLayer {
  /** [classes, width] */
  weight: Tensor;
  /** [classes]; not trained. */
  bias?: Tensor;
}

/** The right class of each token, and what each adds to the loss. */
export class Labels {
  /** [tokens, 2]: each token's own index and its class. */
  readonly places: Tensor;
  /** [tokens]: 0 for padding, else 1. */
  readonly counted: Tensor;
  readonly share: Tensor;

  constructor(graph: Graph) {
    this.places = graph.input('int32', [-1, 2]);
    this.counted = graph.input('float32', [-1]);
    this.share = graph.input('float32', []);
  }

  /** A token that has no class is padding. */
  feeds(classes: readonly (number | undefined)[], share: number, tokens = classes.length): Feeds {
    const places = new Int32Array(2 * tokens).map((_, at) => (at % 2 ? (classes[at >> 1] ?? 0) : at >> 1));
    const counted = new Float32Array(tokens).map((_, token) => Number(classes[token] !== undefined));
    return [
      [this.places, integers(places, [tokens, 2])],
      [this.counted, { shape: [tokens], data: counted }],
      [this.share, share],
    ];
  }
}

/** Keeps the reported loss finite where a probability underflows. The gradient does not pass through it. */
const SMALLEST_PROBABILITY = 2 ** -126;

export function logits(hidden: Tensor, { weight, bias }: OutputLayer): Tensor {
  const product = op.matMul(hidden, weight, { transposeB: true });
  return bias ? op.addBias(product, bias) : product;
}

/**
 * The output layer and `share` times its summed cross entropy, as one layer: the [tokens, classes] matrix is the
 * largest of a step, and this way it is written once and then only changed in place. `smoothing` is the part of each
 * label that is spread evenly over all classes.
 */
export function crossEntropy(
  hidden: Tensor,
  layer: OutputLayer,
  { places, counted, share }: Labels,
  smoothing = 0,
): Tensor {
  const scores = logits(hidden, layer);
  // How far the mean log probability lies below the label's. From the scores, since rare classes' probabilities underflow.
  const lead = smoothing > 0 ? op.subtract(op.pick(scores, places), op.mean(scores, [1])) : null;
  const probabilities = op.softmax(lead ? op.after([lead], scores) : scores);
  const ofLabels = op.pick(probabilities, places);
  const logOfLabels = op.log(op.add(ofLabels, SMALLEST_PROBABILITY));
  const ofTokens = lead ? op.subtract(logOfLabels, op.multiply(lead, smoothing)) : logOfLabels;
  const logLikelihood = op.sum(op.multiply(ofTokens, counted), [0]);
  return differentiable(op.multiply(logLikelihood, op.multiply(share, -1)), (dLoss) => {
    const factor = op.reshape(op.multiply(counted, op.multiply(dLoss, share)), [-1, 1]);
    let errors = op.addInPlace(probabilities, places, op.subtract(op.multiply(ofLabels, 0), 1 - smoothing));
    if (lead) errors = op.subtract(errors, op.multiply(evenShares(layer), smoothing));
    return [
      [hidden, op.multiply(op.matMul(errors, layer.weight), factor)],
      [layer.weight, op.matMul(errors, op.multiply(hidden, factor), { transposeA: true })],
    ];
  });
}

/** [1, classes], each 1 / classes. Their number may be known only when the graph is called. */
function evenShares({ weight }: OutputLayer): Tensor {
  return op.softmax(op.fill(weight.graph, [1, op.sizeAlong(weight, 0)], 0));
}
