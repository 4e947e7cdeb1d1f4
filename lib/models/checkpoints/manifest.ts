import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { InvalidInputError } from '../../platform/errors.ts';
import { readJson } from './json-file.ts';

const FORMAT_VERSION = 1;
export const MANIFEST_FILE = 'verbalab.json';

/** What stored weights need beside their tensors. */
export function writeManifest(folder: string, fields: object): Promise<void> {
  return writeFile(
    join(folder, MANIFEST_FILE),
    `${JSON.stringify({ formatVersion: FORMAT_VERSION, ...fields })}\n`,
  );
}

export async function readManifest(folder: string): Promise<Record<string, unknown>> {
  const { formatVersion, ...fields } = await readJson(join(folder, MANIFEST_FILE));
  if (formatVersion === FORMAT_VERSION) return fields;
  throw new InvalidInputError(
    `these weights are in format ${JSON.stringify(formatVersion)}; upgrade verbalab to read them`,
  );
}
