// Models in folders. A spec comes from anyone who may submit, so it can name only folders that the operator allows.
import { createHash } from 'node:crypto';
import { realpath, stat } from 'node:fs/promises';
import { delimiter, join, resolve, sep } from 'node:path';
import { InvalidInputError } from '../../platform/errors.ts';
import { hashFile } from '../../platform/file-hash.ts';
import { expandPath, homeFolder } from '../../platform/paths.ts';
import { chatFiles, type ModelFiles, requiredFile, tokenizerFile, weightFiles } from './files.ts';

function modelRoots(): string[] {
  const named = (process.env.VERBALAB_MODEL_ROOTS ?? '').split(delimiter).filter(Boolean);
  return [...named.map((root) => resolve(expandPath(root))), join(homeFolder(), 'models')];
}

const isWithin = (path: string, root: string): boolean => join(path, sep).startsWith(join(root, sep));

const real = (path: string): Promise<string | null> => realpath(path).catch(() => null);

/** The folder without its links; null when its root is one that only other machines have. */
export async function allowedFolder(path: string, what = 'model folder'): Promise<string | null> {
  const roots = modelRoots();
  const realRoots = (await Promise.all(roots.map(real))).filter((root) => root !== null);
  const folder = await real(path);
  if (folder && realRoots.some((root) => isWithin(folder, root))) return folder;
  const root = folder ? undefined : roots.find((candidate) => isWithin(resolve(path), candidate));
  if (!root) {
    throw new InvalidInputError(
      `the ${what} ${path} is not under an allowed root; name a folder above it in VERBALAB_MODEL_ROOTS, ` +
        'for the API and the workers',
    );
  }
  if (root !== roots.at(-1) && !(await real(root))) return null;
  throw new InvalidInputError(`there is no ${what} ${path}`);
}

const knownHashes = new Map<string, { stamp: string; hash: string }>();

export async function contentHash(path: string): Promise<string> {
  const { size, mtimeMs, ctimeMs } = await stat(path);
  const stamp = [size, mtimeMs, ctimeMs].join();
  const known = knownHashes.get(path);
  const hash = known?.stamp === stamp ? known.hash : (await hashFile(path, 'sha256')).digest('hex');
  knownHashes.set(path, { stamp, hash });
  return hash;
}

/** Follows the content, so that a changed folder is a new model and never reuses the old one's results. */
export async function folderRevision(files: ModelFiles): Promise<string> {
  const described = [await requiredFile(files, 'config.json'), await tokenizerFile(files)];
  const hashes = await Promise.all(
    [...described, ...(await weightFiles(files)), ...(await chatFiles(files))].map(contentHash),
  );
  return createHash('sha256').update(hashes.join()).digest('hex');
}
