// Stored weights that hold only an adapter, or nothing, name the model that they rest on.
import { isAbsolute } from 'node:path';
import { z } from 'zod';
import { InvalidInputError, UnavailableError } from '../../platform/errors.ts';
import { folderFiles, hubFiles, type ModelFiles } from '../checkpoints/files.ts';
import { allowedFolder, folderRevision } from '../checkpoints/folders.ts';
import { hubName } from './names.ts';

export const baseSchema = z.object({
  /** A hub id, or a folder. */
  name: z.string(),
  /** A commit, or the hash of a folder's content. */
  revision: z.string().regex(/^\w+$/),
});

export type Base = z.infer<typeof baseSchema>;

export function baseOf(model: string, revision: string): Base {
  return { name: isAbsolute(model) ? model : hubName(model).id, revision };
}

export async function baseFiles(
  { name, revision }: Base,
  report: (message: string) => void,
): Promise<ModelFiles> {
  if (!isAbsolute(name)) return hubFiles(hubName(name).id, revision, report);
  const folder = await allowedFolder(name);
  if (!folder) throw new UnavailableError(`this machine has no model folder ${name}`);
  const files = folderFiles(folder);
  if ((await folderRevision(files)) !== revision) {
    throw new InvalidInputError(
      `the files in ${name} have changed since the sweep was submitted; submit it again`,
    );
  }
  return files;
}
