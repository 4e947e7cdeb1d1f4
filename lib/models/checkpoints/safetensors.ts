import { closeSync, openSync, readSync } from 'node:fs';
import { open } from 'node:fs/promises';
import type { NamedShape, Weights } from '../../engine/parameters.ts';
import { sizeOf } from '../../engine/shape.ts';
import { InvalidInputError } from '../../platform/errors.ts';

interface Entry {
  dtype: string;
  shape: number[];
  data_offsets: [number, number];
}

const MAX_HEADER_BYTES = 100e6;

function halfToFloat(bits: number): number {
  const [exponent, fraction] = [(bits >> 10) & 31, bits & 1023];
  const sign = bits >> 15 ? -1 : 1;
  if (exponent === 31) return fraction ? NaN : sign * Infinity;
  return sign * (exponent === 0 ? fraction * 2 ** -24 : (1024 + fraction) * 2 ** (exponent - 25));
}

let halves: Float32Array | undefined;

const TYPES: Record<string, { bytes: number; widen: (stored: ArrayBuffer) => Float32Array }> = {
  F32: { bytes: 4, widen: (stored) => new Float32Array(stored) },
  BF16: {
    bytes: 2,
    widen: (stored) => {
      const upper = new Uint16Array(stored);
      const bits = new Uint32Array(upper.length);
      for (let at = 0; at < upper.length; at++) bits[at] = upper[at]! << 16;
      return new Float32Array(bits.buffer);
    },
  },
  F16: {
    bytes: 2,
    widen: (stored) => {
      const table = (halves ??= new Float32Array(2 ** 16).map((_, bits) => halfToFloat(bits)));
      return new Float32Array(new Uint16Array(stored)).map((bits) => table[bits]!);
    },
  },
};

function isEntry(value: unknown): value is Entry {
  const { dtype, shape, data_offsets: offsets } = (value ?? {}) as Partial<Entry>;
  const areSizes = (list: unknown): boolean =>
    Array.isArray(list) && list.every((n) => Number.isInteger(n) && n >= 0);
  return typeof dtype === 'string' && areSizes(shape) && areSizes(offsets) && offsets!.length === 2;
}

async function readHeader(path: string): Promise<{ start: number; entries: [string, Entry][] }> {
  const damaged = (why: string): Error =>
    new InvalidInputError(`${path} is not a whole safetensors file: ${why}`);
  const file = await open(path);
  try {
    const { size } = await file.stat();
    const { buffer: first } = await file.read(Buffer.alloc(64), 0, 64, 0);
    if (first.toString().startsWith('version https://git-lfs'))
      throw damaged('it is a pointer; run "git lfs pull"');
    const length = Number(first.readBigUInt64LE());
    if (length > Math.min(size - 8, MAX_HEADER_BYTES)) throw damaged('it has no header');
    const text = (await file.read(Buffer.alloc(length), 0, length, 8)).buffer.toString();
    let entries: [string, unknown][];
    try {
      entries = Object.entries(JSON.parse(text) as object).filter(([name]) => name !== '__metadata__');
    } catch {
      throw damaged('its header is not a JSON object');
    }
    for (const [name, entry] of entries) {
      if (!isEntry(entry)) throw damaged(`its header does not describe ${name}`);
      const [from, to] = entry.data_offsets;
      const bytes = TYPES[entry.dtype]?.bytes;
      if (bytes && to - from !== bytes * sizeOf(entry.shape))
        throw damaged(`${name} does not fill its shape`);
      if (8 + length + to > size) throw damaged(`it ends before ${name} does`);
    }
    return { start: 8 + length, entries: entries as [string, Entry][] };
  } finally {
    await file.close();
  }
}

function readBytes(path: string, position: number, length: number): ArrayBuffer {
  const bytes = Buffer.allocUnsafeSlow(length);
  const file = openSync(path, 'r');
  try {
    for (let done = 0; done < length;) {
      const count = readSync(file, bytes, done, Math.min(length - done, 2 ** 30), position + done);
      if (count === 0) throw new Error(`${path} was cut short while it was read`);
      done += count;
    }
  } finally {
    closeSync(file);
  }
  return bytes.buffer;
}

export interface StoredWeights extends Weights {
  names: string[];
  /** One row of a matrix, without reading the others. */
  readRow(name: string, row: number): Float32Array;
}

/** Checks the headers of one file, or of a checkpoint's shards. Tensors are read when they are asked for. */
export async function readSafetensors(paths: readonly string[]): Promise<StoredWeights> {
  const tensors = new Map<string, Entry & { path: string; start: number }>();
  for (const path of paths) {
    const { start, entries } = await readHeader(path);
    for (const [name, entry] of entries) tensors.set(name, { ...entry, path, start });
  }
  function read(name: string, row?: number): Float32Array {
    const tensor = tensors.get(name);
    if (!tensor) throw new InvalidInputError(`${paths.join(', ')} holds no tensor named ${name}`);
    const type = TYPES[tensor.dtype];
    if (!type)
      throw new InvalidInputError(`${name} in ${tensor.path} is ${tensor.dtype}; use F32, F16 or BF16`);
    const [from, to] = tensor.data_offsets;
    if (row !== undefined && !(row < tensor.shape[0]!))
      throw new InvalidInputError(`${name} in ${tensor.path} has no row for the token ${row}`);
    const length = row === undefined ? to - from : (to - from) / tensor.shape[0]!;
    return type.widen(readBytes(tensor.path, tensor.start + from + (row ?? 0) * length, length));
  }
  return {
    names: [...tensors.keys()],
    shape: (name) => tensors.get(name)?.shape,
    read: (name) => read(name),
    readRow: read,
  };
}

/** `values` comes in the order of `shapes`, and only one of them is held at a time. */
export async function writeSafetensors(
  path: string,
  shapes: readonly NamedShape[],
  values: Iterable<Float32Array>,
): Promise<void> {
  let end = 0;
  const entries = shapes.map(({ name, shape }) => [
    name,
    { dtype: 'F32', shape, data_offsets: [end, (end += 4 * sizeOf(shape))] },
  ]);
  const json = Buffer.from(
    JSON.stringify({ __metadata__: { format: 'pt' }, ...Object.fromEntries(entries) }),
  );
  const header = Buffer.alloc(8 + Math.ceil(json.length / 8) * 8, ' ');
  header.writeBigUInt64LE(BigInt(header.length - 8));
  json.copy(header, 8);
  const file = await open(path, 'w');
  try {
    await file.appendFile(header);
    for (const { buffer, byteOffset, byteLength } of values) {
      const bytes = new Uint8Array(buffer, byteOffset, byteLength);
      for (let done = 0; done < byteLength;) done += (await file.write(bytes, done)).bytesWritten;
    }
  } finally {
    await file.close();
  }
}
