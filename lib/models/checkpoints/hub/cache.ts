// The standard Hugging Face cache, so that Python tools and verbalab share their copies.
import { randomUUID } from 'node:crypto';
import { closeSync, openSync } from 'node:fs';
import { readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { codeOf, messageOf, UnavailableError } from '../../../platform/errors.ts';
import { makeFolder } from '../../../platform/folders.ts';
import { cacheFolder, pathVariable } from '../../../platform/paths.ts';

export const COMMIT = /^[0-9a-f]{40}$/;

const READ_ONLY = new Set<unknown>(['EACCES', 'EPERM', 'EROFS']);
const FULL = new Set<unknown>(['ENOSPC', 'EDQUOT']);

export const hubHome = (): string =>
  pathVariable('HF_HOME') ?? join(pathVariable('XDG_CACHE_HOME') ?? join(homedir(), '.cache'), 'huggingface');

export const folderName = (id: string): string => `models--${id.replace('/', '--')}`;

/** The model's folder in the standard cache, and in our own, which takes what a read-only one lacks. */
const foldersOf = (id: string): string[] =>
  [pathVariable('HF_HUB_CACHE') ?? join(hubHome(), 'hub'), join(cacheFolder(), 'hub')].map((cache) =>
    join(cache, folderName(id)),
  );

export function isReadable(path: string): boolean {
  try {
    closeSync(openSync(path, 'r'));
    return true;
  } catch {
    return false;
  }
}

export function cachedFile(id: string, commit: string, file: string): string | null {
  return (
    foldersOf(id)
      .map((folder) => join(folder, 'snapshots', commit, file))
      .find(isReadable) ?? null
  );
}

/** Runs `write` on the first of the model's folders that this user may change. */
export async function writeToCache<T>(id: string, write: (folder: string) => Promise<T>): Promise<T> {
  const refusals: string[] = [];
  for (const folder of foldersOf(id)) {
    try {
      return await write(folder);
    } catch (error) {
      if (FULL.has(codeOf(error)))
        throw new UnavailableError(`the disk of ${folder} is full; HF_HOME names another place`);
      if (!READ_ONLY.has(codeOf(error))) throw error;
      refusals.push(messageOf(error));
    }
  }
  throw new UnavailableError(`${id} cannot be cached (${refusals.join('; ')}); HF_HOME names another place`);
}

export async function replaceFile(path: string, write: (temporary: string) => Promise<void>): Promise<void> {
  const temporary = `${path}.${randomUUID()}.partial`;
  await makeFolder(dirname(path));
  try {
    await write(temporary);
    await rename(temporary, path);
  } finally {
    await rm(temporary, { force: true });
  }
}

/** A name to remember a commit under. Without the hub, it tells a file that the model lacks from one not cached. */
export const absenceOf = (commit: string, file: string): string => `absent/${commit}/${file}`;

/** The commits that the caches have under this name, the latest first. */
export async function knownCommits(id: string, reference: string): Promise<string[]> {
  const known: { commit: string; seen: number }[] = [];
  for (const path of foldersOf(id).map((folder) => join(folder, 'refs', reference))) {
    const commit = (await readFile(path, 'utf8').catch(() => '')).trim();
    if (commit) known.push({ commit, seen: (await stat(path)).mtimeMs });
  }
  return known.toSorted((first, second) => second.seen - first.seen).map(({ commit }) => commit);
}

/** For times without the hub. Nothing else depends on it, so a cache that cannot take it is no failure. */
export async function rememberCommit(id: string, reference: string, commit: string): Promise<void> {
  if ((await knownCommits(id, reference))[0] === commit) return;
  await writeToCache(id, (folder) =>
    replaceFile(join(folder, 'refs', reference), (path) => writeFile(path, commit)),
  ).catch(() => undefined);
}
