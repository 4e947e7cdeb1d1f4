import { readFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { InvalidInputError } from '../platform/errors.ts';
import type { Folder } from './verbalizer.ts';

export function diskFolder(folder: string | URL): Folder {
  const name = String(folder);
  if (/^https?:/i.test(name))
    throw new InvalidInputError(`in Node the model's folder must be on disk, so download ${name} first`);
  // Absolute, since the library would take a bare name for a model on the hub.
  const path = name.startsWith('file:') ? fileURLToPath(name) : resolve(name);
  return { path, readText: (file) => readFile(join(path, file), 'utf8') };
}
