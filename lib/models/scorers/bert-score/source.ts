// Where an encoder's files are, and what its config.json says.
import { createHash } from 'node:crypto';
import { isAbsolute } from 'node:path';
import { InvalidInputError, UnavailableError } from '../../../platform/errors.ts';
import { folderFiles, hubFiles, type ModelFiles, requiredFile } from '../../checkpoints/files.ts';
import { allowedFolder, contentHash, folderRevision } from '../../checkpoints/folders.ts';
import { readJson } from '../../checkpoints/json-file.ts';
import { type EncoderConfig, ENCODERS } from '../../families/bert/config.ts';
import type { ScorerOptions } from '../scorer.ts';

export const TOKENIZER_CONFIG = 'tokenizer_config.json';

export async function readEncoderConfig(files: ModelFiles): Promise<EncoderConfig> {
  const json = await readJson(await requiredFile(files, 'config.json'));
  const encoder = ENCODERS.find(({ modelType }) => modelType === json.model_type);
  if (!encoder) {
    const kind =
      typeof json.model_type === 'string' ? `is a ${json.model_type} model` : 'names no model_type';
    const known = new Intl.ListFormat('en-GB').format(ENCODERS.map(({ title }) => title));
    throw new InvalidInputError(`${files.name} ${kind}; bertScore runs only ${known} checkpoints`);
  }
  const parsed = encoder.config.safeParse(json);
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map((issue) => `${issue.path.join('.')}: ${issue.message}`);
  throw new InvalidInputError(`the config.json of ${files.name} cannot be used: ${problems.join('; ')}`);
}

/** It also follows the tokenizer's settings, which only bertScore reads. */
export async function revisionOfFolder(files: ModelFiles): Promise<string> {
  const [revision, settings] = [await folderRevision(files), files.local(TOKENIZER_CONFIG)];
  return settings
    ? createHash('sha256')
        .update(revision + (await contentHash(settings)))
        .digest('hex')
    : revision;
}

export async function locateEncoder(
  model: string,
  revision: string,
  report: ScorerOptions['report'],
): Promise<ModelFiles> {
  if (!isAbsolute(model)) return hubFiles(model, revision, report);
  const folder = await allowedFolder(model);
  if (!folder) throw new UnavailableError(`this machine has no model folder ${model}`);
  const files = folderFiles(folder);
  if ((await revisionOfFolder(files)) === revision) return files;
  throw new InvalidInputError(
    `the files in ${model} have changed since bertScore was asked for; ask for it again`,
  );
}
