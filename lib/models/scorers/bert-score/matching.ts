// BERTScore's greedy matching (Zhang et al. 2020).
import type { Values } from '../../../engine/shape.ts';

export interface Embedded {
  /** [tokens, width], each of length 1. */
  vectors: Values;
  /** For each token, whether it counts. One that does not can still be another's best match. */
  counts: readonly boolean[];
}

function dot(a: Values, fromA: number, b: Values, fromB: number, width: number): number {
  let sum = 0;
  for (let at = 0; at < width; at++) sum += a[fromA + at]! * b[fromB + at]!;
  return sum;
}

function meanOfCounted(best: Float64Array, { counts }: Embedded): number {
  const counted = best.filter((_, token) => counts[token]);
  return counted.reduce((sum, value) => sum + value, 0) / counted.length;
}

/** From 0 to 1. Each side needs a token that counts. */
export function greedyF1(hypothesis: Embedded, reference: Embedded): number {
  const width = hypothesis.vectors.length / hypothesis.counts.length;
  // From 0, which is what bert-score's padding offers every token as a match.
  const [ofHypothesis, ofReference] = [
    new Float64Array(hypothesis.counts.length),
    new Float64Array(reference.counts.length),
  ];
  for (let row = 0; row < ofHypothesis.length; row++) {
    for (let column = 0; column < ofReference.length; column++) {
      const cosine = dot(hypothesis.vectors, row * width, reference.vectors, column * width, width);
      ofHypothesis[row] = Math.max(ofHypothesis[row]!, cosine);
      ofReference[column] = Math.max(ofReference[column]!, cosine);
    }
  }
  const [precision, recall] = [
    meanOfCounted(ofHypothesis, hypothesis),
    meanOfCounted(ofReference, reference),
  ];
  // Rounding can take a cosine past 1.
  return precision + recall === 0 ? 0 : Math.min(1, (2 * precision * recall) / (precision + recall));
}
