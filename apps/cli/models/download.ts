import type { Client } from '../../../lib/client/index.ts';
import type { ArtifactFile } from '../../../lib/domain/attempt.ts';
import { fileIn, saveResponse } from '../save.ts';

export async function downloadModel(
  client: Client,
  id: string,
  files: readonly ArtifactFile[],
  folder: string,
): Promise<void> {
  for (const { name, sha256 } of files)
    await saveResponse(await client.downloadModelFile(id, name), fileIn(folder, name), sha256);
}
