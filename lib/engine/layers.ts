// Layers with their backward rules. Activations are [real tokens, width]; there is no padding here.
import { differentiable, type Tensor } from './graph.ts';
import * as op from './ops.ts';

export function add(x: Tensor, y: Tensor): Tensor {
  return differentiable(op.add(x, y), (dz) => [
    [x, dz],
    [y, dz],
  ]);
}

export function multiply(x: Tensor, y: Tensor): Tensor {
  return differentiable(op.multiply(x, y), (dz) => [
    [x, op.multiply(dz, y)],
    [y, op.multiply(dz, x)],
  ]);
}

export function scale(x: Tensor, factor: Tensor | number): Tensor {
  if (factor === 1) return x;
  return differentiable(op.multiply(x, factor), (dy) => [[x, op.multiply(dy, factor)]]);
}

export function addBias(x: Tensor, bias: Tensor): Tensor {
  return differentiable(op.addBias(x, bias), (dy) => [
    [x, dy],
    [bias, op.sum(dy, [0])],
  ]);
}

/** `weight` is [outputs, inputs], as checkpoints store it. */
export function linear(x: Tensor, weight: Tensor, bias?: Tensor): Tensor {
  const product = differentiable(op.matMul(x, weight, { transposeB: true }), (dy) => [
    [x, op.matMul(dy, weight)],
    [weight, op.matMul(dy, x, { transposeA: true })],
  ]);
  return bias ? addBias(product, bias) : product;
}

/** `weight` is [inputs, outputs], as GPT-2 stores it. */
export function transposedLinear(x: Tensor, weight: Tensor): Tensor {
  return differentiable(op.matMul(x, weight), (dy) => [
    [x, op.matMul(dy, weight, { transposeB: true })],
    [weight, op.matMul(x, dy, { transposeA: true })],
  ]);
}

/** `ids` is [n]. */
export function embed(table: Tensor, ids: Tensor): Tensor {
  return differentiable(op.gather(table, ids), (dy) => [[table, { rows: ids, values: dy }]]);
}

export function rmsNorm(x: Tensor, weight: Tensor, epsilon: number): Tensor {
  const inverseSize = op.rsqrt(op.add(op.mean(op.square(x), [1], true), epsilon)); // [tokens, 1]
  const normal = op.multiply(x, inverseSize);
  return differentiable(op.multiply(normal, weight), (dy) => {
    const dNormal = op.multiply(dy, weight);
    const alongNormal = op.multiply(normal, op.mean(op.multiply(dNormal, normal), [1], true));
    return [
      [x, op.multiply(op.subtract(dNormal, alongNormal), inverseSize)],
      [weight, op.sum(op.multiply(dy, normal), [0])],
    ];
  });
}

export function layerNorm(x: Tensor, weight: Tensor, bias: Tensor, epsilon: number): Tensor {
  const center = (values: Tensor): Tensor => op.subtract(values, op.mean(values, [1], true));
  const centered = differentiable(center(x), (dy) => [[x, center(dy)]]);
  return addBias(rmsNorm(centered, weight, epsilon), bias);
}
