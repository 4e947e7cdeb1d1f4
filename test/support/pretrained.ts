import { cpSync } from 'node:fs';
import { folderFiles } from '../../lib/models/checkpoints/files.ts';
import { folderRevision } from '../../lib/models/checkpoints/folders.ts';
import { mergeWithBase } from '../../lib/models/pretrained/merge.ts';
import { open } from '../../lib/models/pretrained/open.ts';
import { ENGINE, modelFixture, RECIPE, testBackend } from './models.ts';

/** A tiny model, as a trainer opens it. */
export async function openAsTrainer(
  name: string,
  { engine = ENGINE, weightsFolder, examples, ...recipe }: any = {},
) {
  process.env.VERBALAB_MODEL_ROOTS = modelFixture();
  const model = modelFixture(name);
  return open({
    model,
    revision: await folderRevision(folderFiles(model)),
    recipe: { ...RECIPE, ...recipe },
    examples,
    weightsFolder,
    backend: () => testBackend(engine),
    report() {},
  });
}

export async function mergedCopy(folder: string, copy: string) {
  cpSync(folder, copy, { recursive: true });
  await mergeWithBase(copy, null, () => {});
  return copy;
}
