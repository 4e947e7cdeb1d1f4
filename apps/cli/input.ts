import { createReadStream, openAsBlob } from 'node:fs';
import { stat } from 'node:fs/promises';
import { InvalidArgumentError, Option, type Command } from 'commander';
import { MOST_SLOTS } from '../../lib/domain/attempt.ts';
import { columnsOption, type Choice, type ReadOptions } from '../../lib/domain/reading.ts';
import { codeOf, InvalidInputError, messageOf } from '../../lib/platform/errors.ts';
import { numberIn, whole } from '../../lib/platform/numbers.ts';

const CAUSES: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder',
  EACCES: 'permission is denied',
};

function unreadable(file: string, error: unknown): never {
  throw new InvalidInputError(`cannot read ${file}: ${CAUSES[codeOf(error) ?? ''] ?? messageOf(error)}`);
}

/** `-` is standard input. */
export async function readInput(file: string, maxBytes: number): Promise<Buffer<ArrayBuffer>> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    if (file !== '-') bytes = (await stat(file)).size > maxBytes ? Infinity : 0;
    for await (const chunk of (file === '-'
      ? process.stdin
      : createReadStream(file)) as AsyncIterable<Buffer>) {
      if ((bytes += chunk.length) > maxBytes) break;
      chunks.push(chunk);
    }
  } catch (error) {
    unreadable(file, error);
  }
  if (bytes > maxBytes) throw new InvalidInputError(`${file} is over the limit of ${whole(maxBytes)} bytes`);
  return Buffer.concat(chunks);
}

/** For a file that need not fit in memory. */
export async function openInput(file: string): Promise<Blob> {
  const found = await stat(file).catch((error: unknown) => unreadable(file, error));
  if (!found.isFile()) throw new InvalidInputError(`cannot read ${file}: it is not a regular file`);
  return openAsBlob(file);
}

export const encodingOption = (): Option =>
  new Option('--encoding <name>', 'of a file that is not UTF-8, such as windows-1252');

export type ReadFlags = Omit<ReadOptions, 'columns'> & { column?: Choice[] };

function parseColumn(text: string, earlier: Choice[] = []): Choice[] {
  const [, field, heading] = /^(\w+)=(.*)$/s.exec(text) ?? [];
  if (!field) throw new InvalidArgumentError('Write it as FIELD=HEADING.');
  return [...earlier, [field, heading!]];
}

/** `fields` are those that the command's file has, in words. */
export function withReadFlags(command: Command, fields: string): Command {
  if (fields.includes('prediction'))
    command
      .option('--field <heading>', 'the key or column that holds the prediction')
      .option('--lines', 'each line is one text, even where the file looks like a table');
  return command
    .option('--column <field=heading>', `which column is the ${fields}; may be repeated`, parseColumn)
    .addOption(encodingOption());
}

export function readOptionsOf({ column = [], encoding, field, lines }: ReadFlags): ReadOptions {
  return { columns: columnsOption(column), encoding, field, lines };
}

export function wholeNumber(text: string): number {
  const value = numberIn(text) ?? NaN;
  if (!Number.isSafeInteger(value) || value < 0) throw new InvalidArgumentError('It must be a whole number.');
  return value;
}

export function slotCount(text: string): number {
  const count = wholeNumber(text);
  if (count >= 1 && count <= MOST_SLOTS) return count;
  throw new InvalidArgumentError(`It must be from 1 to ${MOST_SLOTS}.`);
}
