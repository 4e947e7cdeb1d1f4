// Each op that computes something, in StableHLO.
import type { Precision } from '../graph.ts';
import { type Shape, sizeOf } from '../shape.ts';
import type { Attributes, OpName } from '../signatures.ts';
import type { Variable } from '../variable.ts';
import { type Body, range, type Value } from './stablehlo.ts';

export interface Context {
  body: Body;
  precision: Precision;
  /** As the call finds it. */
  read(variable: Variable): Value;
  /** The new value takes the old one's memory. */
  write(variable: Variable, value: Value): void;
  /** Into new memory. Rows that trade places cannot share it with the old ones, and would be copied twice. */
  replace(variable: Variable, value: Value): void;
}

/** These are settled as a call is lowered, and leave no code. */
export type Settled = 'input' | 'sizeInput' | 'sizeAlong';

type Rule<Op extends OpName> = (
  inputs: Value[],
  node: { attributes: Attributes[Op]; shape: Shape; shapes: Shape[] },
  context: Context,
) => Value | Value[];

type Plain = (inputs: Value[], node: { shape: Shape }, context: Context) => Value;

const unary =
  (op: string): Plain =>
  (inputs, _, { body }) =>
    body.emit(op, inputs);

const binary =
  (op: string | ((body: Body, x: Value, y: Value) => Value)): Plain =>
  (inputs, { shape }, { body }) => {
    const [x, y] = inputs.map((input) => body.broadcast(input, shape));
    return typeof op === 'string' ? body.binary(op, x!, y!) : op(body, x!, y!);
  };

const oneMinus = (body: Body, x: Value): Value => body.binary('subtract', body.full(1, x), x);

/** Less the largest of each row, so that no exponential overflows. */
function shifted(body: Body, x: Value): { scores: Value; powers: Value; total: Value } {
  const last = [x.shape.length - 1];
  const scores = body.binary('subtract', x, body.reduce('maximum', x, last, -Infinity));
  const powers = body.emit('exponential', [scores]);
  return { scores, powers, total: body.reduce('add', powers, last) };
}

const product =
  (withWeights: boolean): Rule<'matMul' | 'batchMatMul'> =>
  (inputs, { attributes: { transposeA, transposeB } }, { body, precision }) => {
    const rounds = withWeights && precision === 'bf16';
    const [a, b] = inputs.map((x) => body.convert(x, rounds ? 'bf16' : 'f32'));
    const batchAxes = a!.shape.length - 2;
    const axes = [batchAxes + Number(!transposeA), batchAxes + Number(transposeB)] as const;
    return body.dot(a!, b!, { batchAxes, axes, exact: !rounds && precision !== 'tf32' });
  };

/** The first place of each row's largest value. A NaN counts as largest, so that the place is always in the row. */
function topOne(body: Body, x: Value): Value[] {
  const last = x.shape.length - 1;
  const largest = body.reduce('maximum', x, [last], -Infinity);
  const [places, end] = [body.iota(x.shape, last), x.shape[last]! - 1];
  const candidates = body.select(body.compare('LT', x, largest), body.full(end, places), places);
  return [largest, body.reduce('minimum', candidates, [last], end)];
}

/** An integer hash in which each bit of the input turns about half of the output's (Wellons's constants). */
function mixed(body: Body, input: Value): Value {
  const folded = (x: Value, bits: number): Value =>
    body.binary('xor', x, body.binary('shift_right_logical', x, bits));
  const once = body.binary('multiply', folded(input, 16), 0x7feb352d);
  return folded(body.binary('multiply', folded(once, 15), 0x846ca68b), 16);
}

/**
 * A GPU would add the values of a row that comes up twice in no fixed order, and a resumed run would differ from an
 * unbroken one. So a product sums them first, over the table's rows or over the given ones, whichever are fewer.
 */
function scatterAdd(body: Body, x: Value, places: Value, values: Value): Value {
  const [rows, count] = [x.shape[0]!, places.shape[0]!];
  const given = (length: number): Value => body.broadcast(body.reshape(places, [count]), [length, count]);
  const summed = (matches: Value): Value =>
    body.dot(body.convert(matches, 'f32'), values, { axes: [1, 0], exact: true });
  if (rows <= count)
    return body.binary('add', x, summed(body.compare('EQ', given(rows), body.iota([rows, count], 0))));
  const matches = body.compare('EQ', given(count), places);
  const own = body.iota([count, 1], 0);
  const firstMatch = body.reduce(
    'minimum',
    body.select(matches, body.iota([count, count], 1), count),
    [1],
    count,
  );
  const firstOnly = body.select(body.compare('EQ', firstMatch, own), places, body.binary('add', own, rows));
  return body.scatter('add', x, firstOnly, summed(matches));
}

export const RULES: { [Op in Exclude<OpName, Settled>]: Rule<Op> } = {
  constant: (_, { attributes }, { body }) => body.constant(attributes.tensor),
  // The order of a program follows from its data alone, and every effect is one of its results.
  after: ([x]) => x!,

  read: (_, { attributes }, context) => context.read(attributes.variable),
  assign: ([value], { attributes }, context) => {
    context.replace(attributes.variable, value!);
    return [];
  },
  increase: ([amount], { attributes: { variable } }, context) => {
    context.write(variable, context.body.binary('add', context.read(variable), amount!));
    return [];
  },
  overwriteRows: ([all, rows, values], { attributes: { variable } }, context) => {
    const { body } = context;
    const changed = sizeOf(rows!.shape) === 0 ? all! : body.scatter('replace', all!, rows!, values!);
    context.write(variable, body.reshape(changed, context.read(variable).shape));
    return changed;
  },
  adam: (
    [gradient, stepSize, epsilon, decay],
    { attributes: { weight, firstMoment, secondMoment, beta1, beta2 } },
    context,
  ) => {
    const { body } = context;
    const average = (variable: Variable, sample: Value, beta: number): Value => {
      const old = context.read(variable);
      const moved = body.binary(
        'add',
        old,
        body.binary('multiply', body.binary('subtract', sample, old), 1 - beta),
      );
      context.write(variable, moved);
      return moved;
    };
    const first = average(firstMoment, gradient!, beta1);
    const second = average(secondMoment, body.binary('multiply', gradient!, gradient!), beta2);
    const scale = body.binary('add', body.emit('sqrt', [second]), epsilon!);
    const change = body.binary('divide', body.binary('multiply', first, stepSize!), scale);
    const decayed = decay ? body.binary('add', context.read(weight), decay) : context.read(weight);
    context.write(weight, body.binary('subtract', decayed, change));
    return [];
  },

  add: binary('add'),
  subtract: binary('subtract'),
  multiply: binary('multiply'),
  divide: binary('divide'),
  maximum: binary('maximum'),
  minimum: binary('minimum'),
  addBias: binary('add'),
  wherePositive: binary((body, x, y) => body.select(body.compare('GT', y, 0), x, 0)),
  tanhSlope: binary((body, x, y) =>
    body.binary('multiply', y, oneMinus(body, body.binary('multiply', x, x))),
  ),
  sigmoidSlope: binary((body, x, y) =>
    body.binary('multiply', body.binary('multiply', y, x), oneMinus(body, x)),
  ),
  toFloat: ([x], _, { body }) => body.convert(x!, 'f32'),
  cosine: unary('cosine'),
  sine: unary('sine'),
  erf: unary('chlo.erf'),
  exp: unary('exponential'),
  log: unary('log'),
  rsqrt: unary('rsqrt'),
  sigmoid: unary('logistic'),
  sqrt: unary('sqrt'),
  tanh: unary('tanh'),
  relu: ([x], _, { body }) => body.binary('maximum', x!, 0),
  square: ([x], _, { body }) => body.binary('multiply', x!, x!),
  clip: ([x], { attributes: { low, high } }, { body }) =>
    body.binary('minimum', body.binary('maximum', x!, low), high),
  softmax: ([x], _, { body }) => {
    const { powers, total } = shifted(body, x!);
    return body.binary('divide', powers, total);
  },
  logSoftmax: ([x], _, { body }) => {
    const { scores, total } = shifted(body, x!);
    return body.binary('subtract', scores, body.emit('log', [total]));
  },
  sum: ([x], { attributes, shape }, { body }) => body.reshape(body.reduce('add', x!, attributes.axes), shape),
  mean: ([x], { attributes, shape }, { body }) =>
    body.binary(
      'divide',
      body.reshape(body.reduce('add', x!, attributes.axes), shape),
      sizeOf(x!.shape) / sizeOf(shape),
    ),
  halfSumOfSquares: ([x], _, { body }) => {
    const total = body.reduce('add', body.binary('multiply', x!, x!), range(x!.shape.length));
    return body.binary('multiply', body.reshape(total, []), 0.5);
  },
  matMul: product(true),
  batchMatMul: product(false),
  topK: ([x], { shape }, { body }) => {
    if (shape.at(-1) === 1) return topOne(body, x!);
    const results = [
      { element: 'f32', shape },
      { element: 'i32', shape },
    ] as const;
    return body.emitAll('chlo.top_k', [x!], results, `{k = ${shape.at(-1)} : i64}`);
  },
  // A hash of the place, so that the bits are made inside the kernel that uses them.
  randomShorts: ([, seed], { shape }, { body }) => {
    const [first, second] = [0, 1].map((at) => body.bitcast(body.slice(seed!, [at], [1]), 'ui32'));
    const inner = mixed(body, body.binary('xor', body.iota([sizeOf(shape)], 0, 'ui32'), first!));
    const key = body.binary('add', body.binary('multiply', first!, 0x9e3779b9), second!);
    const bits = body.bitcast(mixed(body, body.binary('add', inner, key)), 'i32');
    return body.reshape(body.convert(body.binary('shift_right_arithmetic', bits, 16), 'f32'), shape);
  },

  fill: (_, { attributes, shape }, { body }) => body.full(attributes.value, { element: 'f32', shape }),
  reshape: ([x], { shape }, { body }) => body.reshape(x!, shape),
  transpose: ([x], { attributes }, { body }) => body.transpose(x!, attributes.order),
  concat: (parts, { attributes, shape }, { body }) => body.concat(parts, attributes.axis, shape),
  stack: (parts, { shape }, { body }) =>
    body.concat(
      parts.map((part) => body.reshape(part, shape.with(0, 1))),
      0,
      shape,
    ),
  slice: ([x], { attributes, shape }, { body }) => body.slice(x!, attributes.start, shape),
  cut: ([x], { attributes: { axis }, shapes }, { body }) => {
    let end = 0;
    return shapes.map((shape) =>
      body.slice(x!, shape.map(() => 0).with(axis, (end += shape[axis]!) - shape[axis]!), shape),
    );
  },
  padTo: ([x], { attributes, shape }, { body }) => body.padTo(x!, shape, attributes.value),
  gather: ([table, rows], _, { body }) => body.gather(table!, body.reshape(rows!, [...rows!.shape, 1])),
  pick: ([x, places], _, { body }) => body.gather(x!, places!),
  scatterAdd: ([x, places, values], _, { body }) => scatterAdd(body, x!, places!, values!),
  addInPlace: ([x, places, values], { shape }, { body }) => {
    const isPlace = body.compare('EQ', body.iota(shape, 1), body.slice(places!, [0, 1], [shape[0]!, 1]));
    return body.select(isPlace, body.binary('add', x!, body.reshape(values!, [shape[0]!, 1])), x!);
  },
};
