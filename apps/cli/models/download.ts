import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Client } from '../../../lib/client/index.ts';
import type { ArtifactFile } from '../../../lib/domain/attempt.ts';
import type { Spec } from '../../../lib/domain/spec.ts';
import { hashFile } from '../../../lib/platform/file-hash.ts';
import { note } from '../output.ts';
import { fileIn, saveResponse } from '../save.ts';

export async function downloadModel(
  client: Client,
  id: string,
  files: readonly ArtifactFile[],
  folder: string,
): Promise<void> {
  for (const { name, sha256 } of files)
    await saveResponse(await client.downloadModelFile(id, name), fileIn(folder, name), { sha256 });
}

/** Adds the base model's weights to downloaded `files` that rest on them. Gives the files that there are then. */
export async function makeWhole(
  folder: string,
  files: readonly ArtifactFile[],
  { dropout }: Pick<Spec, 'dropout'>,
): Promise<readonly ArtifactFile[]> {
  const { mergeWithBase } = await import('../../../lib/models/pretrained/merge.ts');
  if (!(await mergeWithBase(folder, dropout, note))) return files;
  return Promise.all(
    (await readdir(folder)).map(async (name) => ({
      name,
      bytes: (await stat(join(folder, name))).size,
      sha256: (await hashFile(join(folder, name), 'sha256')).digest('hex'),
    })),
  );
}
