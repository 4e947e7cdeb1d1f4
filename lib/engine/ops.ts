// The engines' ops, one node each and without gradients. Layers are built from these.
import type { Graph, Size, Tensor } from './graph.ts';
import type { Attributes, BinaryOp, OpName, Transposes, UnaryOp } from './signatures.ts';

function apply<Op extends OpName>(
  op: Op,
  inputs: readonly Tensor[],
  attributes: Attributes[Op],
  sizes?: readonly Size[],
): Tensor {
  return inputs[0]!.graph.add(op, inputs, attributes, { sizes });
}

function unary(op: UnaryOp | 'halfSumOfSquares'): (x: Tensor) => Tensor {
  return (x) => apply(op, [x], {});
}

function binary(op: BinaryOp): (x: Tensor, y: Tensor | number) => Tensor {
  return (x, y) => {
    if (typeof y !== 'number') return apply(op, [x, y], {});
    return apply(op, [x, x.type === 'int32' ? x.graph.int(y) : x.graph.float(y)], {});
  };
}

function reduction(op: 'sum' | 'mean'): (x: Tensor, axes: readonly number[], keepAxes?: boolean) => Tensor {
  return (x, axes, keepAxes = false) => apply(op, [x], { axes, keepAxes });
}

function product(
  op: 'matMul' | 'batchMatMul',
): (a: Tensor, b: Tensor, options?: Partial<Transposes>) => Tensor {
  return (a, b, { transposeA = false, transposeB = false } = {}) =>
    apply(op, [a, b], { transposeA, transposeB });
}

export const add = binary('add');
export const subtract = binary('subtract');
export const multiply = binary('multiply');
export const divide = binary('divide');
export const maximum = binary('maximum');
export const minimum = binary('minimum');
export const addBias = binary('addBias');
/** `x` where `y` is positive, else 0. */
export const wherePositive = binary('wherePositive');
/** `y` times the slope of the function whose value is `x`. */
export const tanhSlope = binary('tanhSlope');
export const sigmoidSlope = binary('sigmoidSlope');

export const cosine = unary('cosine');
export const erf = unary('erf');
export const exp = unary('exp');
export const log = unary('log');
export const logSoftmax = unary('logSoftmax');
export const relu = unary('relu');
export const rsqrt = unary('rsqrt');
export const sigmoid = unary('sigmoid');
export const sine = unary('sine');
export const softmax = unary('softmax');
export const sqrt = unary('sqrt');
export const square = unary('square');
export const tanh = unary('tanh');
export const halfSumOfSquares = unary('halfSumOfSquares');

export const sum = reduction('sum');
export const mean = reduction('mean');

/** A product with a weight matrix. */
export const matMul = product('matMul');
export const batchMatMul = product('batchMatMul');

export function clip(x: Tensor, low: number, high: number): Tensor {
  return apply('clip', [x], { low, high });
}

export function toFloat(x: Tensor): Tensor {
  return x.graph.add('toFloat', [x], {}, { type: 'float32' });
}

export function sizeAlong(x: Tensor, axis: number): Size {
  return x.shape[axis]! >= 0 ? x.shape[axis]! : x.graph.add('sizeAlong', [x], { axis }, { type: 'int32' });
}

export function sizesOf(x: Tensor): Size[] {
  return x.shape.map((_, axis) => sizeAlong(x, axis));
}

/** A size of -1 takes what the others leave. */
export function reshape(x: Tensor, sizes: readonly Size[]): Tensor {
  return apply('reshape', [x], {}, sizes);
}

export function transpose(x: Tensor, order: readonly number[]): Tensor {
  return apply('transpose', [x], { order });
}

export function concat(parts: readonly Tensor[], axis: number): Tensor {
  return parts.length === 1 ? parts[0]! : apply('concat', parts, { axis });
}

export function stack(parts: readonly Tensor[]): Tensor {
  return apply('stack', parts, {});
}

/** Pieces along an axis; a size may be 0. */
export function cut(x: Tensor, axis: number, sizes: readonly Size[]): Tensor[] {
  return x.graph.addNode('cut', [x], { axis }, { sizes });
}

/** `size` places along one axis, from `start` on. */
export function slice(x: Tensor, axis: number, start: number, size: Size): Tensor {
  const sizes = x.shape.map((_, at) => (at === axis ? size : sizeAlong(x, at)));
  return apply('slice', [x], { start: x.shape.map((_, at) => (at === axis ? start : 0)) }, sizes);
}

/** Fills each axis up to its size, at its end. */
export function padTo(x: Tensor, sizes: readonly Size[], value: number): Tensor {
  return apply('padTo', [x], { value }, sizes);
}

export function fill(graph: Graph, sizes: readonly Size[], value: number): Tensor {
  return graph.add('fill', [], { value }, { sizes });
}

/** The rows of `table` that `rows` names, in the shape of `rows`. */
export function gather(table: Tensor, rows: Tensor): Tensor {
  return apply('gather', [table, rows], {});
}

/** The elements of the matrix `x` at `places`, [n, 2]. */
export function pick(x: Tensor, places: Tensor): Tensor {
  return apply('pick', [x, places], {});
}

/** A copy of the matrix `x` with `values` added to the rows `places`, [n, 1]. A row may come up often. */
export function scatterAdd(x: Tensor, places: Tensor, values: Tensor): Tensor {
  return apply('scatterAdd', [x, places, values], {});
}

/**
 * Adds to one element in each row of the matrix `x`, whose own values are lost. `places` is [rows, 2], in the order
 * of the rows, and `values` is [rows].
 */
export function addInPlace(x: Tensor, places: Tensor, values: Tensor): Tensor {
  return apply('addInPlace', [x, places, values], {});
}

/** The `count` largest of each row, largest first. Of equal values the earlier one comes first. */
export function topK(x: Tensor, count: Size): { values: Tensor; indices: Tensor } {
  const [values, indices] = x.graph.addNode('topK', [x], {}, { sizes: [count] });
  return { values: values!, indices: { ...indices!, type: 'int32' } };
}

/**
 * Random signed 16-bit integers, as floats in the shape of `like`. They follow from `seed`, which is two 32-bit
 * integers, and from the engine.
 */
export function randomShorts(like: Tensor, seed: Tensor): Tensor {
  return apply('randomShorts', [like, seed], {});
}

/** `x`, but not before `effects` have run. */
export function after(effects: readonly Tensor[], x: Tensor): Tensor {
  return apply('after', [x, ...effects], {});
}
