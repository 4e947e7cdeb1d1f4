// A model's prompting lies beside its weights, since whoever opens them may not have the training rows.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Prompting, promptingSchema } from '../../domain/prompt.ts';
import { DEFAULTS } from '../../domain/spec.ts';
import { folderFiles } from '../checkpoints/files.ts';
import { readJson } from '../checkpoints/json-file.ts';
import type { OpenOptions } from '../family.ts';
import { drawPrompting } from './shots.ts';

export const PROMPTING_FILE = 'prompting.json';

export type PromptOptions = Pick<OpenOptions, 'recipe' | 'examples' | 'weightsFolder'>;

export function savePrompting(folder: string, prompting: Prompting): Promise<void> {
  return writeFile(join(folder, PROMPTING_FILE), `${JSON.stringify(prompting, null, 2)}\n`);
}

/** Null for a folder that holds none. */
export async function readPrompting(folder: string): Promise<Prompting | null> {
  const path = folderFiles(folder).local(PROMPTING_FILE);
  return path ? promptingSchema.parse(await readJson(path)) : null;
}

/** That of the stored weights, or else a new one. */
export async function promptingOf({
  recipe,
  examples = [],
  weightsFolder,
}: PromptOptions): Promise<Prompting> {
  const stored = weightsFolder ? await readPrompting(weightsFolder) : null;
  return stored ?? drawPrompting({ ...DEFAULTS, ...recipe }, examples);
}
