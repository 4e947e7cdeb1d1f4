import { type HostTensor, integers } from '../shape.ts';
import type { Attribute, DataType, NodeDefinition } from './saved-model.ts';

export const FLOAT = { type: 'float32' } as const;
export const INT32 = { type: 'int32' } as const;

/** One output of a TensorFlow node. */
export interface Endpoint {
  node: string;
  output: number;
  type: DataType;
}

export const nameOf = ({ node, output }: Endpoint): string => `${node}:${output}`;

/** A TensorFlow graph as it is written, with the ops that several of ours are made of. */
export class Nodes {
  readonly definitions: NodeDefinition[] = [];
  private readonly shared = new Map<string, Endpoint>();

  add(
    op: string,
    inputs: readonly Endpoint[],
    attributes: Record<string, Attribute>,
    type = inputs[0]!.type,
    effects: readonly Endpoint[] = [],
  ): Endpoint {
    const name = `${op}_${this.definitions.length}`;
    const edges = [...inputs.map(nameOf), ...effects.map(({ node }) => `^${node}`)];
    this.definitions.push({ name, op, inputs: edges, attributes });
    return { node: name, output: 0, type };
  }

  /** An op whose type is that of its first input. */
  apply(op: string, inputs: readonly Endpoint[], attributes: Record<string, Attribute> = {}): Endpoint {
    return this.add(op, inputs, { T: { type: inputs[0]!.type }, ...attributes });
  }

  /**
   * Floats too are fed as the integers with their bits. The binding would send floats to a GPU and fetch them back
   * before the session sent them again.
   */
  placeholder(): Endpoint {
    return this.add('Placeholder', [], { dtype: INT32, shape: { shape: null } }, 'int32');
  }

  asFloats(bits: Endpoint): Endpoint {
    return this.add('Bitcast', [bits], { T: INT32, type: FLOAT }, 'float32');
  }

  constant(tensor: HostTensor): Endpoint {
    const type = tensor.data instanceof Int32Array ? 'int32' : 'float32';
    return this.once(`${type} ${tensor.shape.join()} ${tensor.data.join()}`, () =>
      this.add('Const', [], { dtype: { type }, value: { tensor } }, type),
    );
  }

  float(value: number): Endpoint {
    return this.constant({ shape: [], data: Float32Array.of(value) });
  }

  int(value: number | readonly number[]): Endpoint {
    return this.constant(typeof value === 'number' ? integers([value], []) : integers(value));
  }

  after(effects: readonly Endpoint[], x: Endpoint): Endpoint {
    return this.add('Identity', [x], { T: { type: x.type } }, x.type, effects);
  }

  cast(x: Endpoint, type: DataType): Endpoint {
    if (x.type === type) return x;
    return this.once(`cast ${nameOf(x)} ${type}`, () =>
      this.add('Cast', [x], { SrcT: { type: x.type }, DstT: { type } }, type),
    );
  }

  reshape(x: Endpoint, sizes: Endpoint): Endpoint {
    return this.apply('Reshape', [x, sizes], { Tshape: INT32 });
  }

  concat(parts: readonly Endpoint[], axis: number): Endpoint {
    if (parts.length === 1) return parts[0]!;
    return this.apply('ConcatV2', [...parts, this.int(axis)], { N: { int: parts.length }, Tidx: INT32 });
  }

  slice(x: Endpoint, start: readonly number[], sizes: Endpoint): Endpoint {
    return this.apply('Slice', [x, this.int(start), sizes], { Index: INT32 });
  }

  shapeOf(x: Endpoint): Endpoint {
    return this.once(`shape ${nameOf(x)}`, () =>
      this.add('Shape', [x], { T: { type: x.type }, out_type: INT32 }, 'int32'),
    );
  }

  /** [1] */
  sizeAlong(x: Endpoint, axis: number): Endpoint {
    return this.once(`size ${nameOf(x)} ${axis}`, () => this.slice(this.shapeOf(x), [axis], this.int([1])));
  }

  /** [1] */
  elementCount(x: Endpoint): Endpoint {
    return this.reshape(
      this.add('Size', [x], { T: { type: x.type }, out_type: INT32 }, 'int32'),
      this.int([1]),
    );
  }

  private once(key: string, make: () => Endpoint): Endpoint {
    if (!this.shared.has(key)) this.shared.set(key, make());
    return this.shared.get(key)!;
  }
}
