import { existsSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';

/** Whoever names a folder on their own command line allows it. */
export function allowFolder(model: string): string {
  if (!existsSync(model)) return model;
  const folder = resolve(model);
  process.env.VERBALAB_MODEL_ROOTS = [process.env.VERBALAB_MODEL_ROOTS, folder]
    .filter(Boolean)
    .join(delimiter);
  return folder;
}
