import { isAbsolute } from 'node:path';
import { InvalidInputError, UnavailableError } from '../../platform/errors.ts';
import { folderFiles, hubFiles, type ModelFiles } from '../checkpoints/files.ts';
import { allowedFolder, folderRevision } from '../checkpoints/folders.ts';
import { readManifest } from '../checkpoints/manifest.ts';
import type { OpenOptions } from '../family.ts';
import { readCheckpoint, withDropout } from './checkpoint.ts';
import { hubName } from './names.ts';
import { PretrainedVerbalizer } from './verbalizer.ts';

async function locate({ model, revision, weightsFolder, report }: OpenOptions): Promise<ModelFiles> {
  if (weightsFolder) return folderFiles(weightsFolder);
  if (!isAbsolute(model)) return hubFiles(hubName(model).id, revision, report);
  const folder = await allowedFolder(model);
  if (!folder) throw new UnavailableError(`this machine has no model folder ${model}`);
  const files = folderFiles(folder);
  if ((await folderRevision(files)) !== revision) {
    throw new InvalidInputError(
      `the files in ${model} have changed since the sweep was submitted; submit it again`,
    );
  }
  return files;
}

export async function open(options: OpenOptions): Promise<PretrainedVerbalizer> {
  // The model first: a wrong name should fail before an engine is downloaded.
  const checkpoint = withDropout(await readCheckpoint(await locate(options)), options.recipe.dropout);
  const { outputIds } = options.weightsFolder ? await readManifest(options.weightsFolder) : {};
  const verbalizer = new PretrainedVerbalizer(
    await options.backend(),
    checkpoint,
    options.recipe,
    options.report,
  );
  if (outputIds) verbalizer.network.classes.choose(outputIds as number[]);
  return verbalizer;
}
