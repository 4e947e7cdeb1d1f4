// The ops that every engine implements: the attributes of each, and the shapes of its results.
import { type HostTensor, type Shape, sizeOf, spellShape } from './shape.ts';
import type { Variable } from './variable.ts';

export const UNARY_OPS = [
  'cosine',
  'erf',
  'exp',
  'log',
  'relu',
  'rsqrt',
  'sigmoid',
  'sine',
  'sqrt',
  'square',
  'tanh',
  'softmax',
  'logSoftmax',
] as const;

export const BINARY_OPS = [
  'add',
  'subtract',
  'multiply',
  'divide',
  'maximum',
  'minimum',
  'addBias',
  'wherePositive',
  'tanhSlope',
  'sigmoidSlope',
] as const;

export type UnaryOp = (typeof UNARY_OPS)[number];
export type BinaryOp = (typeof BINARY_OPS)[number];

export interface Transposes {
  transposeA: boolean;
  transposeB: boolean;
}

type None = Record<never, never>;

export interface Attributes extends Record<UnaryOp | BinaryOp, None> {
  input: { shape: Shape };
  constant: { tensor: HostTensor };
  sizeInput: None;
  sizeAlong: { axis: number };
  after: None;

  read: { variable: Variable };
  assign: { variable: Variable };
  increase: { variable: Variable };
  overwriteRows: { variable: Variable };
  /** From a gradient, a step size, epsilon and, for a weight that decays, what is added to it first. */
  adam: { weight: Variable; firstMoment: Variable; secondMoment: Variable; beta1: number; beta2: number };

  clip: { low: number; high: number };
  sum: { axes: readonly number[]; keepAxes: boolean };
  mean: Attributes['sum'];
  halfSumOfSquares: None;
  matMul: Transposes;
  batchMatMul: Transposes;
  topK: None;
  randomShorts: None;
  toFloat: None;

  fill: { value: number };
  reshape: None;
  transpose: { order: readonly number[] };
  concat: { axis: number };
  stack: None;
  slice: { start: readonly number[] };
  cut: { axis: number };
  padTo: { value: number };
  gather: None;
  pick: None;
  scatterAdd: None;
  addInPlace: None;
}

export type OpName = keyof Attributes;

type ShapeRule<Op extends OpName> = (
  inputs: readonly Shape[],
  attributes: Attributes[Op],
  sizes: readonly number[],
) => Shape[];

function agreed(a: number, b: number): number {
  if (a >= 0 && b >= 0 && a !== b) throw new RangeError(`${a} is not ${b}`);
  return Math.max(a, b);
}

function broadcast(a: Shape, b: Shape): Shape {
  const rank = Math.max(a.length, b.length);
  return Array.from({ length: rank }, (_, axis) => {
    const [left, right] = [a.at(axis - rank) ?? 1, b.at(axis - rank) ?? 1];
    return left === 1 ? right : right === 1 ? left : agreed(left, right);
  });
}

const first = ([x]: readonly Shape[]): Shape[] => [x!];
const scalar = (): Shape[] => [[]];

const reduced: ShapeRule<'sum' | 'mean'> = ([x], { axes, keepAxes }) => [
  x!.flatMap((size, axis) => (axes.includes(axis) ? (keepAxes ? [1] : []) : [size])),
];

const product: ShapeRule<'matMul' | 'batchMatMul'> = ([a, b], { transposeA, transposeB }) => {
  agreed(a!.at(transposeA ? -2 : -1)!, b!.at(transposeB ? -1 : -2)!);
  const batch = a!.slice(0, -2).map((size, axis) => agreed(size, b![axis]!));
  return [[...batch, a!.at(transposeA ? -1 : -2)!, b!.at(transposeB ? -2 : -1)!]];
};

const reshaped: ShapeRule<'reshape'> = ([x], _, sizes) => {
  const [total, known] = [sizeOf(x!), sizes.filter((size) => size >= 0)];
  if (total < 0 || known.length < sizes.length - 1) return [sizes];
  const shape = sizes.map((size) => (size < 0 ? Math.floor(total / sizeOf(known)) : size));
  agreed(sizeOf(shape), total);
  return [shape];
};

const joined: ShapeRule<'concat'> = (parts, { axis }) => [
  parts.reduce((whole, part) =>
    whole.map((size, at) =>
      at !== axis ? agreed(size, part[at]!) : Math.min(size, part[at]!) < 0 ? -1 : size + part[at]!,
    ),
  ),
];

const each = <Op extends OpName>(ops: readonly Op[], rule: ShapeRule<Op>): Record<Op, ShapeRule<Op>> =>
  Object.fromEntries(ops.map((op) => [op, rule])) as Record<Op, ShapeRule<Op>>;

const RULES: { [Op in OpName]: ShapeRule<Op> } = {
  ...each(
    [...UNARY_OPS, 'after', 'clip', 'randomShorts', 'toFloat', 'scatterAdd', 'addInPlace', 'overwriteRows'],
    first,
  ),
  ...each(BINARY_OPS, ([a, b]) => [broadcast(a!, b!)]),
  ...each(['sizeInput', 'sizeAlong', 'assign', 'increase', 'adam', 'halfSumOfSquares'], scalar),
  input: (_, { shape }) => [shape],
  constant: (_, { tensor }) => [tensor.shape],
  read: (_, { variable }) => [variable.shape],
  ...each(['sum', 'mean'], reduced),
  ...each(['matMul', 'batchMatMul'], product),
  topK: ([x], _, [count]) => [x!.with(-1, count!), x!.with(-1, count!)],
  fill: (_, __, sizes) => [sizes],
  padTo: (_, __, sizes) => [sizes],
  reshape: reshaped,
  transpose: ([x], { order }) => [order.map((axis) => x![axis]!)],
  concat: joined,
  stack: (parts) => [[parts.length, ...parts[0]!]],
  slice: (_, __, sizes) => [sizes],
  cut: ([x], { axis }, sizes) => sizes.map((size) => x!.with(axis, size)),
  gather: ([table, rows]) => [[...rows!, ...table!.slice(1)]],
  pick: ([, places]) => [[places![0]!]],
};

/** It serves twice: as a graph is built, where some sizes vary, and as a call is compiled, where none does. */
export function resultShapes<Op extends OpName>(
  op: Op,
  inputs: readonly Shape[],
  attributes: Attributes[Op],
  sizes: readonly number[],
): Shape[] {
  try {
    return RULES[op](inputs, attributes, sizes);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw new Error(`${op} cannot take ${inputs.map(spellShape).join(' and ')}: ${error.message}`, {
      cause: error,
    });
  }
}
