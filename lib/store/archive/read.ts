import { createReadStream } from 'node:fs';
import { open } from 'node:fs/promises';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import type { z } from 'zod';
import { specSchema } from '../../domain/spec.ts';
import { sweepLabelsSchema } from '../../domain/sweep.ts';
import { codeOf, InvalidInputError, messageOf } from '../../platform/errors.ts';
import { ARCHIVE_FORMAT } from './version-1.ts';
import { type ArchiveRecord, NEWEST_ARCHIVE_VERSION, recordSchema } from './version-3.ts';

/** Near the longest string that Node can hold. */
const LONGEST_LINE_BYTES = 500_000_000;
const LONGEST_HEADER_BYTES = 10_000;
const GZIP_MAGIC = 0x1f_8b;
const NEWLINE = 0x0a;
const knownSettings = specSchema.partial().loose();
const { tags, note } = sweepLabelsSchema.shape;
const TODAYS_SCHEMAS = new Map<string, z.ZodType>(
  Object.entries({ settings: knownSettings, spec: knownSettings, tags, note }),
);

export const damaged = (cause: string): Error => new InvalidInputError(`the archive is damaged: ${cause}`);

const notAnArchive = (): Error => new InvalidInputError('this is not a sweep archive of verbalab');

/** Some browsers unpack what they download, so plain JSON Lines are read too. */
async function* chunksOf(path: string): AsyncGenerator<Buffer> {
  const file = await open(path);
  const { buffer } = await file.read(Buffer.alloc(2), 0, 2, 0).finally(() => file.close());
  const bytes = createReadStream(path);
  try {
    yield* buffer.readUInt16BE() === GZIP_MAGIC ? pipeline(bytes, createGunzip(), () => undefined) : bytes;
  } catch (error) {
    throw codeOf(error)?.startsWith('Z_') ? damaged(messageOf(error)) : error;
  }
}

async function* linesOf(path: string): AsyncGenerator<string> {
  let pieces: Buffer[] = [];
  let length = 0;
  let limit = LONGEST_HEADER_BYTES;
  for await (let chunk of chunksOf(path)) {
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE)) {
      yield Buffer.concat([...pieces, chunk.subarray(0, end)]).toString();
      [chunk, pieces, length, limit] = [chunk.subarray(end + 1), [], 0, LONGEST_LINE_BYTES];
    }
    pieces.push(chunk);
    length += chunk.length;
    if (length > limit) throw limit === LONGEST_HEADER_BYTES ? notAnArchive() : damaged('a line has no end');
  }
  yield Buffer.concat(pieces).toString();
}

function parseJson(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

function checkHeader(header: unknown): void {
  const { format, version } = (header ?? {}) as Record<string, unknown>;
  if (format !== ARCHIVE_FORMAT) throw notAnArchive();
  if (typeof version !== 'number') throw damaged('its version is not a number');
  if (Number.isInteger(version) && version >= 1 && version <= NEWEST_ARCHIVE_VERSION) return;
  throw new InvalidInputError(
    `the archive has version ${version}, and this release reads up to version ${NEWEST_ARCHIVE_VERSION}; upgrade verbalab`,
  );
}

/** What is stored must be something that today's code can run again. */
const usableRecord = recordSchema.superRefine((record, context) => {
  for (const [field, value] of Object.entries(record)) {
    for (const { path, message } of TODAYS_SCHEMAS.get(field)?.safeParse(value).error?.issues ?? [])
      context.addIssue({ code: 'custom', path: [field, ...path], message });
  }
});

/** Every record is checked by itself; how they fit together is for the caller to check. */
export async function* readRecords(path: string): AsyncGenerator<ArchiveRecord> {
  let number = 0;
  let hasHeader = false;
  for await (const line of linesOf(path)) {
    number++;
    // This also takes off a byte order mark and a carriage return.
    const text = line.trim();
    if (!text) continue;
    const value = parseJson(text);
    if (!hasHeader) {
      checkHeader(value);
      hasHeader = true;
      continue;
    }
    if (value === undefined) throw damaged(`line ${number} is not valid JSON`);
    const { data, error } = usableRecord.safeParse(value);
    if (error)
      throw damaged(`line ${number}, at /${error.issues[0]!.path.join('/')}: ${error.issues[0]!.message}`);
    yield data;
  }
  if (!hasHeader) throw notAnArchive();
}
