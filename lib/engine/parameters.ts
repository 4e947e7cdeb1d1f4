import { collectGarbage } from '../platform/collect-garbage.ts';
import { InvalidInputError } from '../platform/errors.ts';
import { type Adapter, type ADAPTER_SUFFIXES, adapterName, alongDiagonal } from './adapter.ts';
import type { Session } from './backend.ts';
import { withTrainedRows } from './gradients.ts';
import type { Graph, HostTensor, Shape, Tensor } from './graph.ts';
import { add, addBias, linear, transposedLinear } from './layers.ts';
import { sizeOf } from './shape.ts';
import { Variable } from './variable.ts';

/** Named tensors that are read one at a time: a checkpoint, or first values for a new model. */
export interface Weights {
  /** Undefined for a name that it does not hold. */
  shape(name: string): Shape | undefined;
  read(name: string): Float32Array;
  /** Freezes them, and is trained in their place. */
  readonly adapter?: Adapter;
}

export interface NamedShape {
  name: string;
  shape: Shape;
}

/** A variable, and the named tensors that lie end to end in it. */
export interface Stored {
  variable: Variable;
  parts: readonly NamedShape[];
}

/** How a checkpoint stores a linear module. */
export interface ProjectionOptions {
  bias?: boolean;
  /** As [inputs, outputs], like GPT-2's. Such a matrix cannot be joined with others. */
  transposed?: boolean;
}

/** A model's weights as variables, under the names that its checkpoint gives them. */
export class Parameters {
  /** The first values of all variables: the model's, and those of its adapter. */
  readonly weights: Weights;
  /** The modules that an adapter has adapted. */
  readonly adapted = new Map<string, ProjectionOptions>();
  private readonly entries = new Map<string, Stored & { trained: boolean }>();
  private readonly adapterShapes = new Map<string, Shape>();
  private readonly tables = new Map<string, Tensor>();

  constructor(
    readonly graph: Graph,
    private readonly model: Weights,
  ) {
    const { adapterShapes: shapes } = this;
    this.weights = {
      shape: (name) => shapes.get(name) ?? model.shape(name),
      read: (name) => (shapes.has(name) ? model.adapter!.read(name, shapes.get(name)!) : model.read(name)),
    };
  }

  /**
   * Several names are joined along the first axis, so that projections of one input take one product. Under an adapter
   * they are frozen, but for the rows that it names.
   */
  get(...names: string[]): Tensor {
    const { adapter } = this.model;
    const variable = this.variable(names, !adapter);
    const rows = adapter?.rows.get(names.join());
    return rows ? this.table(names.join(), variable, rows) : variable.value;
  }

  frozen(name: string): Tensor {
    return this.variable([name], false).value;
  }

  /** `x` through linear modules, named without `.weight`, with their outputs side by side. An adapter adapts each. */
  project(x: Tensor, modules: readonly string[], { bias, transposed }: ProjectionOptions = {}): Tensor {
    const all = (kind: string): string[] => modules.map((module) => `${module}.${kind}`);
    const product = (transposed ? transposedLinear : linear)(x, this.get(...all('weight')));
    const y = bias ? addBias(product, this.get(...all('bias'))) : product;
    const { adapter } = this.model;
    if (!adapter) return y;
    for (const module of modules) this.adapted.set(module, { bias, transposed });
    const { rank, scale } = adapter;
    const shapes = all('weight').map((name) => this.model.shape(name)!);
    const [inputs, outputs] = [
      shapes[0]![transposed ? 0 : 1]!,
      shapes.map((shape) => shape[transposed ? 1 : 0]!),
    ];
    const downs = this.ofAdapter(modules, 'down', () => [rank, inputs]);
    const ups = this.ofAdapter(modules, 'up', (index) => [outputs[index]!, rank]);
    return add(y, linear(linear(x, downs), alongDiagonal(ups, outputs, scale)));
  }

  has(name: string): boolean {
    return this.weights.shape(name) !== undefined;
  }

  get all(): Stored[] {
    return [...this.entries.values()];
  }

  get trained(): Stored[] {
    return [...this.entries.values()].filter(({ trained }) => trained);
  }

  /** The names of the model's own tensors that are in use. */
  get ownNames(): string[] {
    return this.all
      .flatMap(({ parts }) => parts.map(({ name }) => name))
      .filter((name) => !this.adapterShapes.has(name));
  }

  /** What a trained model is stored as: all of it, or its adapter alone. */
  get saved(): Stored[] {
    return this.model.adapter ? this.trained : this.all;
  }

  private table(name: string, table: Variable, rows: readonly number[]): Tensor {
    let tensor = this.tables.get(name);
    if (!tensor) {
      const values = this.ofAdapter([name.replace(/\.weight$/, '')], 'rows', () => [
        rows.length,
        table.shape[1]!,
      ]);
      this.tables.set(name, (tensor = withTrainedRows(table, rows, values)));
    }
    return tensor;
  }

  private ofAdapter(
    modules: readonly string[],
    part: keyof typeof ADAPTER_SUFFIXES,
    shapeOf: (index: number) => Shape,
  ): Tensor {
    const names = modules.map((module) => adapterName(module, part));
    names.forEach((name, index) => this.adapterShapes.set(name, shapeOf(index)));
    return this.variable(names, true).value;
  }

  private variable(names: string[], trained: boolean): Variable {
    const known = this.entries.get(names.join());
    if (known) return known.variable;
    const parts = names.map((name) => {
      const shape = this.weights.shape(name);
      if (!shape) throw new InvalidInputError(`the weights hold no tensor named ${name}`);
      return { name, shape };
    });
    const rows = parts.reduce((sum, { shape }) => sum + shape[0]!, 0);
    const variable = new Variable(this.graph, [rows, ...parts[0]!.shape.slice(1)]);
    this.entries.set(names.join(), { variable, parts, trained });
    return variable;
  }
}

/** Moves a set of variables to the device and back, as named tensors. */
export class Transfer {
  readonly shapes: NamedShape[];

  constructor(private readonly stored: readonly Stored[]) {
    this.shapes = stored.flatMap(({ parts }) => parts);
  }

  load(session: Session, weights: Weights): void {
    session.write(this.joined(weights));
    collectGarbage();
  }

  /** The present values, in the order of `shapes`. */
  *values(session: Session): Generator<Float32Array> {
    let index = 0;
    for (const whole of session.read(this.stored.map(({ variable }) => variable)))
      yield* split(whole, this.stored[index++]!);
    collectGarbage();
  }

  private *joined(weights: Weights): Generator<[Variable, HostTensor<Float32Array>]> {
    for (const { variable, parts } of this.stored) {
      const data =
        parts.length === 1 ? weights.read(parts[0]!.name) : new Float32Array(sizeOf(variable.shape));
      if (parts.length > 1)
        split(data, { parts }).forEach((view, part) => view.set(weights.read(parts[part]!.name)));
      yield [variable, { shape: variable.shape, data }];
    }
  }
}

/** Views of a variable's values, or of its gradient, one for each named tensor in it. */
export function split(whole: Float32Array, { parts }: Pick<Stored, 'parts'>): Float32Array[] {
  let end = 0;
  return parts.map(({ shape }) => whole.subarray(end, (end += sizeOf(shape))));
}
