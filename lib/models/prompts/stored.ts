// A model's prompting lies beside its weights, since whoever opens them may not have the training rows.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Prompting, promptingSchema } from '../../domain/prompt.ts';
import { readJson } from '../checkpoints/json-file.ts';

export const PROMPTING_FILE = 'prompting.json';

export function savePrompting(folder: string, prompting: Prompting): Promise<void> {
  return writeFile(join(folder, PROMPTING_FILE), `${JSON.stringify(prompting, null, 2)}\n`);
}

export async function readPrompting(folder: string): Promise<Prompting> {
  return promptingSchema.parse(await readJson(join(folder, PROMPTING_FILE)));
}
