import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { mkdtemp, readdir, rename, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { withDownloadLock } from '../../platform/download-lock.ts';
import { codeOf, UnavailableError } from '../../platform/errors.ts';
import { makeFolder } from '../../platform/folders.ts';
import { cacheFolder } from '../../platform/paths.ts';
import { COMPILER, findTool, type Tool } from './tools.ts';
import { downloadWheel, unpackWheel, type Wheel } from './wheels.ts';

type Report = (message: string) => void;

/** A folder of native code in the cache: the files of some wheels, and what is built against them. */
export interface Installation {
  title: string;
  /** The start of the folder's name. */
  name: string;
  /** The file that is loaded, within the folder. */
  file: string;
  /** The wheel platforms that pip may choose from. */
  platforms: readonly string[];
  wheels: readonly Wheel[];
  /** The hashes of what else goes into it, and our own source file. */
  recipe: readonly string[];
  source?: string;
  /** What `build` needs, where that is no C++ compiler. */
  tool?: Tool;
  /** Adds to the unpacked wheels in `staged`. */
  build?(places: { staged: string; scratch: string; report: Report }): Promise<void>;
}

/** Named for all that goes into it, so that releases which share a cache never load each other's code. */
export function folderOf({ name, recipe, wheels, source }: Installation): string {
  const hash = createHash('sha256').update([...recipe, ...wheels.map(({ sha256 }) => sha256)].join());
  if (source) hash.update(readFileSync(source));
  return join(cacheFolder(), 'runtime', `${name}-${hash.digest('hex').slice(0, 8)}`);
}

async function removeLeftovers(folder: string): Promise<void> {
  for (const name of await readdir(dirname(folder))) {
    if (name.startsWith(`${basename(folder)}.partial-`)) {
      await rm(join(dirname(folder), name), { recursive: true, force: true, maxRetries: 3 });
    }
  }
}

async function setUp(installation: Installation, folder: string, report: Report): Promise<void> {
  if (installation.build) await findTool(installation.tool ?? COMPILER); // before the long download
  await removeLeftovers(folder);
  const downloads = `${folder}.downloads`;
  const scratch = await mkdtemp(`${folder}.partial-`);
  const staged = join(scratch, 'runtime');
  try {
    report(`setting up ${installation.title} in ${dirname(folder)}; this happens once`);
    for (const made of [downloads, staged]) await makeFolder(made);
    for (const wheel of installation.wheels) {
      const file = await downloadWheel(wheel, installation.platforms, { downloads, scratch }, report);
      report(`unpacking ${wheel.requirement}`);
      await unpackWheel(file, staged);
    }
    await installation.build?.({ staged, scratch, report });
    await rm(folder, { recursive: true, force: true }); // what a cache cleaner has left of it
    await rename(staged, folder);
    await rm(downloads, { recursive: true, force: true });
  } catch (error) {
    if (codeOf(error) !== 'ENOSPC') throw error;
    throw new UnavailableError(`the disk of ${dirname(folder)} is full; VERBALAB_CACHE names another place`);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/** Gives the folder, after setting it up if this is the first time. */
export async function install(installation: Installation, report: Report): Promise<string> {
  const folder = folderOf(installation);
  const isThere = (): boolean => existsSync(join(folder, installation.file));
  if (isThere()) return folder;
  await withDownloadLock(
    folder,
    () => report(`waiting for another process, which is setting up ${installation.title}`),
    async () => {
      if (!isThere()) await setUp(installation, folder, report);
    },
  );
  return folder;
}
