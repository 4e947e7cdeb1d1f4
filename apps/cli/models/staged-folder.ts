import { existsSync, rmSync } from 'node:fs';
import { mkdtemp, readdir, rename, rm } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { makeFolder } from '../../../lib/platform/folders.ts';
import { EXIT, interruption } from '../exit.ts';

async function moveInto(from: string, to: string): Promise<void> {
  if (!existsSync(to)) return rename(from, to);
  for (const entry of await readdir(from, { withFileTypes: true }))
    await (entry.isDirectory() ? moveInto : rename)(join(from, entry.name), join(to, entry.name));
}

/** `folder` gets the files of `staged` only once `fill` has succeeded. A failure or Ctrl-C leaves nothing behind. */
export async function withStagedFolder<Result>(
  folder: string,
  fill: (places: { staged: string; scratch: string; signal: AbortSignal }) => Promise<Result>,
): Promise<Result> {
  const target = resolve(folder);
  // A folder that is there may be a volume of its own, which no rename enters.
  const home = existsSync(target) ? target : dirname(target);
  await makeFolder(home);
  const scratch = await mkdtemp(join(home, '.verbalab-export-'));
  const children = new AbortController();
  interruption().addEventListener('abort', () => {
    children.abort();
    rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
    process.exit(EXIT.interrupted);
  });
  try {
    const staged = join(scratch, 'staged');
    await makeFolder(staged);
    const result = await fill({ staged, scratch, signal: children.signal });
    await moveInto(staged, target);
    return result;
  } finally {
    await rm(scratch, { recursive: true, force: true, maxRetries: 3 });
  }
}
