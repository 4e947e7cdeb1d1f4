import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { hubName } from '../../lib/models/pretrained/names.ts';
import { packagePath } from '../../lib/platform/paths.ts';
import { openStore } from '../../lib/store/database/open.ts';
import { modelFixture } from '../support/models.ts';
import { homeWithDatabase } from '../support/new-home.ts';

test("the tutorial's commands lead from a CSV to a table and a model", { timeout: 600_000 }, async () => {
  const folder = mkdtempSync(join(tmpdir(), 'verbalab-tutorial-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  symlinkSync(packagePath('examples'), join(folder, 'examples'));
  mkdirSync(join(folder, 'node_modules', '.bin'), { recursive: true });
  writeFileSync(join(folder, 'package.json'), '{}');
  const command = `#!/bin/sh\nexec "${process.execPath}" "${packagePath('dist/apps/cli/main.js')}" "$@"\n`;
  writeFileSync(join(folder, 'node_modules', '.bin', 'verbalab'), command, { mode: 0o755 });
  // A tiny T5 stands in the cache as t5-small.
  const snapshot = join(
    folder,
    'hub',
    'models--google-t5--t5-small',
    'snapshots',
    hubName('t5-small').revision,
  );
  cpSync(modelFixture('tiny-t5'), snapshot, { recursive: true });

  const blocks = [
    ...readFileSync(packagePath('docs', 'tutorial.md'), 'utf8').matchAll(/^```sh\n(.*?)^```/gms),
  ];
  const store = {
    VERBALAB_HOME: await homeWithDatabase(),
    VERBALAB_SERVER: '',
    VERBALAB_ARTIFACTS: '',
    DATABASE_URL: '',
    REDIS_URL: '',
  };
  // Held open, so that each command need not start the database anew.
  const held = await openStore({ home: store.VERBALAB_HOME, databaseUrl: '', redisUrl: '', artifacts: '' });
  onTestFinished(() => held.close().then(() => rmSync(store.VERBALAB_HOME, { recursive: true })));
  const { stdout } = await promisify(execFile)('sh', ['-ec', blocks.map(([, code]) => code).join('')], {
    cwd: folder,
    env: {
      ...process.env,
      ...store,
      HF_HUB_CACHE: join(folder, 'hub'),
      HF_HUB_OFFLINE: '1',
      npm_config_offline: 'true',
    },
  });

  expect(stdout).toContain('Stored 160 rows as the train split of quiz');
  expect(stdout).toMatch(/t5-small +answer +copy.* p[=<>]/);
  expect(readFileSync(join(folder, 'masking.tex'), 'utf8')).toContain('answer over none');
  expect(readFileSync(join(folder, 'quiz-model', 'README.md'), 'utf8')).toMatch(
    /model: t5-small\n +dataset: quiz\n +masking: answer/,
  );
});
