import { differentiable, type Tensor } from './graph.ts';
import * as op from './ops.ts';

export type Activation = (x: Tensor) => Tensor;

function relu(x: Tensor): Tensor {
  const y = op.relu(x);
  return differentiable(y, (dy) => [[x, op.wherePositive(dy, y)]]);
}

/** x·Φ(x), with the exact normal distribution. */
function gelu(x: Tensor): Tensor {
  const cumulative = op.add(op.multiply(op.erf(op.multiply(x, Math.SQRT1_2)), 0.5), 0.5);
  return differentiable(op.multiply(x, cumulative), (dy) => {
    const late = op.after([dy], x); // or the slope is computed in the forward pass and held until now
    const density = op.multiply(op.exp(op.multiply(op.square(late), -0.5)), 1 / Math.sqrt(2 * Math.PI));
    return [[x, op.multiply(op.add(op.multiply(density, late), cumulative), dy)]];
  });
}

/** x·Φ(x), with Φ approximated by a tanh. */
function tanhGelu(x: Tensor): Tensor {
  const linear = Math.sqrt(2 / Math.PI);
  const cubic = 0.044715 * linear;
  const tanh = op.tanh(op.multiply(op.add(op.multiply(op.square(x), cubic), linear), x));
  const cumulative = op.add(op.multiply(tanh, 0.5), 0.5);
  return differentiable(op.multiply(x, cumulative), (dy) => {
    const late = op.after([dy], x);
    const innerSlope = op.add(op.multiply(op.square(late), 1.5 * cubic), 0.5 * linear);
    return [[x, op.multiply(op.add(op.tanhSlope(tanh, op.multiply(innerSlope, late)), cumulative), dy)]];
  });
}

/** x·σ(x) of `gate`, times `value`. Only those two are held for the backward pass. */
export function gatedSilu(gate: Tensor, value: Tensor): Tensor {
  return differentiable(op.multiply(op.multiply(op.sigmoid(gate), gate), value), (dy) => {
    const late = op.after([dy], gate);
    const sigmoid = op.sigmoid(late);
    const dProduct = op.multiply(dy, sigmoid);
    const dValue = op.multiply(dProduct, late);
    // σ + x·σ·(1 − σ) is the slope.
    const dGate = op.add(op.subtract(dValue, op.multiply(sigmoid, dValue)), dProduct);
    return [
      [gate, op.multiply(dGate, value)],
      [value, dValue],
    ];
  });
}

/** By the names that Hugging Face configs use. */
export const ACTIVATIONS = { relu, gelu, gelu_new: tanhGelu } as const satisfies Record<string, Activation>;
