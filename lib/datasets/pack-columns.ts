// The stored form of the columns that are kept beside a split's rows. It is a file of its own, so that they join no key.
import { createHash } from 'node:crypto';
import { createGunzip, gzipSync } from 'node:zlib';
import type { ColumnStatistics } from '../domain/dataset.ts';
import { DATASET_LIMITS } from './readers/limits.ts';

const FORMAT = 'verbalab-columns';
const VERSION = 1;
const CHUNK_CHARACTERS = 1_000_000;

export interface PackedColumns {
  hash: string;
  bytes: Uint8Array;
  statistics: ColumnStatistics;
}

/**
 * Gzipped JSON Lines: a header with the names, then a list of texts for each row, which may stop short of the last
 * names. Rows are packed as they come, since millions of small texts take far more memory than their file. The names
 * are known only at the end, so the hash takes the header last.
 */
export class ColumnPacker {
  characters = 0;
  private rows = 0;
  private chunk = '';
  private readonly members: Buffer[] = [];
  private readonly hash = createHash('sha256');

  add(values: readonly string[]): void {
    const line = `${JSON.stringify(values)}\n`;
    this.rows++;
    this.characters += line.length;
    this.chunk += line;
    if (this.chunk.length > CHUNK_CHARACTERS) this.flush();
  }

  finish(names: string[]): PackedColumns {
    this.flush();
    const header = `${JSON.stringify({ format: FORMAT, version: VERSION, names })}\n`;
    return {
      hash: this.hash.update(header).digest('hex'),
      bytes: Buffer.concat([gzipSync(header), ...this.members]),
      statistics: { rows: this.rows, names },
    };
  }

  private flush(): void {
    this.hash.update(this.chunk);
    this.members.push(gzipSync(this.chunk, { level: 1 }));
    this.chunk = '';
  }
}

async function* linesByChunk(bytes: Uint8Array): AsyncGenerator<string[]> {
  let [rest, characters] = ['', 0];
  for await (const text of createGunzip().end(bytes).setEncoding('utf8') as AsyncIterable<string>) {
    if ((characters += text.length) > DATASET_LIMITS.storedBytes)
      throw new Error('the columns are too large');
    const lines = text.split('\n');
    lines[0] = rest + lines[0]!;
    rest = lines.pop()!;
    yield lines;
  }
}

const isTexts = (value: unknown): value is string[] =>
  Array.isArray(value) && value.every((item) => typeof item === 'string');

function namesIn(header: string): string[] {
  const { format, version, names } = JSON.parse(header) as Record<string, unknown>;
  if (format === FORMAT && version === VERSION && isTexts(names)) return names;
  throw new Error(`the columns are not in the format ${FORMAT} version ${VERSION}`);
}

/** Visits each row in turn, a few at a time, and throws at the end unless they are what the hash names. */
export async function unpackColumns(
  bytes: Uint8Array,
  hash: string,
  visit?: (values: readonly string[], index: number, names: readonly string[]) => void,
): Promise<ColumnStatistics> {
  const digest = createHash('sha256');
  let header: { line: string; names: string[] } | undefined;
  let rows = 0;
  for await (const lines of linesByChunk(bytes)) {
    for (const line of lines) {
      if (!header) {
        header = { line, names: namesIn(line) };
        continue;
      }
      const values: unknown = JSON.parse(line);
      if (!isTexts(values)) throw new Error(`row ${rows + 1} is not a list of texts`);
      digest.update(`${line}\n`);
      visit?.(values, rows, header.names);
      rows++;
    }
  }
  if (!header || digest.update(`${header.line}\n`).digest('hex') !== hash)
    throw new Error('the columns do not match their hash');
  return { rows, names: header.names };
}
