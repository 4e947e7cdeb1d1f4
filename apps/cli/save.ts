import { createHash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { readdir, rename, rm } from 'node:fs/promises';
import { dirname, resolve, sep } from 'node:path';
import { Readable, type Transform } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { codeOf, InvalidInputError, messageOf } from '../../lib/platform/errors.ts';
import { makeFolder } from '../../lib/platform/folders.ts';

interface Saving {
  /** Of the response's body. */
  sha256?: string | undefined;
  recoders?: readonly Transform[];
}

/** A file gets its name only once it is whole. */
export async function saveResponse(
  response: Response,
  file: string,
  { sha256, recoders = [] }: Saving = {},
): Promise<void> {
  const partial = `${file}.${process.pid}.partial`;
  const hash = createHash('sha256');
  async function* hashed(): AsyncGenerator<Uint8Array> {
    for await (const chunk of response.body as AsyncIterable<Uint8Array>) {
      hash.update(chunk);
      yield chunk;
    }
  }
  try {
    await makeFolder(dirname(file));
    await pipeline([Readable.from(hashed()), ...recoders, createWriteStream(partial)]);
    if (sha256 && hash.digest('hex') !== sha256) throw new Error('the download does not match its checksum');
    await rename(partial, file);
  } catch (error) {
    await rm(partial, { force: true }).catch(() => {});
    throw new Error(`cannot save ${file}: ${messageOf(error)}`, { cause: error });
  }
}

/** For a name that the server chose. */
export function fileIn(folder: string, name: string): string {
  const file = resolve(folder, name);
  if (!file.startsWith(resolve(folder) + sep))
    throw new Error(`the server named a file outside the folder: ${name}`);
  return file;
}

export async function requireEmpty(folder: string, force?: boolean): Promise<void> {
  const names = await readdir(folder).catch((error: unknown) => {
    if (codeOf(error) === 'ENOENT') return [];
    throw new InvalidInputError(
      `cannot write into ${folder}: ${codeOf(error) === 'ENOTDIR' ? 'it is a file' : messageOf(error)}`,
    );
  });
  if (names.length > 0 && !force)
    throw new InvalidInputError(`${folder} is not empty; name another folder, or pass --force`);
}
