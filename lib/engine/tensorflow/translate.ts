// Writes a graph in TensorFlow's own ops.
import type { Graph, Node, Size, Tensor } from '../graph.ts';
import type { OpName } from '../signatures.ts';
import type { Variable } from '../variable.ts';
import { type Endpoint, FLOAT, INT32, Nodes } from './nodes.ts';

type Rule<Op extends OpName> = (inputs: Endpoint[], node: Node<Op>, to: Translation) => Endpoint | Endpoint[];

const plain =
  (op: string) =>
  (inputs: Endpoint[], _: unknown, { nodes }: Translation): Endpoint =>
    nodes.apply(op, inputs);

const reduction =
  (op: string): Rule<'sum' | 'mean'> =>
  ([x], { attributes: { axes, keepAxes } }, { nodes }) =>
    nodes.apply(op, [x!, nodes.int(axes)], { Tidx: INT32, keep_dims: keepAxes });

const assignment =
  (op: string): Rule<'assign' | 'increase'> =>
  ([value], { attributes }, to) =>
    to.nodes.add(op, [to.handle(attributes.variable), value!], { dtype: FLOAT });

const RULES: { [Op in OpName]: Rule<Op> } = {
  input: (_, node, to) => to.input(node.id, node.type),
  constant: (_, { attributes }, { nodes }) => nodes.constant(attributes.tensor),
  // A size is a list of one, ready to be joined with others.
  sizeInput: (_, { id }, to) => to.nodes.reshape(to.input(id, 'int32'), to.nodes.int([1])),
  sizeAlong: ([x], { attributes }, { nodes }) => nodes.sizeAlong(x!, attributes.axis),
  after: ([x, ...effects], _, { nodes }) => nodes.after(effects, x!),

  read: (_, { attributes }, to) => to.read(attributes.variable),
  assign: assignment('AssignVariableOp'),
  increase: assignment('AssignAddVariableOp'),
  // It changes the memory that it is given, which is the variable's own.
  overwriteRows: plain('InplaceUpdate'),
  adam: (
    [gradient, stepSize, epsilon, decay],
    { attributes: { weight, firstMoment, secondMoment, beta1, beta2 } },
    to,
  ) => {
    const state = [weight, firstMoment, secondMoment].map((variable) => to.handle(variable));
    // With 0 for the powers of beta, it corrects no bias.
    const [power, ...betas] = [0, beta1, beta2].map((value) => to.nodes.float(value));
    const decayed = decay && to.nodes.add('AssignAddVariableOp', [state[0]!, decay], { dtype: FLOAT });
    const ordered = decayed ? to.nodes.after([decayed], gradient!) : gradient!;
    return to.nodes.add(
      'ResourceApplyAdam',
      [...state, power!, power!, stepSize!, ...betas, epsilon!, ordered],
      { T: FLOAT },
    );
  },

  add: plain('AddV2'),
  subtract: plain('Sub'),
  multiply: plain('Mul'),
  divide: plain('RealDiv'),
  maximum: plain('Maximum'),
  minimum: plain('Minimum'),
  addBias: plain('BiasAdd'),
  wherePositive: plain('ReluGrad'),
  tanhSlope: plain('TanhGrad'),
  sigmoidSlope: plain('SigmoidGrad'),
  toFloat: ([x], _, { nodes }) => nodes.cast(x!, 'float32'),
  cosine: plain('Cos'),
  sine: plain('Sin'),
  erf: plain('Erf'),
  exp: plain('Exp'),
  log: plain('Log'),
  logSoftmax: plain('LogSoftmax'),
  relu: plain('Relu'),
  rsqrt: plain('Rsqrt'),
  sigmoid: plain('Sigmoid'),
  softmax: plain('Softmax'),
  sqrt: plain('Sqrt'),
  square: plain('Square'),
  tanh: plain('Tanh'),
  halfSumOfSquares: plain('L2Loss'),
  clip: ([x], { attributes: { low, high } }, { nodes }) =>
    nodes.apply('ClipByValue', [x!, nodes.float(low), nodes.float(high)]),
  sum: reduction('Sum'),
  mean: reduction('Mean'),
  matMul: (inputs, { attributes: { transposeA, transposeB } }, { nodes, graph }) => {
    const operands = inputs.map((x) => nodes.cast(x, graph.precision === 'bf16' ? 'bfloat16' : 'float32'));
    return nodes.cast(
      nodes.apply('MatMul', operands, { transpose_a: transposeA, transpose_b: transposeB }),
      'float32',
    );
  },
  batchMatMul: (inputs, { attributes: { transposeA, transposeB } }, { nodes }) =>
    nodes.apply('BatchMatMulV2', inputs, { adj_x: transposeA, adj_y: transposeB }),
  topK: ([x], { sizes }, to) => {
    const count = to.nodes.reshape(to.sizes(sizes), to.nodes.int([]));
    const values = to.nodes.apply('TopKV2', [x!, count], { sorted: true });
    return [values, { ...values, output: 1, type: 'int32' }];
  },
  randomShorts: ([like, seed], _, { nodes }) => {
    const [long, short] = [{ type: 'int64' }, { type: 'int16' }] as const;
    const size = nodes.elementCount(like!);
    const count = nodes.apply('FloorDiv', [nodes.apply('AddV2', [size, nodes.int(3)]), nodes.int(4)]);
    const longs = nodes.add(
      'StatelessRandomUniformFullInt',
      [count, seed!],
      { dtype: long, T: INT32, Tseed: INT32 },
      'int64',
    );
    const shorts = nodes.reshape(
      nodes.add('Bitcast', [longs], { T: long, type: short }, 'int16'),
      nodes.int([-1]),
    );
    return nodes.reshape(nodes.slice(nodes.cast(shorts, 'float32'), [0], size), nodes.shapeOf(like!));
  },

  fill: (_, { sizes, attributes }, to) =>
    to.nodes.add('Fill', [to.sizes(sizes), to.nodes.float(attributes.value)], { T: FLOAT }, 'float32'),
  reshape: ([x], { sizes }, to) => to.nodes.reshape(x!, to.sizes(sizes)),
  transpose: ([x], { attributes }, { nodes }) =>
    nodes.apply('Transpose', [x!, nodes.int(attributes.order)], { Tperm: INT32 }),
  concat: (parts, { attributes }, { nodes }) => nodes.concat(parts, attributes.axis),
  stack: (parts, _, { nodes }) => nodes.apply('Pack', parts, { N: { int: parts.length } }),
  slice: ([x], { sizes, attributes }, to) => to.nodes.slice(x!, attributes.start, to.sizes(sizes)),
  cut: ([x], { sizes, attributes }, to) => {
    const inputs = [x!, to.sizes(sizes), to.nodes.int(attributes.axis)];
    const first = to.nodes.apply('SplitV', inputs, { Tlen: INT32, num_split: { int: sizes.length } });
    return sizes.map((_, output) => ({ ...first, output }));
  },
  padTo: ([x], { sizes, attributes }, to) => {
    const { nodes } = to;
    const added = nodes.reshape(nodes.apply('Sub', [to.sizes(sizes), nodes.shapeOf(x!)]), nodes.int([-1, 1]));
    const amounts = nodes.apply('Mul', [added, nodes.int([0, 1])]); // [axes, before ‖ after]
    return nodes.apply('PadV2', [x!, amounts, nodes.float(attributes.value)], { Tpaddings: INT32 });
  },
  gather: ([table, rows], _, { nodes }) =>
    nodes.add('GatherV2', [table!, rows!, nodes.int(0)], {
      Tparams: { type: table!.type },
      Tindices: INT32,
      Taxis: INT32,
    }),
  pick: (inputs, _, { nodes }) => nodes.add('GatherNd', inputs, { Tparams: FLOAT, Tindices: INT32 }),
  scatterAdd: (inputs, _, { nodes }) => nodes.apply('TensorScatterAdd', inputs, { Tindices: INT32 }),
  addInPlace: ([x, places, values], _, { nodes }) => {
    const strides = nodes.concat([nodes.sizeAlong(x!, 1), nodes.int([1])], 0);
    const indices = nodes.apply('Sum', [nodes.apply('Mul', [places!, strides]), nodes.int([1])], {
      Tidx: INT32,
      keep_dims: false,
    });
    // `elementCount` fails where the indices would overflow.
    const column = nodes.reshape(x!, nodes.concat([nodes.elementCount(x!), nodes.int([1])], 0));
    const added = nodes.apply('InplaceAdd', [column, indices, nodes.reshape(values!, nodes.int([-1, 1]))]);
    return nodes.reshape(added, nodes.shapeOf(x!));
  },
};

export class Translation {
  readonly nodes = new Nodes();
  /** Where each input of the graph is fed, by its id. */
  readonly placeholders = new Map<number, Endpoint>();
  /** For each variable: where a value is fed, and what to fetch for it to be assigned. */
  readonly writers = new Map<Variable, { placeholder: Endpoint; written: Endpoint }>();
  private readonly results: Endpoint[][] = [];
  private readonly variables = new Map<Variable, { handle: Endpoint; value: Endpoint }>();

  constructor(readonly graph: Graph) {
    const { nodes } = this;
    for (const [index, variable] of graph.variables.entries()) {
      const attributes = { dtype: FLOAT, shape: { shape: variable.shape }, shared_name: `variable_${index}` };
      const handle = nodes.add('VarHandleOp', [], attributes, 'resource');
      this.variables.set(variable, {
        handle,
        value: nodes.add('ReadVariableOp', [handle], { dtype: FLOAT }, 'float32'),
      });
      const placeholder = nodes.placeholder();
      const assigned = nodes.add('AssignVariableOp', [handle, nodes.asFloats(placeholder)], { dtype: FLOAT });
      this.writers.set(variable, { placeholder, written: nodes.after([assigned], nodes.float(0)) });
    }
    for (const node of graph.nodes) this.results.push([this.translate(node)].flat());
  }

  endpoint({ node, output }: Tensor): Endpoint {
    return this.results[node.id]![output]!;
  }

  handle(variable: Variable): Endpoint {
    return this.variables.get(variable)!.handle;
  }

  read(variable: Variable): Endpoint {
    return this.variables.get(variable)!.value;
  }

  input(id: number, type: Tensor['type']): Endpoint {
    const placeholder = this.nodes.placeholder();
    this.placeholders.set(id, placeholder);
    return type === 'int32' ? placeholder : this.nodes.asFloats(placeholder);
  }

  /** As one list. */
  sizes(sizes: readonly Size[]): Endpoint {
    if (sizes.every((size) => typeof size === 'number')) return this.nodes.int(sizes);
    return this.nodes.concat(
      sizes.map((size) => (typeof size === 'number' ? this.nodes.int([size]) : this.endpoint(size))),
      0,
    );
  }

  private translate<Op extends OpName>(node: Node<Op>): Endpoint | Endpoint[] {
    return RULES[node.op](
      node.inputs.map((input) => this.endpoint(input)),
      node,
      this,
    );
  }
}
