/** Writes llama.cpp's model file, version 3, with tensors of 32-bit floats. */
import { writeFile } from 'node:fs/promises';

const TYPES = { uint32: 4, int32: 5, float32: 6, bool: 7, string: 8, array: 9 };
const ALIGNMENT = 32;

type Scalar = Exclude<keyof typeof TYPES, 'array'>;
export type Metadata = Record<string, [Scalar, unknown]>;
export type Tensors = Record<string, { shape: readonly number[]; values: Float32Array }>;

const bytesOf = ({ buffer, byteOffset, byteLength }: ArrayBufferView) =>
  Buffer.from(buffer, byteOffset, byteLength);
const uint32 = (value: number) => bytesOf(Uint32Array.of(value));
const uint64 = (value: number) => bytesOf(BigUint64Array.of(BigInt(value)));
const string = (text: string) => Buffer.concat([uint64(Buffer.byteLength(text)), Buffer.from(text)]);
const padding = (length: number) => Buffer.alloc((ALIGNMENT - (length % ALIGNMENT)) % ALIGNMENT);

const WRITERS: Record<Scalar, (value: any) => Buffer> = {
  uint32,
  int32: (value) => bytesOf(Int32Array.of(value)),
  float32: (value) => bytesOf(Float32Array.of(value)),
  bool: (value) => Buffer.of(Number(value)),
  string,
};

export async function writeGguf(path: string, metadata: Metadata, tensors: Tensors) {
  const counts = [tensors, metadata].map((entries) => uint64(Object.keys(entries).length));
  const fields = Object.entries(metadata).flatMap(([name, [type, value]]) =>
    Array.isArray(value)
      ? [
          string(name),
          uint32(TYPES.array),
          uint32(TYPES[type]),
          uint64(value.length),
          ...value.map(WRITERS[type]),
        ]
      : [string(name), uint32(TYPES[type]), WRITERS[type](value)],
  );
  const data: Buffer[] = [];
  const places = Object.entries(tensors).flatMap(([name, { shape, values }]) => {
    const offset = data.reduce((sum, { length }) => sum + length, 0);
    data.push(bytesOf(values), padding(values.byteLength));
    return [string(name), uint32(shape.length), ...shape.toReversed().map(uint64), uint32(0), uint64(offset)];
  });
  const header = Buffer.concat([Buffer.from('GGUF'), uint32(3), ...counts, ...fields, ...places]);
  await writeFile(path, [header, padding(header.length), ...data]);
}

/** A Llama whose layer does nothing, and whose output matrix leads from each of these words to the next. */
export function writeRecitingModel(path: string, words: string[]) {
  const width = 32;
  const bytes = Array.from(
    { length: 256 },
    (_, byte) => `<0x${byte.toString(16).toUpperCase().padStart(2, '0')}>`,
  );
  const tokens = ['<unk>', '<s>', '</s>', ...bytes, ...words.map((word) => word.replaceAll(' ', '▁'))];
  const [end, firstWord] = [2, tokens.length - words.length];
  const matrix = (rows: number, oneAt: (row: number) => number = () => -1) => ({
    shape: [rows, width],
    values: new Float32Array(rows * width).map((_, at) =>
      Number(at % width === oneAt(Math.floor(at / width))),
    ),
  });
  const norm = { shape: [width], values: new Float32Array(width).fill(1) };
  const products = ['attn_q', 'attn_k', 'attn_v', 'attn_output', 'ffn_gate', 'ffn_up', 'ffn_down'];
  return writeGguf(
    path,
    {
      'general.architecture': ['string', 'llama'],
      'llama.context_length': ['uint32', 4096],
      'llama.embedding_length': ['uint32', width],
      'llama.feed_forward_length': ['uint32', width],
      'llama.block_count': ['uint32', 1],
      'llama.attention.head_count': ['uint32', 1],
      'llama.attention.layer_norm_rms_epsilon': ['float32', 1e-5],
      'tokenizer.ggml.model': ['string', 'llama'],
      'tokenizer.ggml.tokens': ['string', tokens],
      // Unknown, control, byte and normal.
      'tokenizer.ggml.token_type': ['int32', [2, 3, 3, ...bytes.map(() => 6), ...words.map(() => 1)]],
    },
    {
      'token_embd.weight': matrix(tokens.length, (token) => Math.max(0, token - firstWord + 1)),
      'output.weight': matrix(tokens.length, (token) => (token === end ? words.length : token - firstWord)),
      'output_norm.weight': norm,
      'blk.0.attn_norm.weight': norm,
      'blk.0.ffn_norm.weight': norm,
      ...Object.fromEntries(products.map((name) => [`blk.0.${name}.weight`, matrix(width)])),
    },
  );
}
