// Rotary positions (Su et al. 2021): each pair of a head's values is turned by an angle that grows with the position.
import { differentiable, type Tensor } from './graph.ts';
import * as op from './ops.ts';

/**
 * Gives the layer that turns every head of [tokens, heads · head width], and multiplies it by `gain`. A pair is a value
 * of the head's first half and its counterpart in the second, and has one of the `frequencies`.
 */
export function rotary(
  positions: Tensor,
  frequencies: readonly number[],
  gain: number,
): (x: Tensor) => Tensor {
  const half = frequencies.length;
  // The first half's angles are negative, which gives its sines the sign that the rotation needs.
  const data = Float32Array.from([...frequencies.map((frequency) => -frequency), ...frequencies]);
  const angles = op.multiply(
    op.reshape(op.toFloat(positions), [-1, 1, 1]),
    positions.graph.constant({ shape: [2 * half], data }),
  );
  const [cosines, sines] = [op.cosine, op.sine].map((wave) => op.multiply(wave(angles), gain));
  const turned = (x: Tensor, combine: typeof op.add): Tensor => {
    const heads = [-1, x.shape[1]! / (2 * half), 2 * half];
    const swapped = op.concat(op.cut(op.reshape(x, [-1, 2 * half]), 1, [half, half]).toReversed(), 1);
    const [straight, across] = [op.reshape(x, heads), op.reshape(swapped, heads)];
    return op.reshape(combine(op.multiply(straight, cosines!), op.multiply(across, sines!)), x.shape);
  };
  return (x) => differentiable(turned(x, op.add), (dy) => [[x, turned(dy, op.subtract)]]);
}
