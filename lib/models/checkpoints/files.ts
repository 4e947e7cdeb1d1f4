import { accessSync, constants, statSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf, InvalidInputError } from '../../platform/errors.ts';
import { cachedFile } from './hub/cache.ts';
import { fetchFile } from './hub/download.ts';
import { readJson } from './json-file.ts';

/** The files of one model, wherever it lies. */
export interface ModelFiles {
  readonly name: string;
  /** The path of a file that is here already. */
  local(file: string): string | null;
  /** Null when the model has no such file. */
  fetch(file: string): Promise<string | null>;
}

const SINGLE = 'model.safetensors';
const INDEX = 'model.safetensors.index.json';
/** A model has one or the other. */
export const WEIGHT_FILES = [SINGLE, INDEX];
/** The first that a model has is its tokenizer. */
export const TOKENIZER_FILES = ['tokenizer.json', 'spiece.model'];
/** Where a decoder's chat template is, if it has one. */
export const CHAT_FILES = ['tokenizer_config.json', 'chat_template.jinja'];

function readableFile(path: string): string | null {
  try {
    accessSync(path, constants.R_OK);
    return statSync(path).isFile() ? path : null;
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return null;
    throw new InvalidInputError(
      `${path} cannot be read by the user that verbalab runs as (${codeOf(error)})`,
    );
  }
}

export function folderFiles(folder: string): ModelFiles {
  const local = (file: string): string | null => readableFile(join(folder, file));
  return { name: folder, local, fetch: async (file) => local(file) };
}

export function hubFiles(id: string, commit: string, report?: (message: string) => void): ModelFiles {
  return {
    name: id,
    local: (file) => cachedFile(id, commit, file),
    fetch: (file) => fetchFile({ id, report }, commit, file),
  };
}

export function missingFile(model: string, file: string): InvalidInputError {
  return new InvalidInputError(
    `${model} has no ${file}. A model needs config.json, tokenizer.json or spiece.model, and safetensors weights, as ` +
      "transformers' save_pretrained writes them for a model and its tokenizer",
  );
}

export async function requiredFile(files: ModelFiles, file: string): Promise<string> {
  const path = await files.fetch(file);
  if (path) return path;
  throw missingFile(files.name, file);
}

export async function tokenizerFile(files: ModelFiles): Promise<string> {
  for (const file of TOKENIZER_FILES) {
    const path = await files.fetch(file);
    if (path) return path;
  }
  throw missingFile(files.name, TOKENIZER_FILES[0]!);
}

/** The one file of weights, or all its shards. */
export async function weightFiles(files: ModelFiles): Promise<string[]> {
  const single = files.local(SINGLE) ?? (files.local(INDEX) ? null : await files.fetch(SINGLE));
  const index = single ? null : await files.fetch(INDEX);
  if (!index) return [await requiredFile(files, SINGLE)];
  const paths: string[] = [];
  for (const shard of new Set<unknown>(Object.values((await readJson(index)).weight_map ?? {}))) {
    if (typeof shard !== 'string' || !/^[\w.-]+\.safetensors$/.test(shard)) {
      throw new InvalidInputError(
        `${INDEX} of ${files.name} names ${JSON.stringify(shard)}, which is no file beside it`,
      );
    }
    paths.push(await requiredFile(files, shard));
  }
  return paths;
}

/** Of those that are here. None for an encoder-decoder, which is never given a chat template, or a model without one. */
export async function chatFiles(files: ModelFiles): Promise<string[]> {
  if ((await readJson(await requiredFile(files, 'config.json'))).is_encoder_decoder) return [];
  const [settings, own] = CHAT_FILES.map((file) => files.local(file));
  const chats = own ?? (settings && (await readJson(settings)).chat_template);
  return chats ? [settings, own].filter((path) => typeof path === 'string') : [];
}

/** All that a model needs. */
export async function modelFileList(files: ModelFiles): Promise<string[]> {
  const described = [await requiredFile(files, 'config.json'), await tokenizerFile(files)];
  const weights = await weightFiles(files);
  return [...described, ...weights, ...(files.local(SINGLE) ? [] : [files.local(INDEX)!])];
}
