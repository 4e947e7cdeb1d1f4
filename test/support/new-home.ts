import { cpSync, existsSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openStore } from '../../lib/store/database/open.ts';

/** The first test of a run that needs an embedded database leaves it in the folder that set-up.ts names. */
async function templateDatabase(folder: string) {
  const template = join(folder, 'database');
  if (existsSync(template)) return template;
  const home = mkdtempSync(join(folder, 'home-'));
  await (await openStore({ home, databaseUrl: '', redisUrl: '', artifacts: '' })).close();
  // Another test file may have been quicker.
  if (!existsSync(template)) renameSync(join(home, 'database'), template);
  rmSync(home, { recursive: true });
  return template;
}

/** With a copy of an empty embedded database, since making one takes seconds. */
export async function homeWithDatabase() {
  const home = mkdtempSync(join(tmpdir(), 'verbalab-'));
  const template = await templateDatabase(process.env.VERBALAB_TEST_TEMPLATES!);
  cpSync(template, join(home, 'database'), { recursive: true });
  return home;
}
